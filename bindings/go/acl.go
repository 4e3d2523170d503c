package tracer

/*
#include "shim.h"

GO_CALL(go_set_acl, (tracer_vertex_t* vertex, tracer_acl_entry_t* entries, size_t count),
        tracer_set_acl(vertex, entries, count))
GO_GET(go_get_acl, const tracer_value_t, (tracer_vertex_t* vertex), tracer_get_acl(vertex, &out))
GO_CALL(go_set_identity, (tracer_node_t* node, char* key, size_t len), tracer_set_identity(node, key, len))
*/
import "C"

import (
	"time"
	"unsafe"
)

// Rights are what an access list grants or denies.
type Rights uint32

// The rights, to combine with |.
const (
	RightRead      Rights = C.TRACER_RIGHT_READ
	RightWrite     Rights = C.TRACER_RIGHT_WRITE
	RightSubscribe Rights = C.TRACER_RIGHT_SUBSCRIBE
	RightCreate    Rights = C.TRACER_RIGHT_CREATE
	RightReadACL   Rights = C.TRACER_RIGHT_READ_ACL
	RightWriteACL  Rights = C.TRACER_RIGHT_WRITE_ACL
)

// Subjects that match many peers.
const (
	Everyone      = C.TRACER_EVERYONE
	DomainMembers = C.TRACER_DOMAIN_MEMBERS
)

// An ACLEntry is one line of an access list.
type ACLEntry struct {
	Subject string // whom a peer's credentials name, else the peer's name; or Everyone
	Rights  Rights
	Deny    bool
	Inherit bool      // it also applies below the vertex
	Expires time.Time // the zero time is never
}

// SetACL replaces the vertex's access list. The first live entry with a peer's subject and the
// right decides; where there are entries and none does, the peer is denied.
func (v *Vertex) SetACL(entries ...ACLEntry) error {
	list := make([]C.tracer_acl_entry_t, len(entries))
	for i, entry := range entries {
		if err := checkTexts(entry.Subject); err != nil {
			return err
		}
		subject := C.CString(entry.Subject)
		defer C.free(unsafe.Pointer(subject))
		list[i] = C.tracer_acl_entry_t{
			subject: subject,
			rights:  C.uint32_t(entry.Rights),
			flags:   flag(entry.Deny, C.TRACER_ACL_DENY) | flag(entry.Inherit, C.TRACER_ACL_INHERIT),
		}
		if !entry.Expires.IsZero() {
			// At least 1, so that a time before 1970 has passed, rather than being never.
			list[i].expires_ns = C.uint64_t(max(unixNanos(entry.Expires), 1))
		}
	}
	return v.do(func() C.go_result_t { return C.go_set_acl(v.ptr, unsafe.SliceData(list), cLen(list)) })
}

// unixNanos saturates, where Time.UnixNano wraps.
func unixNanos(t time.Time) int64 { return int64(t.Sub(time.Unix(0, 0))) }

// ACL gives the vertex's own entries as the TLV that a peer reads. Release it.
func (v *Vertex) ACL() (*Value, error) {
	return v.node.valueOf(v.call(func() C.go_result_t { return C.go_get_acl(v.ptr) }))
}

// SetIdentity sets the 32-byte Ed25519 public key that peers read as ":identity".
func (n *Node) SetIdentity(key []byte) error {
	return n.do(func() C.go_result_t { return C.go_set_identity(n.ptr, cBytes(key), cLen(key)) })
}
