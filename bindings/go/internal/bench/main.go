// Command bench is Go's side of the bindings' benchmark. "bench ROW N SIZE" warms up with N/5
// values, times N, and prints the nanoseconds and the heap allocations for each.
//
//	publish   publishes on a lone node
//	call      calls an empty C function
//	bare      publishes with one cgo call and no binding
//	receive   borrows a stream from /bench in the domain, checking each value
//	copy      the same, with Receive
package main

/*
#cgo pkg-config: tracer
#include <tracer.h>

static void empty(void) {}

static tracer_vertex_t* open_bench(void) {
  tracer_node_t* node = NULL;
  tracer_vertex_t* vertex = NULL;
  tracer_node_open(NULL, &node);
  tracer_vertex_open(node, "/bench", NULL, &vertex);
  return vertex;
}

// As char*, which cgo does not check as it does void*.
static tracer_status_t publish(tracer_vertex_t* vertex, char* data, size_t len) {
  return tracer_publish(vertex, data, len);
}
*/
import "C"

import (
	"context"
	"encoding/binary"
	"fmt"
	"log"
	"os"
	"runtime"
	"strconv"
	"time"
	"unsafe"

	"tracer"
)

const batchSize = 256

var valueSize int

// A row does the work for the values from first up to end.
type row func(first, end uint64)

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

func main() {
	rows := map[string]func(context.Context, *tracer.Node) row{
		"publish": publish, "call": call, "bare": bare, "receive": borrow, "copy": receive,
	}
	if len(os.Args) != 4 || rows[os.Args[1]] == nil {
		log.Fatal("usage: bench publish|call|bare|receive|copy N SIZE")
	}
	count := must(strconv.ParseUint(os.Args[2], 10, 63))
	valueSize = must(strconv.Atoi(os.Args[3]))
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	node := must(tracer.Open(nil))
	run := rows[os.Args[1]](ctx, node)

	run(0, count/5)
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	start := time.Now()
	run(count/5, count/5+count)
	elapsed := time.Since(start)
	runtime.ReadMemStats(&after)
	must(0, node.Close())
	fmt.Printf("%.2f %.4f\n", float64(elapsed)/float64(count), float64(after.Mallocs-before.Mallocs)/float64(count))
}

func call(context.Context, *tracer.Node) row {
	return func(first, end uint64) {
		for range end - first {
			C.empty()
		}
	}
}

func bare(context.Context, *tracer.Node) row {
	vertex := C.open_bench()
	value := make([]byte, valueSize+8)
	return func(index, end uint64) {
		for ; index < end; index++ {
			binary.LittleEndian.PutUint64(value, index)
			if C.publish(vertex, (*C.char)(unsafe.Pointer(&value[0])), C.size_t(valueSize)) < 0 {
				log.Fatal("cannot publish")
			}
		}
	}
}

func publish(ctx context.Context, node *tracer.Node) row {
	vertex := must(node.Vertex("/bench", nil))
	value := make([]byte, valueSize+8)
	return func(index, end uint64) {
		for ; index < end; index++ {
			binary.LittleEndian.PutUint64(value, index)
			if _, err := vertex.Publish(ctx, value[:valueSize]); err != nil {
				log.Fatal(err)
			}
		}
	}
}

func subscribe(ctx context.Context, node *tracer.Node) *tracer.Subscription {
	must(0, node.Join(ctx, ""))
	return must(node.Subscribe(ctx, "/bench", nil))
}

func isValue(sample *tracer.Sample, index uint64) bool {
	return len(sample.Data) == valueSize && sample.Lost == 0 &&
		(valueSize < 8 || binary.LittleEndian.Uint64(sample.Data) == index)
}

func borrow(ctx context.Context, node *tracer.Node) row {
	sub := subscribe(ctx, node)
	return func(index, end uint64) {
		var batch tracer.Batch
		defer batch.Release()
		for index < end {
			batch.Max = int(min(batchSize, end-index))
			must(0, sub.Borrow(ctx, &batch))
			for i := range batch.Samples {
				if !isValue(&batch.Samples[i].Sample, index) {
					log.Fatalf("value %d is wrong or missing", index)
				}
				index++
			}
		}
	}
}

func receive(ctx context.Context, node *tracer.Node) row {
	sub := subscribe(ctx, node)
	batch := make([]tracer.Sample, batchSize)
	return func(index, end uint64) {
		for index < end {
			for i := range must(sub.Receive(ctx, batch[:min(batchSize, end-index)])) {
				if !isValue(&batch[i], index) {
					log.Fatalf("value %d is wrong or missing", index)
				}
				index++
			}
		}
	}
}
