package tracer

/*
#include "shim.h"

static go_result_t go_node_open(tracer_node_options_t options, char* name, uintptr_t log) {
  tracer_node_t* out = NULL;
  options.size = sizeof options;
  options.name = name;
  options.log = log ? go_on_log : NULL;
  options.log_ctx = (void*)log;
  const tracer_status_t status = tracer_node_open(&options, &out);
  return go_result(status, out);
}
GO_CALL(go_node_close, (tracer_node_t* node), tracer_node_close(node))
GO_CALL(go_node_fd, (tracer_node_t* node), tracer_node_fd(node))
GO_CALL(go_node_poll, (tracer_node_t* node), tracer_node_poll(node, 0))
*/
import "C"

import (
	"context"
	"errors"
	"io"
	"runtime"
	"runtime/cgo"
	"sync"
	"sync/atomic"
	"syscall"
	"time"
	"unsafe"
)

// A LogLevel says how much a message matters.
type LogLevel int

// The levels.
const (
	LogInfo    LogLevel = C.TRACER_LOG_INFO
	LogWarning LogLevel = C.TRACER_LOG_WARNING
)

// Spin says whether a node's receiver polls between frames.
type Spin uint32

// The policies.
const (
	SpinAdaptive Spin = 0
	SpinNever    Spin = C.TRACER_NODE_NEVER_SPIN
	SpinAlways   Spin = C.TRACER_NODE_ALWAYS_SPIN // the lowest latency, for a whole core
)

// NodeOptions configure [Open]. A zero field is the default.
type NodeOptions struct {
	Name    string // in a domain; the program's name and its pid
	Driven  bool   // no I/O thread: the application calls [Node.Poll]
	Gateway bool   // network peers reach the domain through this node
	Spin    Spin

	// Log is a callback that hears of links coming and going, of recovered panics, and of values
	// and loans that were never released.
	Log func(level LogLevel, message string)
	// Allocator points to a tracer_allocator_t in C's memory. It runs with the library's locks
	// held, so it cannot be Go code.
	Allocator unsafe.Pointer

	// ValueMemory is the bytes that its values may hold. If it is set they have a pool of their
	// own, which [Node.Memory] reports on, and each block costs a lock.
	ValueMemory int

	MaxFrame         int           // bytes on a network link; 16 MiB
	MaxValue         int           // bytes in one value; 1 GiB
	Backlog          int           // bytes queued per subscription; 64 MiB
	NodeBacklog      int           // bytes queued in all; 512 MiB
	MaxPeers         uint32        // per listener; 4096
	MaxPerPeer       uint32        // a network peer's subscriptions, requests, vertices; 65536 each
	MaxVertices      int           // network peers create none past this many in the node; 2^20
	HandshakeTimeout time.Duration // 5 s
	RequestTimeout   time.Duration // for a remote call whose context has no deadline; 5 s
}

// A Node holds a tree of vertices, and links to other nodes.
type Node struct {
	handle
	ptr *C.tracer_node_t
	log func(LogLevel, string)

	poller        *poller // if it is driven
	drivingThread atomic.Int64

	closed   chan struct{}
	closeErr error

	mu       sync.Mutex
	children map[io.Closer]struct{}
	contexts []cgo.Handle // those that C may use until the node has closed
	fault    error
}

// Open makes a node with no links, and so no thread. The options may be nil.
func Open(options *NodeOptions) (*Node, error) {
	o := orZero(options)
	if err := errors.Join(checkTexts(o.Name), checkSizes(o.MaxFrame, o.MaxValue, o.Backlog, o.NodeBacklog, o.MaxVertices, o.ValueMemory)); err != nil {
		return nil, err
	}
	n := &Node{log: o.Log, closed: make(chan struct{}), children: map[io.Closer]struct{}{}}
	// On a goroutine of its own, since the last call to leave may be inside a callback.
	n.init("node", func() { go n.destroy() })
	var log C.uintptr_t
	if o.Log != nil {
		log = n.keep(n)
	}
	result := C.go_node_open(C.tracer_node_options_t{
		flags:                flag(o.Driven, C.TRACER_NODE_DRIVEN) | flag(o.Gateway, C.TRACER_NODE_GATEWAY) | C.uint32_t(o.Spin),
		allocator:            (*C.tracer_allocator_t)(o.Allocator),
		max_frame:            C.size_t(o.MaxFrame),
		max_value:            C.size_t(o.MaxValue),
		backlog:              C.size_t(o.Backlog),
		node_backlog:         C.size_t(o.NodeBacklog),
		max_peers:            C.uint32_t(o.MaxPeers),
		max_per_peer:         C.uint32_t(o.MaxPerPeer),
		max_vertices:         C.size_t(o.MaxVertices),
		value_memory:         C.size_t(o.ValueMemory),
		handshake_timeout_ns: C.int64_t(o.HandshakeTimeout),
		request_timeout_ns:   C.int64_t(o.RequestTimeout),
	}, cText(o.Name), log)
	err := failure(result)
	if err == nil {
		n.ptr = (*C.tracer_node_t)(result.out)
		if o.Driven {
			n.poller, err = pollerOf(C.go_node_fd(n.ptr))
		}
	}
	if err != nil {
		n.destroy()
		return nil, err
	}
	return n, nil
}

func orZero[T any](options *T) (o T) {
	if options != nil {
		o = *options
	}
	return o
}

func pollerOf(fd C.go_result_t) (*poller, error) {
	if err := failure(fd); err != nil {
		return nil, err
	}
	return newPoller(int(fd.status))
}

// Shutdown ends the node's subscriptions and fails every wait with [ErrClosed]. Unlike after Close,
// what a subscription had already queued can still be received. The node must still be closed.
func (n *Node) Shutdown() {
	if n.enter() {
		defer n.leave()
		C.tracer_node_shutdown(n.ptr)
	}
}

// Close delivers what is queued, for up to 2 s, then closes the node, its vertices and its
// subscriptions. It fails as [Node.Flush] does, and with [Node.Err]; later calls give the same
// answer. From a callback it returns nil at once, and completes when the callback has returned.
func (n *Node) Close() error {
	n.shut(func() { C.tracer_node_shutdown(n.ptr) })
	if inCallback() {
		return nil
	}
	<-n.closed
	return errors.Join(n.closeErr, n.Err())
}

func (n *Node) destroy() {
	n.poller.close()
	n.closeErr = failure(C.go_node_close(n.ptr))
	n.mu.Lock()
	children := n.children
	n.children = nil
	n.mu.Unlock()
	for child := range children {
		child.Close()
	}
	for _, ctx := range n.contexts {
		ctx.Delete()
	}
	n.end()
	close(n.closed)
}

// Err gives the node's first failure that had no caller to go to, such as a callback's [PanicError].
func (n *Node) Err() error {
	n.mu.Lock()
	defer n.mu.Unlock()
	return n.fault
}

// Poll waits until a node opened with Driven has work, and does it, callbacks included. One
// goroutine drives a node. It stays locked to its thread, and gets [ErrWouldBlock] from calls that
// would wait for the links.
func (n *Node) Poll(ctx context.Context) error {
	if !n.enter() {
		return n.closedError()
	}
	defer n.leave()
	if n.poller != nil {
		// The library knows its driver by thread, so no other goroutine may run there.
		runtime.LockOSThread()
		if thread := int64(syscall.Gettid()); n.drivingThread.Swap(thread) == thread {
			runtime.UnlockOSThread()
		}
	}
	var err error
	try := func() bool {
		err = failure(C.go_node_poll(n.ptr))
		return !errors.Is(err, ErrTimeout)
	}
	if ctx.Err() == nil && (try() || n.poller.until(ctx, try)) {
		return err
	}
	return ended(ctx, refuse(ErrTimeout, "there was no work"))
}

// adopt has the child closed with the node. The caller is inside the node's gate.
func (n *Node) adopt(child io.Closer) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.children[child] = struct{}{}
}

func (n *Node) disown(child io.Closer) {
	n.mu.Lock()
	defer n.mu.Unlock()
	delete(n.children, child)
}

// keep gives C a context that lasts as long as the node.
func (n *Node) keep(value any) C.uintptr_t {
	ctx := cgo.NewHandle(value)
	n.mu.Lock()
	defer n.mu.Unlock()
	n.contexts = append(n.contexts, ctx)
	return C.uintptr_t(ctx)
}

func (n *Node) record(fault error) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.fault == nil {
		n.fault = fault
	}
}

func (n *Node) report(fault error) {
	n.record(fault)
	n.tell(LogWarning, fault.Error())
}

func (n *Node) tell(level LogLevel, message string) {
	if n.log != nil {
		contain(n.record, func() { n.log(level, message) })
	}
}

// reportLeak tells the node's log if owner is collected before the result is stopped. It frees
// nothing, since a slice of the memory may still be in use.
func reportLeak[T any](n *Node, owner *T, message string) runtime.Cleanup {
	if n.log == nil {
		return runtime.Cleanup{}
	}
	log := n.log // not the node, which may lead back to owner
	return runtime.AddCleanup(owner, func(message string) {
		contain(func(error) {}, func() { log(LogWarning, message) })
	}, message)
}
