package tracer

/*
#include "shim.h"

GO_WAIT(go_inspect, (tracer_node_t* node, char* path, uint32_t kinds, int64_t timeout, uintptr_t ctx),
        tracer_inspect(node, path, kinds, timeout, go_on_record, (void*)ctx))
*/
import "C"

import (
	"context"
	"runtime/cgo"
)

// A Kind is a kind of [Record]. Combined with |, they are what to ask [Node.Inspect] for.
type Kind uint32

// The kinds, then what else may be asked for.
const (
	KindNode         Kind = C.TRACER_RECORD_NODE         // always given, ahead of that node's others
	KindVertex       Kind = C.TRACER_RECORD_VERTEX       // at or below the path, parents first
	KindLink         Kind = C.TRACER_RECORD_LINK         // a mount at or below the path
	KindSubscription Kind = C.TRACER_RECORD_SUBSCRIPTION // the node's own
	KindFeed         Kind = C.TRACER_RECORD_FEED         // a peer's subscription to the node

	InspectValues  Kind = C.TRACER_INSPECT_VALUES // vertices come with the start of their values
	InspectAll     Kind = C.TRACER_INSPECT_ALL
	InspectShallow Kind = C.TRACER_INSPECT_SHALLOW // no vertex below the path's children
)

// A Record describes one thing in a running system. Fields that its kind lacks are zero.
type Record struct {
	Kind Kind
	// Err is [ErrTimeout] for a node that did not answer, [ErrLinkDown] or a peer's refusal for a
	// subscription, and [ErrBackpressure] for whatever has a reader that is not keeping up.
	Err  error
	Node string // how the caller reaches the owner: "/", "/net/local/imu-7", "/robot"
	Path string // as the owner knows it
	Peer string // feed: the subscriber's link

	Transport string // link: in use now, such as "tcp" or "shm"
	Address   string // link: its URL without options, or where a client came from
	Subject   string // link: who the peer is to an ACL; node: who the caller is there
	Rights    string // link, node: "none", "read", "write" or "admin"
	Fault     string // link: why it last went down, or what it was last refused
	State     LinkState

	Published     uint64 // vertex: writes, modulo 2^32
	Subscribers   uint64 // vertex
	Delivered     uint64 // feed, link: values sent
	Received      uint64 // subscription, link: values that came from peers
	Lost          uint64 // subscription, feed, link
	Backlog       uint64 // subscription, feed, link: values queued
	BacklogBytes  uint64
	BytesSent     uint64 // feed: payloads; link: frames
	BytesReceived uint64 // link
	Redials       uint64 // link
	Refused       uint64 // link: handshakes, denied requests, and writes that failed here

	ValueType Type // vertex: 0 if it has no value
	ValueLen  uint64
	Value     []byte // with InspectValues: the first 128 bytes at most
}

// Inspect gives the records for path, which need not exist: this node's and each member's, or
// under a mount that node's. A member that has not answered by the deadline has only its KindNode.
func (n *Node) Inspect(ctx context.Context, path string, kinds Kind) ([]Record, error) {
	var records []Record
	into := cgo.NewHandle(&records)
	defer into.Delete()
	_, err := n.wait(ctx, func(cancel *C.tracer_cancel_t) C.go_result_t {
		return C.go_inspect(cancel, n.ptr, cText(path), C.uint32_t(kinds), timeout(ctx), C.uintptr_t(into))
	}, path)
	return records, err
}

func recordOf(r *C.tracer_record_t) Record {
	return Record{
		Kind:          Kind(r.kind),
		Err:           Status(r.status).orNil(),
		Node:          C.GoString(r.node),
		Path:          C.GoString(r.path),
		Peer:          C.GoString(r.peer),
		Transport:     C.GoString(r.transport),
		Address:       C.GoString(r.address),
		Subject:       C.GoString(r.subject),
		Rights:        C.GoString(r.rights),
		Fault:         C.GoString(r.fault),
		State:         LinkState(r.state),
		Published:     uint64(r.published),
		Subscribers:   uint64(r.subscribers),
		Delivered:     uint64(r.delivered),
		Received:      uint64(r.received),
		Lost:          uint64(r.lost),
		Backlog:       uint64(r.backlog),
		BacklogBytes:  uint64(r.backlog_bytes),
		BytesSent:     uint64(r.bytes_sent),
		BytesReceived: uint64(r.bytes_received),
		Redials:       uint64(r.redials),
		Refused:       uint64(r.refused),
		ValueType:     Type(r.value_type),
		ValueLen:      uint64(r.value_len),
		Value:         clone(bytesOf(r.value)),
	}
}
