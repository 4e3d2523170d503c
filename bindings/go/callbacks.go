package tracer

// #include "shim.h"
import "C"

import (
	"runtime/cgo"
	"runtime/debug"
)

// The entry points from callbacks.c. They are together because a file that exports may define
// nothing in its preamble.

// contain runs the application's code, whose panic must not unwind through the library.
func contain(report func(error), run func()) {
	defer func() {
		if value := recover(); value != nil {
			report(&PanicError{Value: value, Stack: debug.Stack()})
		}
	}()
	run()
}

func inCallback() bool { return bool(C.go_in_callback()) }

func target[T any](ctx C.uintptr_t) T { return cgo.Handle(ctx).Value().(T) }

// A releaser is told that the library will make no more calls with its handle.
type releaser interface{ released() }

//export tracerGoRelease
func tracerGoRelease(ctx C.uintptr_t) {
	defer cgo.Handle(ctx).Delete()
	target[releaser](ctx).released()
}

//export tracerGoLog
func tracerGoLog(ctx C.uintptr_t, level C.int, message *C.char) {
	target[*Node](ctx).tell(LogLevel(level), C.GoString(message))
}

//export tracerGoHTTP
func tracerGoHTTP(ctx C.uintptr_t, request *C.tracer_http_request_t, response *C.tracer_http_response_t) {
	target[*httpHandler](ctx).serve(request, response)
}

//export tracerGoName
func tracerGoName(ctx C.uintptr_t, name *C.char) {
	names := target[*[]string](ctx)
	*names = append(*names, C.GoString(name))
}

//export tracerGoRecord
func tracerGoRecord(ctx C.uintptr_t, record *C.tracer_record_t) {
	records := target[*[]Record](ctx)
	*records = append(*records, recordOf(record))
}

//export tracerGoReply
func tracerGoReply(ctx C.uintptr_t, result C.go_result_t) {
	defer cgo.Handle(ctx).Delete()
	reply := Reply{Err: failure(result)}
	if reply.Err == nil {
		reply.Data = clone(tlvOf((*C.tracer_value_t)(result.out)).Body)
	}
	target[chan Reply](ctx) <- reply
}

//export tracerGoSample
func tracerGoSample(ctx C.uintptr_t, sample *C.tracer_sample_t, detail C.go_detail_t) {
	target[*Subscription](ctx).deliver(sample, &detail)
}

//export tracerGoState
func tracerGoState(ctx C.uintptr_t, state C.tracer_status_t) {
	target[*Subscription](ctx).changeState(Status(state))
}

//export tracerGoAdmit
func tracerGoAdmit(ctx C.uintptr_t, caller C.tracer_span_t, value *C.tracer_value_t) C.tracer_status_t {
	h := target[*handlers](ctx)
	return h.show(value, func(v *Value) error { return h.Admit(string(bytesOf(caller)), v) })
}

//export tracerGoWrite
func tracerGoWrite(ctx C.uintptr_t, caller C.tracer_span_t, value *C.tracer_value_t) C.tracer_status_t {
	h := target[*handlers](ctx)
	return h.show(value, func(v *Value) error { return h.OnWrite(string(bytesOf(caller)), v) })
}

//export tracerGoRead
func tracerGoRead(ctx C.uintptr_t, caller C.tracer_span_t, out **C.tracer_value_t) C.tracer_status_t {
	return target[*handlers](ctx).read(string(bytesOf(caller)), out)
}

//export tracerGoFieldWrite
func tracerGoFieldWrite(ctx C.uintptr_t, caller C.tracer_span_t, name *C.char, value *C.tracer_value_t) {
	h := target[*handlers](ctx)
	h.show(value, func(v *Value) error {
		h.OnFieldWrite(string(bytesOf(caller)), C.GoString(name), v)
		return nil
	})
}

//export tracerGoCreate
func tracerGoCreate(ctx C.uintptr_t, caller C.tracer_span_t, name *C.char, spec *C.tracer_value_t) C.tracer_status_t {
	h := target[*handlers](ctx)
	return h.show(spec, func(v *Value) error {
		return h.OnCreate(string(bytesOf(caller)), C.GoString(name), v)
	})
}
