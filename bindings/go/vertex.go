package tracer

/*
#include "shim.h"

GO_GET(go_vertex_open, tracer_vertex_t, (tracer_node_t* node, char* path, tracer_vertex_options_t options),
       tracer_vertex_open(node, path, &options, &out))
GO_WAIT(go_wait_subscribers, (tracer_vertex_t* vertex, size_t count),
        tracer_wait_subscribers(vertex, count, TRACER_FOREVER))
GO_WAIT_GET(go_read, const tracer_value_t, (tracer_vertex_t* vertex, int64_t timeout),
            tracer_read(vertex, timeout, &out))
GO_WAIT_GET(go_await, const tracer_value_t, (tracer_vertex_t* vertex, int64_t timeout),
            tracer_await(vertex, timeout, &out))
*/
import "C"

import (
	"context"
	"sync/atomic"
	"time"
)

// Retention is how many values a vertex stores.
type Retention uint32

// The choices.
const (
	RetainLast Retention = C.TRACER_RETAIN_LAST // the default
	RetainNone Retention = C.TRACER_RETAIN_NONE
	RetainN    Retention = C.TRACER_RETAIN_N // the last Depth values, for [Vertex.History]
)

// Delivery is whether [Vertex.Propagate] on an ancestor includes a vertex.
type Delivery uint32

// The choices.
const (
	DeliverIfNewer  Delivery = C.TRACER_DELIVER_IF_NEWER // if it was assigned since it was delivered
	DeliverAlways   Delivery = C.TRACER_DELIVER_ALWAYS
	DeliverExplicit Delivery = C.TRACER_DELIVER_EXPLICIT // never
)

// VertexOptions configure [Node.Vertex]. A zero field is the default.
type VertexOptions struct {
	// Wait is how long a publish waits for room in every backlog, if its context lasts; it may be
	// [Forever]. With 0 it never waits, and a subscriber with no room misses the value.
	Wait time.Duration

	// The rest is the vertex's policy. If any of it is not zero it replaces the whole policy.

	Retention      Retention
	Depth          uint32 // with RetainN
	HistoryBytes   int    // with RetainN: the memory that its values may hold; no limit
	Reliable       bool   // with RetainN: a history that is out of bytes refuses the write
	ShareThreshold int    // a peer's write this large keeps the block it came in; 4096
	Delivery       Delivery
	PeersCreate    bool // peers that may write may create vertices below it
}

// A Vertex is a path that was resolved once. It is remote if the path is under a mount.
type Vertex struct {
	handle
	ptr   *C.tracer_vertex_t
	waits bool
	node  *Node

	publishes atomic.Uint32
	seated    atomic.Bool // Publish goes round the gate; see seats.c
}

// Vertex opens a path such as "/sensor/temp", creating it unless it is under a mount. The options
// may be nil.
func (n *Node) Vertex(path string, options *VertexOptions) (*Vertex, error) {
	o := orZero(options)
	if err := checkSizes(o.HistoryBytes, o.ShareThreshold); err != nil {
		return nil, err
	}
	if !n.enter() {
		return nil, n.closedError()
	}
	defer n.leave()
	result, err := n.call(func() C.go_result_t {
		return C.go_vertex_open(n.ptr, cText(path), C.tracer_vertex_options_t{
			size:            C.sizeof_tracer_vertex_options_t,
			wait_ns:         C.int64_t(o.Wait),
			retention:       C.uint32_t(o.Retention),
			depth:           C.uint32_t(o.Depth),
			history_bytes:   C.size_t(o.HistoryBytes),
			share_threshold: C.size_t(o.ShareThreshold),
			delivery:        C.uint32_t(o.Delivery),
			flags:           flag(o.Reliable, C.TRACER_VERTEX_RELIABLE) | flag(o.PeersCreate, C.TRACER_VERTEX_PEERS_CREATE),
		})
	}, path)
	if err != nil {
		return nil, err
	}
	v := &Vertex{ptr: (*C.tracer_vertex_t)(result.out), waits: o.Wait != 0, node: n}
	v.init("vertex", func() { v.destroy(100 * time.Microsecond) })
	n.adopt(v)
	return v, nil
}

func (v *Vertex) destroy(patience time.Duration) {
	if v.seated.Load() && bool(C.go_is_seated(v.ptr)) {
		time.AfterFunc(patience, func() { v.destroy(min(2*patience, time.Second)) })
		return
	}
	C.tracer_vertex_close(v.ptr)
	v.node.disown(v)
}

// Close closes the handle and fails its waits with [ErrClosed]. The vertex and its value stay. The
// error is always nil.
func (v *Vertex) Close() error {
	v.shut(v.end)
	return nil
}

// WaitSubscribers waits until at least count subscriptions cover the vertex.
func (v *Vertex) WaitSubscribers(ctx context.Context, count int) error {
	if err := checkSizes(count); err != nil {
		return err
	}
	_, err := v.wait(ctx, func(cancel *C.tracer_cancel_t) C.go_result_t {
		return C.go_wait_subscribers(cancel, v.ptr, C.size_t(count))
	})
	return err
}

// Read gives a copy of the vertex's last value, or fails with [ErrNotFound]. Under a mount it asks
// that node; in a domain, a vertex with no value here is read from the members.
func (v *Vertex) Read(ctx context.Context) ([]byte, error) { return copyOut(v.ReadValue(ctx)) }

// ReadValue is [Vertex.Read] without the copy. Release the value.
func (v *Vertex) ReadValue(ctx context.Context) (*Value, error) {
	return v.node.valueOf(v.wait(ctx, func(cancel *C.tracer_cancel_t) C.go_result_t {
		return C.go_read(cancel, v.ptr, timeout(ctx))
	}))
}

// Stored is [Vertex.ReadValue] that asks no other node, and so never waits.
func (v *Vertex) Stored() (*Value, error) {
	return v.node.valueOf(v.call(func() C.go_result_t { return C.go_read(nil, v.ptr, 0) }))
}

// Await gives a copy of the next value written to this very vertex.
func (v *Vertex) Await(ctx context.Context) ([]byte, error) { return copyOut(v.AwaitValue(ctx)) }

// AwaitValue is [Vertex.Await] without the copy. Release the value.
func (v *Vertex) AwaitValue(ctx context.Context) (*Value, error) {
	return v.node.valueOf(v.wait(ctx, func(cancel *C.tracer_cancel_t) C.go_result_t {
		return C.go_await(cancel, v.ptr, timeout(ctx))
	}))
}
