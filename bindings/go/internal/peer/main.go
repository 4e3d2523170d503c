// Command peer is Go's side of the test that pairs every language with every other.
//
//	peer pub PATH PLACE         publishes the values on stdin, each after a little-endian u32 length
//	peer sub PATH PLACE COUNT   writes COUNT values to stdout in the same way
//
// PLACE is domain, listen=URL or connect=URL.
package main

import (
	"bufio"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"log"
	"os"
	"strconv"
	"strings"

	"tracer"
)

var ctx = context.Background()

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func main() {
	log.SetFlags(0)
	publishes := len(os.Args) == 4 && os.Args[1] == "pub"
	if !publishes && (len(os.Args) != 5 || os.Args[1] != "sub") {
		log.Fatal("usage: peer pub PATH PLACE | peer sub PATH PLACE COUNT")
	}
	node := must(tracer.Open(nil))
	path, listen := os.Args[2], func() {}
	switch place, url, _ := strings.Cut(os.Args[3], "="); place {
	case "domain":
		check(node.Join(ctx, ""))
	case "connect":
		check(node.Connect("/remote", url))
		check(node.WaitLink(ctx, "/remote"))
		path = "/remote" + path
	case "listen":
		listen = func() {
			check(node.Listen("/in", url))
			log.Println("listening on", must(node.LinkURL("/in")))
		}
	default:
		log.Fatal("PLACE is domain, listen=URL or connect=URL")
	}
	if publishes {
		vertex := must(node.Vertex(path, &tracer.VertexOptions{Wait: tracer.Forever}))
		listen()
		publish(vertex)
		check(node.Flush(ctx))
	} else {
		sub := must(node.Subscribe(ctx, path, nil))
		listen()
		log.Println("ready")
		receive(sub, must(strconv.Atoi(os.Args[4])))
	}
	check(node.Close())
}

func publish(vertex *tracer.Vertex) {
	check(vertex.WaitSubscribers(ctx, 1))
	in := bufio.NewReader(os.Stdin)
	for {
		var size uint32
		err := binary.Read(in, binary.LittleEndian, &size)
		if errors.Is(err, io.EOF) {
			return
		}
		check(err)
		value := make([]byte, size)
		must(io.ReadFull(in, value))
		must(vertex.Publish(ctx, value))
	}
}

func receive(sub *tracer.Subscription, count int) {
	out := bufio.NewWriter(os.Stdout)
	batch := make([]tracer.Sample, 64)
	for count > 0 {
		n := must(sub.Receive(ctx, batch[:min(count, len(batch))]))
		for _, sample := range batch[:n] {
			if sample.Lost != 0 {
				check(fmt.Errorf("missed %d values", sample.Lost))
			}
			check(binary.Write(out, binary.LittleEndian, uint32(len(sample.Data))))
			must(out.Write(sample.Data))
		}
		count -= n
	}
	check(out.Flush())
}
