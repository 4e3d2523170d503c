package tracer

// #include "shim.h"
import "C"

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"
)

// Forever is a duration with no end.
const Forever time.Duration = C.TRACER_FOREVER

// A gate makes closing safe during use, which the C API leaves to its caller: it counts the calls
// inside, and whoever is last out of a closed gate frees what it guards.
type gate struct {
	state atomic.Int64
	free  func()
	name  string
}

const (
	gateClosed = C.GO_GATE_CLOSED << iota
	gateFreed
	gateUser
)

// enter reports whether the gate is open. If it is, leave must follow.
func (g *gate) enter() bool {
	if g.state.Add(gateUser)&gateClosed == 0 {
		return true
	}
	g.leave()
	return false
}

func (g *gate) leave() {
	if g.state.Add(-gateUser) == gateClosed {
		g.finish()
	}
}

func (g *gate) finish() {
	if g.state.CompareAndSwap(gateClosed, gateClosed|gateFreed) {
		g.free()
	}
}

// shut closes the gate, the first time only, and runs wake before anything is freed.
func (g *gate) shut(wake func()) {
	if !g.enter() {
		return
	}
	defer g.leave()
	if g.state.Or(gateClosed)&gateClosed == 0 && wake != nil {
		wake()
	}
}

func (g *gate) isClosed() bool { return g.state.Load()&gateClosed != 0 }

func (g *gate) closedError() error { return refuse(ErrClosed, "the %s has been closed", g.name) }

// call makes a C call inside the gate, unless one of the texts that it passes is unfit for C.
func (g *gate) call(run func() C.go_result_t, texts ...string) (C.go_result_t, error) {
	if err := checkTexts(texts...); err != nil {
		return C.go_result_t{}, err
	}
	if !g.enter() {
		return C.go_result_t{}, g.closedError()
	}
	defer g.leave()
	result := run()
	return result, failure(result)
}

// do is call, for a function with no result.
func (g *gate) do(run func() C.go_result_t, texts ...string) error {
	_, err := g.call(run, texts...)
	return err
}

// A handle is a gate whose calls may wait, until their context ends or it is closed.
type handle struct {
	gate
	life  context.Context
	end   context.CancelFunc
	spare atomic.Pointer[watch]
}

func (h *handle) init(name string, free func()) {
	h.name = name
	h.life, h.end = context.WithCancel(context.Background())
	h.free = func() {
		h.spare.Swap(nil).stop()
		free()
	}
}

// A watch cancels C's waits when a context ends or its handle closes.
type watch struct {
	cancel *C.tracer_cancel_t
	done   <-chan struct{}
	stops  [2]func() bool
}

// watch reuses the last call's if it can, so that a loop with one context allocates nothing.
func (h *handle) watch(ctx context.Context) *watch {
	last := h.spare.Swap(nil)
	if last != nil && last.done == ctx.Done() {
		return last
	}
	last.stop()
	cancel := new(C.tracer_cancel_t)
	fire := func() { C.tracer_cancel(cancel) }
	return &watch{cancel, ctx.Done(), [2]func() bool{context.AfterFunc(ctx, fire), context.AfterFunc(h.life, fire)}}
}

func (w *watch) stop() {
	if w != nil {
		w.stops[0]()
		w.stops[1]()
	}
}

// wait is call, for a function that may block.
func (h *handle) wait(ctx context.Context, run func(*C.tracer_cancel_t) C.go_result_t, texts ...string) (C.go_result_t, error) {
	if err := ctx.Err(); err != nil {
		return C.go_result_t{}, ended(ctx, refuse(ErrTimeout, "the call was not made"))
	}
	result, err := h.call(func() C.go_result_t {
		w := h.watch(ctx)
		defer func() { h.spare.Swap(w).stop() }()
		return run(w.cancel)
	}, texts...)
	// These two are how a wait that was cut short ends.
	if result.status != C.TRACER_TIMEOUT && result.status != C.TRACER_LINK_DOWN {
		return result, err
	}
	if h.isClosed() {
		return result, h.closedError()
	}
	return result, ended(ctx, err.(*Error))
}

// timeout is the context's deadline as C takes it, which lets it outlast the node's default.
func timeout(ctx context.Context) C.int64_t {
	if deadline, ok := ctx.Deadline(); ok {
		return C.int64_t(max(time.Until(deadline), 1))
	}
	return C.TRACER_FOREVER
}

// ended adds the context's error, if it has one, to the failure of a wait.
func ended(ctx context.Context, err *Error) error {
	if errors.Is(ctx.Err(), context.Canceled) {
		return fmt.Errorf("tracer: %w: %s", ctx.Err(), err.Message)
	}
	// C's timer may fire before the context's own.
	if deadline, ok := ctx.Deadline(); ok && !time.Now().Before(deadline) {
		err.context = context.DeadlineExceeded
	}
	return err
}
