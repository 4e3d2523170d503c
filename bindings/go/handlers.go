package tracer

/*
#include "shim.h"

static go_result_t go_set_handlers(tracer_vertex_t* vertex, bool admit, bool write, bool read, bool field_write,
                                   bool create, uintptr_t ctx) {
  const tracer_handlers_t handlers = {
      .size = sizeof handlers,
      .admit = admit ? go_on_admit : NULL,
      .on_write = write ? go_on_write : NULL,
      .on_read = read ? go_on_read : NULL,
      .on_field_write = field_write ? go_on_field_write : NULL,
      .on_create = create ? go_on_create : NULL,
      .release = go_on_release,
  };
  return go_result(tracer_set_handlers(vertex, &handlers, (void*)ctx), NULL);
}
GO_CALL(go_remove_handlers, (tracer_vertex_t* vertex), tracer_set_handlers(vertex, NULL, NULL))
*/
import "C"

import (
	"errors"
	"runtime/cgo"
)

// Handlers are the application's callbacks on a vertex; any may be nil. With OnWrite or OnRead the
// vertex stores nothing.
//
// caller is a peer's subject, and empty for this node. A value that is passed in is released when
// the call returns, so Retain it to keep it. Whoever asked gets the [Status] in a returned error,
// or [ErrDenied] if it has none or the handler panics.
type Handlers struct {
	// Admit sees each value before it is stored or delivered.
	Admit func(caller string, value *Value) error
	// OnWrite takes each value. One that it accepts is then delivered.
	OnWrite func(caller string, value *Value) error
	// OnRead hands over a value, as from [Node.NewValue], which is released for it.
	OnRead func(caller string) (*Value, error)
	// OnFieldWrite hears that a peer has written an application field.
	OnFieldWrite func(caller, name string, value *Value)
	// OnCreate opens the child that a peer asks for, or returns [ErrNoSuchField] for a type that
	// it does not know.
	OnCreate func(caller, name string, spec *Value) error
	// Release runs after the last call, once they are replaced, the vertex is retired or the node
	// is closed. It does not run if setting them fails.
	Release func()
}

// SetHandlers replaces the vertex's handlers; nil removes them. They stay when the handle is closed.
func (v *Vertex) SetHandlers(h *Handlers) error {
	if h == nil {
		return v.do(func() C.go_result_t { return C.go_remove_handlers(v.ptr) })
	}
	ctx := cgo.NewHandle(&handlers{*h, v.node})
	err := v.do(func() C.go_result_t {
		return C.go_set_handlers(v.ptr, h.Admit != nil, h.OnWrite != nil, h.OnRead != nil,
			h.OnFieldWrite != nil, h.OnCreate != nil, C.uintptr_t(ctx))
	})
	if err != nil {
		ctx.Delete()
	}
	return err
}

type handlers struct {
	Handlers
	node *Node
}

// answer runs a callback whose error goes to the library.
func (n *Node) answer(run func() error) C.tracer_status_t {
	var err error = ErrDenied
	contain(n.report, func() { err = run() })
	if err == nil {
		return C.TRACER_OK
	}
	var status Status
	if !errors.As(err, &status) || status >= 0 {
		status = ErrDenied
	}
	return C.tracer_status_t(status)
}

func (h *handlers) show(ptr *C.tracer_value_t, run func(*Value) error) C.tracer_status_t {
	value := h.node.retain(ptr)
	defer value.Release()
	return h.node.answer(func() error { return run(value) })
}

func (h *handlers) read(caller string, out **C.tracer_value_t) C.tracer_status_t {
	return h.node.answer(func() error {
		value, err := h.OnRead(caller)
		defer value.Release()
		if err != nil {
			return err
		}
		if value.hold() != nil {
			return ErrNotFound
		}
		defer value.leave()
		C.tracer_value_retain(value.ptr)
		*out = value.ptr
		return nil
	})
}

func (h *handlers) released() {
	if h.Release != nil {
		contain(h.node.report, h.Release)
	}
}
