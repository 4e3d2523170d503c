package tracer

/*
#include "shim.h"

GO_CALL(go_assign, (tracer_vertex_t* vertex, char* data, size_t len), tracer_assign(vertex, data, len))
GO_CALL(go_propagate, (tracer_vertex_t* vertex, uint32_t flags), tracer_propagate(vertex, flags))
GO_CALL(go_history, (tracer_vertex_t* vertex, bool take, const tracer_value_t** values, size_t max, size_t* count),
        take ? tracer_history_take(vertex, values, max, count) : tracer_history(vertex, values, max, count))
GO_CALL(go_history_lost, (tracer_vertex_t* vertex, uint64_t* lost), tracer_history_lost(vertex, lost))
GO_CALL(go_sequence, (tracer_vertex_t* vertex, uint32_t* number), tracer_vertex_sequence(vertex, number))
GO_CALL(go_field_declare, (tracer_vertex_t* vertex, char* name, uint32_t access, char* descriptor, size_t len),
        tracer_field_declare(vertex, name, access, descriptor, len))
GO_CALL(go_field_set, (tracer_vertex_t* vertex, char* name, tracer_value_t* value),
        tracer_field_set(vertex, name, value))
GO_GET(go_field_get, const tracer_value_t, (tracer_vertex_t* vertex, char* name),
       tracer_field_get(vertex, name, &out))
GO_WAIT(go_list, (tracer_node_t* node, char* path, uintptr_t ctx), tracer_list(node, path, go_on_name, (void*)ctx))
GO_CALL(go_retire, (tracer_node_t* node, char* path), tracer_retire(node, path))
*/
import "C"

import (
	"context"
	"runtime/cgo"
)

// Assign stores a value and wakes [Vertex.Await], but leaves delivering it to [Vertex.Propagate].
func (v *Vertex) Assign(data []byte) error {
	return v.do(func() C.go_result_t { return C.go_assign(v.ptr, cBytes(data), cLen(data)) })
}

// Propagate delivers the vertex's value, then those of the descendants that their [Delivery]
// selects. It never waits; lagged is as for [Vertex.Publish].
func (v *Vertex) Propagate() (lagged bool, err error) { return v.propagate(0) }

// PropagateFolded is [Vertex.Propagate] as one POINT.
func (v *Vertex) PropagateFolded() (lagged bool, err error) {
	return v.propagate(C.TRACER_PROPAGATE_FOLDED)
}

func (v *Vertex) propagate(flags C.uint32_t) (lagged bool, err error) {
	result, err := v.call(func() C.go_result_t { return C.go_propagate(v.ptr, flags) })
	return result.status == C.TRACER_LAGGED, err
}

// History fills values with the newest that the vertex keeps, oldest first, and gives their
// number. Release them.
func (v *Vertex) History(values []*Value) (int, error) { return v.history(false, values) }

// TakeHistory is the same for the oldest values, which leave the history.
func (v *Vertex) TakeHistory(values []*Value) (int, error) { return v.history(true, values) }

func (v *Vertex) history(take C.bool, values []*Value) (int, error) {
	ptrs := make([]*C.tracer_value_t, len(values)+1)
	var count C.size_t
	err := v.do(func() C.go_result_t { return C.go_history(v.ptr, take, &ptrs[0], cLen(values), &count) })
	for i, ptr := range ptrs[:count] {
		values[i] = v.node.own(ptr)
	}
	return int(count), err
}

// HistoryLost gives how many values the history has dropped or refused for want of bytes.
func (v *Vertex) HistoryLost() (uint64, error) {
	var lost C.uint64_t
	err := v.do(func() C.go_result_t { return C.go_history_lost(v.ptr, &lost) })
	return uint64(lost), err
}

// Sequence gives a number that goes up by one with each write, from the first time it is asked
// for. It wraps.
func (v *Vertex) Sequence() (uint32, error) {
	var number C.uint32_t
	err := v.do(func() C.go_result_t { return C.go_sequence(v.ptr, &number) })
	return uint32(number), err
}

// FieldAccess is what peers may do with an application field.
type FieldAccess uint32

// The choices.
const (
	FieldReadWrite FieldAccess = C.TRACER_FIELD_RW
	FieldReadOnly  FieldAccess = C.TRACER_FIELD_RO
	FieldWriteOnly FieldAccess = C.TRACER_FIELD_WO // it keeps no value: writes go to OnFieldWrite
)

// DeclareField declares the field that peers reach as ":settings.app.<name>". The descriptor,
// which may be empty, is TLV pairs for ":schema".
func (v *Vertex) DeclareField(name string, access FieldAccess, descriptor []byte) error {
	return v.do(func() C.go_result_t {
		return C.go_field_declare(v.ptr, cText(name), C.uint32_t(access), cBytes(descriptor), cLen(descriptor))
	}, name)
}

// SetField sets a declared field and tells nobody. The caller still releases the value.
func (v *Vertex) SetField(name string, value *Value) error {
	if err := value.hold(); err != nil {
		return err
	}
	defer value.leave()
	return v.do(func() C.go_result_t { return C.go_field_set(v.ptr, cText(name), value.ptr) }, name)
}

// Field gives a field's value, to release. It fails with [ErrNoSuchField] if it is not declared,
// and [ErrNotFound] if it has no value.
func (v *Vertex) Field(name string) (*Value, error) {
	return v.node.valueOf(v.call(func() C.go_result_t { return C.go_field_get(v.ptr, cText(name)) }, name))
}

// List gives the names of the children of the vertex at path, shorter names first. Under a mount
// it asks that node.
func (n *Node) List(ctx context.Context, path string) ([]string, error) {
	var names []string
	into := cgo.NewHandle(&names)
	defer into.Delete()
	_, err := n.wait(ctx, func(cancel *C.tracer_cancel_t) C.go_result_t {
		return C.go_list(cancel, n.ptr, cText(path), C.uintptr_t(into))
	}, path)
	return names, err
}

// Retire removes the vertex at path and all below it. Their handles fail with [ErrNotFound] until
// the path is opened again.
func (n *Node) Retire(path string) error {
	return n.do(func() C.go_result_t { return C.go_retire(n.ptr, cText(path)) }, path)
}
