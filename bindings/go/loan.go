package tracer

/*
#include "shim.h"

typedef struct {
  go_result_t result;
  void* data;
  uintptr_t body;
} go_loan_t;

static go_loan_t go_loan(tracer_vertex_t* vertex, size_t len) {
  tracer_loan_t* out = NULL;
  tracer_mut_span_t span = {0};
  const tracer_status_t status = tracer_loan(vertex, len, &out, &span);
  return (go_loan_t){go_result(status, out), span.data, 0};
}

static go_loan_t go_loan_device(tracer_vertex_t* vertex, tracer_device_t* device, size_t head_len, size_t body_len) {
  tracer_loan_t* out = NULL;
  tracer_mut_span_t head = {0}, body = {0};
  const tracer_status_t status = tracer_loan_device(vertex, device, head_len, body_len, &out, &head, &body);
  return (go_loan_t){go_result(status, out), head.data, (uintptr_t)body.data};
}

GO_WAIT(go_loan_publish, (tracer_loan_t* loan, size_t len), tracer_loan_publish(&loan, len))
static void go_loan_drop(tracer_loan_t* loan) { tracer_loan_drop(&loan); }
*/
import "C"

import (
	"context"
	"runtime"
	"unsafe"
)

// A Loan is memory of the library's, to fill and publish in place. It is for one goroutine at a
// time, and ends with Publish or Release.
type Loan struct {
	ptr    *C.tracer_loan_t
	data   []byte
	body   Part
	vertex *Vertex
	leak   runtime.Cleanup
}

// Loan lends size bytes. They are not zeroed, so write all that you publish.
func (v *Vertex) Loan(size int) (*Loan, error) {
	return v.loan(size, Part{}, func() C.go_loan_t { return C.go_loan(v.ptr, C.size_t(size)) })
}

// LoanDevice lends a value in two parts: head bytes on the host, then body bytes on a device. The
// length to publish counts both.
func (v *Vertex) LoanDevice(device Device, head, body int) (*Loan, error) {
	return v.loan(head, Part{Device: device, Len: body}, func() C.go_loan_t {
		return C.go_loan_device(v.ptr, device.ptr, C.size_t(head), C.size_t(body))
	})
}

func (v *Vertex) loan(size int, body Part, borrow func() C.go_loan_t) (*Loan, error) {
	if err := checkSizes(size, body.Len); err != nil {
		return nil, err
	}
	var lent C.go_loan_t
	if err := v.do(func() C.go_result_t {
		lent = borrow()
		return lent.result
	}); err != nil {
		return nil, err
	}
	body.Address = uintptr(lent.body)
	l := &Loan{body: body, ptr: (*C.tracer_loan_t)(lent.result.out), data: unsafe.Slice((*byte)(lent.data), size), vertex: v}
	l.leak = reportLeak(v.node, l, "a Loan was neither published nor released")
	return l, nil
}

// Bytes gives the memory, or nil once the loan has ended. No slice of it may be used after that.
func (l *Loan) Bytes() []byte { return l.data }

// Body gives the part of a [Vertex.LoanDevice] that is on the device.
func (l *Loan) Body() Part { return l.body }

// Publish publishes the first n bytes without copying them, and is otherwise as [Vertex.Publish].
// It ends the loan, even on failure.
func (l *Loan) Publish(ctx context.Context, n int) (lagged bool, err error) {
	defer l.Release()
	if l.ptr == nil {
		return false, refuse(ErrClosed, "the loan has already been published or released")
	}
	if err := checkSizes(n); err != nil {
		return false, err
	}
	return l.vertex.send(ctx, func(cancel *C.tracer_cancel_t) C.go_result_t {
		return C.go_loan_publish(cancel, l.take(), C.size_t(n))
	})
}

// Release gives the memory back unpublished. After the loan has ended it does nothing, so it may
// be deferred.
func (l *Loan) Release() {
	if l.ptr != nil {
		C.go_loan_drop(l.take())
	}
}

func (l *Loan) take() *C.tracer_loan_t {
	l.leak.Stop()
	ptr := l.ptr
	l.ptr, l.data, l.body = nil, nil, Part{}
	return ptr
}
