package tracer

/*
#include "shim.h"

GO_CALL(go_node_memory, (tracer_node_t* node, uint32_t pool, tracer_memory_t* memory),
        tracer_node_memory(node, pool, memory))
*/
import "C"

// A Pool is a part of a node's memory.
type Pool uint32

// The pools.
const (
	PoolStructure Pool = C.TRACER_POOL_STRUCTURE // vertices, subscriptions, queues and links
	PoolValues    Pool = C.TRACER_POOL_VALUES
)

// Memory is what a [Pool] holds. Bytes are as asked for, without padding.
type Memory struct {
	Blocks, Bytes, PeakBytes uint64
	Granted, Refused         uint64 // requests, since the node opened
}

// Memory reports on a pool of a node that was opened with ValueMemory.
func (n *Node) Memory(pool Pool) (Memory, error) {
	var m C.tracer_memory_t
	err := n.do(func() C.go_result_t { return C.go_node_memory(n.ptr, C.uint32_t(pool), &m) })
	return Memory{uint64(m.blocks), uint64(m.bytes), uint64(m.peak_bytes), uint64(m.granted), uint64(m.refused)}, err
}
