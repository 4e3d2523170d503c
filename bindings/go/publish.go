package tracer

/*
#include "shim.h"

GO_WAIT(go_publish, (tracer_vertex_t* vertex, char* data, size_t len), tracer_publish(vertex, data, len))
GO_WAIT(go_publish_value, (tracer_vertex_t* vertex, tracer_value_t* value), tracer_publish_value(vertex, value))
GO_WAIT(go_publish_tlv, (tracer_vertex_t* vertex, char* frame, size_t len),
        tracer_publish_tlv(vertex, frame, len))
GO_WAIT(go_publish_spans, (tracer_vertex_t* vertex, tracer_span_t* spans, size_t count),
        tracer_publish_spans(vertex, spans, count))
GO_WAIT(go_publish_borrowed, (tracer_vertex_t* vertex, char* data, size_t len, uintptr_t ctx),
        tracer_publish_borrowed(vertex, data, len, go_on_release, (void*)ctx))

enum { GO_PACKED_VALUES = 512, GO_PACKED_BYTES = 32 << 10 };

// Small values back to back, since cgo cannot pass a slice of slices.
typedef struct {
  size_t count, published;
  uint32_t lens[GO_PACKED_VALUES];
  uint8_t bytes[GO_PACKED_BYTES];
} go_packed_t;

static tracer_status_t publish_each(tracer_vertex_t* vertex, go_packed_t* packed) {
  tracer_status_t worst = TRACER_OK;
  for (const uint8_t* data = packed->bytes; packed->published < packed->count; ++packed->published) {
    const size_t len = packed->lens[packed->published];
    const tracer_status_t status = tracer_publish(vertex, data, len);
    if (status < 0) return status;
    if (status == TRACER_LAGGED) worst = status;
    data += len;
  }
  return worst;
}
GO_WAIT(go_publish_packed, (tracer_vertex_t* vertex, go_packed_t* packed), publish_each(vertex, packed))
*/
import "C"

import (
	"context"
	"runtime"
	"runtime/cgo"
	"sync"
	"unsafe"
)

// Publish copies data into a value, stores it and hands it to every subscriber. Local callbacks
// run inside the call. It does not allocate.
//
// lagged, which is not a failure, says that a subscriber had no room and missed the value. Only a
// vertex opened with Wait blocks, or looks at the context; if it fails, nobody got the value.
func (v *Vertex) Publish(ctx context.Context, data []byte) (lagged bool, err error) {
	if v.seated.Load() {
		// As a number, since cgo checks every pointer to an opaque type.
		handle := C.uintptr_t(uintptr(unsafe.Pointer(v.ptr)))
		result := C.go_publish_seated((*C.int64_t)(unsafe.Pointer(&v.state)), handle, cBytes(data), cLen(data))
		if result.status != C.GO_USE_THE_GATE {
			return result.status == C.TRACER_LAGGED, failure(result)
		}
	}
	return v.publishInGate(ctx, data)
}

// A handle that has published this often is worth the barrier that closing a seated one takes.
const seatedAfter = 256

var hasSeats = sync.OnceValue(func() bool { return bool(C.go_seats_open()) })

func (v *Vertex) publishInGate(ctx context.Context, data []byte) (lagged bool, err error) {
	return v.send(ctx, func(cancel *C.tracer_cancel_t) C.go_result_t {
		if !v.waits && v.publishes.Add(1) == seatedAfter {
			v.seated.Store(hasSeats())
		}
		return C.go_publish(cancel, v.ptr, cBytes(data), cLen(data))
	})
}

// send makes a publishing call, under the context if the handle waits.
func (v *Vertex) send(ctx context.Context, run func(*C.tracer_cancel_t) C.go_result_t) (lagged bool, err error) {
	var result C.go_result_t
	if v.waits {
		result, err = v.wait(ctx, run)
	} else {
		result, err = v.call(func() C.go_result_t { return run(nil) })
	}
	return result.status == C.TRACER_LAGGED, err
}

// Past this size, packing a value costs more than a cgo call of its own.
const largestPacked = 1024

var packs = sync.Pool{New: func() any { return new(C.go_packed_t) }}

// PublishBatch publishes each of values in turn, as [Vertex.Publish] does, with one cgo call for
// hundreds of small ones. It stops at a failure; the first n were published.
func (v *Vertex) PublishBatch(ctx context.Context, values [][]byte) (n int, lagged bool, err error) {
	packed := packs.Get().(*C.go_packed_t)
	defer packs.Put(packed)
	for n < len(values) && err == nil {
		var missed bool
		if pack(packed, values[n:]); packed.count != 0 {
			missed, err = v.send(ctx, func(cancel *C.tracer_cancel_t) C.go_result_t {
				return C.go_publish_packed(cancel, v.ptr, packed)
			})
			n += int(packed.published)
		} else if missed, err = v.Publish(ctx, values[n]); err == nil {
			n++
		}
		lagged = lagged || missed
	}
	return n, lagged, err
}

func pack(packed *C.go_packed_t, values [][]byte) {
	room := unsafe.Slice((*byte)(&packed.bytes[0]), len(packed.bytes))
	count := 0
	for _, value := range values[:min(len(values), len(packed.lens))] {
		if len(value) > min(largestPacked, len(room)) {
			break
		}
		room = room[copy(room, value):]
		packed.lens[count] = C.uint32_t(len(value))
		count++
	}
	packed.count, packed.published = C.size_t(count), 0
}

// PublishSpans publishes several slices as one value, copying each once.
func (v *Vertex) PublishSpans(ctx context.Context, parts ...[]byte) (lagged bool, err error) {
	var pins runtime.Pinner
	defer pins.Unpin()
	spans := make([]C.tracer_span_t, 0, len(parts))
	for _, part := range parts {
		if len(part) != 0 {
			pins.Pin(&part[0])
			spans = append(spans, C.tracer_span_t{data: unsafe.Pointer(&part[0]), len: cLen(part)})
		}
	}
	return v.send(ctx, func(cancel *C.tracer_cancel_t) C.go_result_t {
		return C.go_publish_spans(cancel, v.ptr, unsafe.SliceData(spans), cLen(spans))
	})
}

// PublishValue publishes a value from any node without copying it. The caller still releases it.
func (v *Vertex) PublishValue(ctx context.Context, value *Value) (lagged bool, err error) {
	if err := value.hold(); err != nil {
		return false, err
	}
	defer value.leave()
	return v.send(ctx, func(cancel *C.tracer_cancel_t) C.go_result_t {
		return C.go_publish_value(cancel, v.ptr, value.ptr)
	})
}

// PublishTLV publishes a copy of one whole TLV, such as a [Writer] makes. A POINT is a branch
// write, whose values go to the vertices that it names.
func (v *Vertex) PublishTLV(ctx context.Context, frame []byte) (lagged bool, err error) {
	return v.send(ctx, func(cancel *C.tracer_cancel_t) C.go_result_t {
		return C.go_publish_tlv(cancel, v.ptr, cBytes(frame), cLen(frame))
	})
}

// PublishBorrowed publishes data where it is, or a copy if it is not aligned to 16 bytes. It must
// not change until release has run. That is a callback, which runs exactly once, even on failure,
// and may be nil.
func (v *Vertex) PublishBorrowed(ctx context.Context, data []byte, release func()) (lagged bool, err error) {
	b := &borrowed{node: v.node, release: release}
	start := (*C.char)(b.pin(data))
	return v.lend(ctx, b, func(cancel *C.tracer_cancel_t, hook C.uintptr_t) C.go_result_t {
		return C.go_publish_borrowed(cancel, v.ptr, start, cLen(data), hook)
	})
}

// lend is send, for a call that releases b even if it fails.
func (v *Vertex) lend(ctx context.Context, b *borrowed, run func(*C.tracer_cancel_t, C.uintptr_t) C.go_result_t) (lagged bool, err error) {
	given := false
	lagged, err = v.send(ctx, func(cancel *C.tracer_cancel_t) C.go_result_t {
		given = true
		return run(cancel, C.uintptr_t(cgo.NewHandle(b)))
	})
	if !given {
		b.released()
	}
	return lagged, err
}

// borrowed is memory that C keeps after the call, and so is pinned.
type borrowed struct {
	node    *Node
	pins    runtime.Pinner
	release func()
}

func (b *borrowed) pin(data []byte) unsafe.Pointer {
	if len(data) == 0 {
		return nil
	}
	b.pins.Pin(&data[0])
	return unsafe.Pointer(&data[0])
}

func (b *borrowed) released() {
	b.pins.Unpin()
	if b.release != nil {
		contain(b.node.report, b.release)
	}
}
