package tracer

/*
#include "shim.h"

GO_WAIT(go_write, (tracer_vertex_t* vertex, char* data, size_t len, int64_t timeout),
        tracer_write(vertex, data, len, timeout))
GO_WAIT(go_wire, (tracer_vertex_t* vertex, char* target, int64_t timeout), tracer_wire(vertex, target, timeout))
GO_CALL(go_read_async, (tracer_vertex_t* vertex, int64_t timeout, uintptr_t ctx),
        tracer_read_async(vertex, timeout, go_on_reply, (void*)ctx))
GO_CALL(go_await_async, (tracer_vertex_t* vertex, int64_t timeout, uintptr_t ctx),
        tracer_await_async(vertex, timeout, go_on_reply, (void*)ctx))
GO_CALL(go_write_async, (tracer_vertex_t* vertex, char* data, size_t len, int64_t timeout, uintptr_t ctx),
        tracer_write_async(vertex, data, len, timeout, go_on_reply, (void*)ctx))
*/
import "C"

import (
	"context"
	"runtime/cgo"
	"time"
)

// Write writes one value to a vertex under a mount, and waits for the peer to accept or refuse it.
// It does not queue: it fails with [ErrLinkDown] on a link that is down.
func (v *Vertex) Write(ctx context.Context, data []byte) error {
	_, err := v.wait(ctx, func(cancel *C.tracer_cancel_t) C.go_result_t {
		return C.go_write(cancel, v.ptr, cBytes(data), cLen(data), timeout(ctx))
	})
	return err
}

// Wire has the node that owns this vertex send its values to target, a path on that node which
// leads through one of its own links. It needs admin rights there.
func (v *Vertex) Wire(ctx context.Context, target string) error {
	_, err := v.wait(ctx, func(cancel *C.tracer_cancel_t) C.go_result_t {
		return C.go_wire(cancel, v.ptr, cText(target), timeout(ctx))
	}, target)
	return err
}

// A Reply is the outcome of an asynchronous call. Its channel gives exactly one, and need not be
// read.
type Reply struct {
	Data []byte // empty for a write
	Err  error
}

// ReadAsync is [Vertex.Read], under a mount, that holds no thread and works from a callback.
// [Forever] is the node's RequestTimeout.
func (v *Vertex) ReadAsync(timeout time.Duration) <-chan Reply {
	return v.ask(func(ctx C.uintptr_t) C.go_result_t { return C.go_read_async(v.ptr, C.int64_t(timeout), ctx) })
}

// WriteAsync is the same for [Vertex.Write].
func (v *Vertex) WriteAsync(data []byte, timeout time.Duration) <-chan Reply {
	return v.ask(func(ctx C.uintptr_t) C.go_result_t {
		return C.go_write_async(v.ptr, cBytes(data), cLen(data), C.int64_t(timeout), ctx)
	})
}

// AwaitAsync is the same for [Vertex.Await], where [Forever] has no end.
func (v *Vertex) AwaitAsync(timeout time.Duration) <-chan Reply {
	return v.ask(func(ctx C.uintptr_t) C.go_result_t { return C.go_await_async(v.ptr, C.int64_t(timeout), ctx) })
}

func (v *Vertex) ask(start func(C.uintptr_t) C.go_result_t) <-chan Reply {
	reply := make(chan Reply, 1)
	ctx := cgo.NewHandle(reply)
	if err := v.do(func() C.go_result_t { return start(C.uintptr_t(ctx)) }); err != nil {
		ctx.Delete()
		reply <- Reply{Err: err}
	}
	return reply
}
