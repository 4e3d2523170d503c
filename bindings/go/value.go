package tracer

/*
#include "shim.h"

GO_GET(go_value_new, const tracer_value_t, (tracer_node_t* node, char* data, size_t len),
       tracer_value_new(node, data, len, &out))
GO_GET(go_value_from_tlv, const tracer_value_t, (tracer_node_t* node, char* frame, size_t len),
       tracer_value_from_tlv(node, frame, len, &out))
*/
import "C"

import (
	"runtime"
	"slices"
)

// A Value is a reference to immutable bytes in the library's memory. It outlives its node, and
// must be released.
type Value struct {
	gate
	ptr  *C.tracer_value_t
	node *Node
	leak runtime.Cleanup
}

// NewValue makes a value from a copy of data.
func (n *Node) NewValue(data []byte) (*Value, error) {
	return n.valueOf(n.call(func() C.go_result_t { return C.go_value_new(n.ptr, cBytes(data), cLen(data)) }))
}

// ValueFromTLV makes a value of any type from a copy of one whole TLV.
func (n *Node) ValueFromTLV(frame []byte) (*Value, error) {
	return n.valueOf(n.call(func() C.go_result_t { return C.go_value_from_tlv(n.ptr, cBytes(frame), cLen(frame)) }))
}

// Bytes gives the payload without copying it, or nil after Release. It must not be written, nor
// used after Release. A value in parts is gathered first, and is nil if that fails.
func (v *Value) Bytes() []byte { return v.TLV().Body }

// TLV gives the payload as Bytes does, with its type.
func (v *Value) TLV() TLV {
	if v.hold() != nil {
		return TLV{}
	}
	defer v.leave()
	return tlvOf(v.ptr)
}

// Retain gives another reference to the same bytes, to be released in its turn. After Release it
// gives nil.
func (v *Value) Retain() *Value {
	if v.hold() != nil {
		return nil
	}
	defer v.leave()
	return v.node.retain(v.ptr)
}

// Release gives up this reference. On nil, and a second time, it does nothing.
func (v *Value) Release() {
	if v != nil {
		v.shut(nil)
	}
}

// hold enters the value's gate, unless it fails.
func (v *Value) hold() error {
	if v == nil || !v.enter() {
		return refuse(ErrClosed, "the value is nil or has been released")
	}
	return nil
}

func tlvOf(ptr *C.tracer_value_t) TLV {
	tlv := C.tracer_value_tlv(ptr)
	return TLV{Type(tlv._type), tlv.structured != 0, bytesOf(tlv.body)}
}

// own takes over a reference.
func (n *Node) own(ptr *C.tracer_value_t) *Value {
	v := &Value{ptr: ptr, node: n}
	v.leak = reportLeak(n, v, "a Value was never released")
	v.free = func() {
		v.leak.Stop()
		C.tracer_value_release(v.ptr)
	}
	return v
}

func (n *Node) retain(ptr *C.tracer_value_t) *Value {
	C.tracer_value_retain(ptr)
	return n.own(ptr)
}

func (n *Node) valueOf(result C.go_result_t, err error) (*Value, error) {
	if err != nil {
		return nil, err
	}
	return n.own((*C.tracer_value_t)(result.out)), nil
}

func copyOut(value *Value, err error) ([]byte, error) {
	if err != nil {
		return nil, err
	}
	defer value.Release()
	data := value.Bytes()
	if len(data) == 0 && len(value.Parts()) != 0 {
		return nil, refuse(ErrBackpressure, "the value's parts could not be gathered")
	}
	return clone(data), nil
}

// clone, unlike slices.Clone, keeps no pointer to an empty source.
func clone(data []byte) []byte { return slices.Clip(append([]byte{}, data...)) }
