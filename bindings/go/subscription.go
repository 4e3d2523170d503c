package tracer

/*
#include "shim.h"

GO_WAIT_GET(go_subscribe, tracer_sub_t,
            (tracer_node_t* node, char* path, uint32_t flags, size_t backlog, bool samples, bool states, uintptr_t ctx),
            tracer_subscribe(node, path,
                             &(tracer_sub_options_t){.size = sizeof(tracer_sub_options_t),
                                                     .flags = flags,
                                                     .release = go_on_release,
                                                     .on_state = states ? go_on_state : NULL,
                                                     .backlog = backlog},
                             samples ? go_on_sample : NULL, (void*)ctx, &out))
GO_WAIT_GET(go_subscribe_into, tracer_sub_t, (tracer_node_t* node, char* path, tracer_vertex_t* target),
            tracer_subscribe_into(node, path, target, &out))
GO_CALL(go_sub_fd, (tracer_sub_t* sub), tracer_sub_fd(sub))
*/
import "C"

import (
	"context"
	"runtime/cgo"
	"sync/atomic"
)

// SubOptions configure a subscription. A zero field is the default.
type SubOptions struct {
	Current bool // start with the stored values
	Latest  bool // the newest value per vertex; never holds a publisher back
	// Parts leaves a value that is in parts ungathered: a [Borrowed] then has no Data, and
	// [Value.Parts] finds them. Such a subscription only lends its samples, and does not copy them.
	Parts   bool
	Backlog int // bytes queued; the node's Backlog
	// OnState is a callback that hears how the subscription is doing.
	OnState func(State)
}

// A State is news of a subscription. The zero value says that it is live.
type State struct {
	Lagged bool  // values were lost, and no sample follows them yet
	Err    error // [ErrLinkDown] when a link or a publisher went away, or a peer's refusal
}

// A Subscription hears a path and all below it.
type Subscription struct {
	handle
	ptr      *C.tracer_sub_t
	node     *Node
	onSample func(*C.tracer_sample_t, *C.go_detail_t)
	onState  func(State)
	fault    atomic.Pointer[error]
	done     chan struct{}
	receiver
}

// Subscribe queues what is published at or below path, existing or not, for
// [Subscription.Receive] and its kin. On return the next publish is delivered. The context bounds
// only this call, which waits at most 250 ms for peers. The options may be nil.
func (n *Node) Subscribe(ctx context.Context, path string, options *SubOptions) (*Subscription, error) {
	return n.subscribe(ctx, path, options, nil)
}

// SubscribeFunc is [Node.Subscribe] with a callback, which gets its own copy of each sample. A
// panic in it closes the subscription.
func (n *Node) SubscribeFunc(ctx context.Context, path string, options *SubOptions, fn func(Sample)) (*Subscription, error) {
	if orZero(options).Parts {
		return nil, onlyLends()
	}
	return n.subscribe(ctx, path, options, func(raw *C.tracer_sample_t, detail *C.go_detail_t) {
		fn(copyOf(raw, detail))
	})
}

// SubscribeBorrowed is [Node.SubscribeFunc] without the copy: the sample's Data is valid until fn
// returns.
func (n *Node) SubscribeBorrowed(ctx context.Context, path string, options *SubOptions, fn func(Borrowed)) (*Subscription, error) {
	return n.subscribe(ctx, path, options, func(raw *C.tracer_sample_t, detail *C.go_detail_t) {
		b := Borrowed{value: raw.value, node: n}
		b.describe(raw, detail, pathOf(detail))
		b.Data = payloadOf(raw)
		fn(b)
	})
}

// SubscribeInto stores what is published at or below path in target, without a copy. The target's
// own subscribers do not hear it. A target under a mount is sent each value as a write.
func (n *Node) SubscribeInto(ctx context.Context, path string, target *Vertex) (*Subscription, error) {
	if !target.enter() {
		return nil, target.closedError()
	}
	defer target.leave()
	s := n.newSubscription()
	context.AfterFunc(s.life, s.released)
	return s.start(ctx, path, false, func(cancel *C.tracer_cancel_t) C.go_result_t {
		return C.go_subscribe_into(cancel, n.ptr, cText(path), target.ptr)
	})
}

func (n *Node) subscribe(ctx context.Context, path string, options *SubOptions, fn func(*C.tracer_sample_t, *C.go_detail_t)) (*Subscription, error) {
	o := orZero(options)
	if err := checkSizes(o.Backlog); err != nil {
		return nil, err
	}
	s := n.newSubscription()
	s.onSample, s.onState, s.latest, s.parts = fn, o.OnState, o.Latest, o.Parts
	flags := flag(o.Current, C.TRACER_SUB_CURRENT) | flag(o.Latest, C.TRACER_SUB_LATEST) | flag(o.Parts, C.TRACER_SUB_PARTS)
	return s.start(ctx, path, fn == nil, func(cancel *C.tracer_cancel_t) C.go_result_t {
		self := cgo.NewHandle(s)
		result := C.go_subscribe(cancel, n.ptr, cText(path), flags, C.size_t(o.Backlog), fn != nil, o.OnState != nil, C.uintptr_t(self))
		if result.status < 0 {
			self.Delete()
		}
		return result
	})
}

func (n *Node) newSubscription() *Subscription {
	s := &Subscription{node: n, done: make(chan struct{})}
	s.turn = make(chan struct{}, 1)
	s.init("subscription", func() {
		s.poller.close()
		s.ahead.release()
		C.tracer_unsubscribe(s.ptr)
		n.disown(s)
	})
	return s
}

func (s *Subscription) start(ctx context.Context, path string, queues bool, subscribe func(*C.tracer_cancel_t) C.go_result_t) (*Subscription, error) {
	if !s.node.enter() {
		return nil, s.node.closedError()
	}
	defer s.node.leave()
	s.enter() // a callback may close it before it has its pointer
	defer s.leave()
	result, err := s.node.wait(ctx, subscribe, path)
	if err == nil {
		s.ptr = (*C.tracer_sub_t)(result.out)
		s.node.adopt(s)
		if ctx.Err() != nil {
			err = ended(ctx, refuse(ErrTimeout, "peers may not have heard of the subscription to %s", path))
		} else if queues {
			s.poller, err = pollerOf(C.go_sub_fd(s.ptr))
			context.AfterFunc(s.life, s.poller.close) // which wakes a receiver
		}
	}
	if err != nil {
		s.Close()
		return nil, err
	}
	return s, nil
}

// Close ends the subscription, drops what it has queued, and fails its waits with [ErrClosed]. It
// does not wait for callbacks that are under way: [Subscription.Done] does. It returns
// [Subscription.Err].
func (s *Subscription) Close() error {
	s.shut(s.end)
	return s.Err()
}

// Done is closed once the subscription or its node has been closed and the last callback has
// returned.
func (s *Subscription) Done() <-chan struct{} { return s.done }

// Err gives the failure that closed the subscription, if one did: a callback's [PanicError], or
// what ended [Subscription.Chan].
func (s *Subscription) Err() error {
	if err := s.fault.Load(); err != nil {
		return *err
	}
	return nil
}

func onlyLends() error {
	return refuse(ErrInvalidArgument, "a subscription with Parts does not copy: use Borrow or SubscribeBorrowed")
}

func (s *Subscription) released() { close(s.done) }

func (s *Subscription) deliver(raw *C.tracer_sample_t, detail *C.go_detail_t) {
	if !s.isClosed() {
		contain(s.abort, func() { s.onSample(raw, detail) })
	}
}

func (s *Subscription) changeState(status Status) {
	state := State{Lagged: status == C.TRACER_LAGGED, Err: status.orNil()}
	if !s.isClosed() {
		contain(s.abort, func() { s.onState(state) })
	}
}

func (s *Subscription) abort(err error) {
	s.fault.CompareAndSwap(nil, &err)
	s.node.report(err)
	s.Close()
}
