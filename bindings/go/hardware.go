package tracer

/*
#include "shim.h"

GO_CALL(go_attach_register,
        (tracer_vertex_t* vertex, char* address, size_t len, uint32_t binding, uint32_t width, uint32_t* sequence,
         uintptr_t ctx),
        tracer_attach_register(vertex, address, len,
                               &(tracer_register_options_t){sizeof(tracer_register_options_t), binding, width,
                                                            sequence, go_on_release, (void*)ctx}))
GO_CALL(go_seqlock_write, (uint32_t* sequence, char* address, char* data, size_t len),
        tracer_seqlock_write(sequence, address, data, len))
GO_GET(go_cuda_device, const tracer_device_t, (int ordinal), tracer_cuda_device(ordinal, &out))

// tracer_part_t, with a device's address as a number, since Go may not hold it as a pointer.
typedef struct {
  union {
    const void* data;
    uintptr_t address;
  } at;
  size_t len;
  const tracer_device_t* device;
} go_part_t;
_Static_assert(sizeof(go_part_t) == sizeof(tracer_part_t) &&
               offsetof(go_part_t, device) == offsetof(tracer_part_t, device), "it has the same layout");

GO_WAIT(go_publish_parts, (tracer_vertex_t* vertex, go_part_t* parts, size_t count, uintptr_t ctx),
        tracer_publish_parts(vertex, (tracer_part_t*)parts, count, go_on_release, (void*)ctx))

static size_t go_value_parts(tracer_value_t* value, go_part_t* out, size_t max) {
  return tracer_value_parts(value, (tracer_part_t*)out, max);
}
*/
import "C"

import (
	"context"
	"runtime/cgo"
	"unsafe"
)

// A Binding is how a read gets a register's bytes.
type Binding uint32

// The choices.
const (
	RegisterSnapshot Binding = C.TRACER_REGISTER_SNAPSHOT // it copies them
	RegisterLive     Binding = C.TRACER_REGISTER_LIVE     // a value's bytes are the register, and change
	RegisterSeqlock  Binding = C.TRACER_REGISTER_SEQLOCK  // it copies them between two [SeqlockWrite] calls
)

// RegisterOptions configure [Vertex.AttachRegister]. A zero field is the default.
type RegisterOptions struct {
	Binding  Binding
	Width    uint32  // bytes in each access of a copy; the most that fit, up to a pointer's
	Sequence *uint32 // a seqlock's, which starts at 0
	Release  func()  // as in [Handlers]
}

// AttachRegister has reads of the vertex give what is in memory, such as a mapping of a device, in
// place of its handlers. The memory must last until Release has run. With [RegisterLive] it must
// also outlast every value that was read, so it should not be on Go's heap. The options may be nil.
func (v *Vertex) AttachRegister(memory []byte, options *RegisterOptions) error {
	o := orZero(options)
	b := &borrowed{node: v.node, release: o.Release}
	start := (*C.char)(b.pin(memory))
	if o.Sequence != nil {
		b.pins.Pin(o.Sequence)
	}
	ctx := cgo.NewHandle(b)
	err := v.do(func() C.go_result_t {
		return C.go_attach_register(v.ptr, start, cLen(memory), C.uint32_t(o.Binding), C.uint32_t(o.Width),
			(*C.uint32_t)(o.Sequence), C.uintptr_t(ctx))
	})
	if err != nil {
		ctx.Delete()
		b.pins.Unpin()
	}
	return err
}

// SeqlockWrite copies data to the start of memory under a seqlock. It never waits, and is for one
// writer at a time.
func SeqlockWrite(sequence *uint32, memory, data []byte) error {
	if len(data) > len(memory) {
		return refuse(ErrTooLarge, "%d bytes do not fit in a register of %d", len(data), len(memory))
	}
	return failure(C.go_seqlock_write((*C.uint32_t)(sequence), cBytes(memory), cBytes(data), cLen(data)))
}

// A Device has memory that the CPU may not touch. The zero Device is the host.
type Device struct{ ptr *C.tracer_device_t }

// CUDADevice gives the GPU that CUDA numbers ordinal. It fails with [ErrNotFound] if there is none,
// or the library was built without CUDA.
func CUDADevice(ordinal int) (Device, error) {
	result := C.go_cuda_device(C.int(ordinal))
	if err := failure(result); err != nil {
		return Device{}, err
	}
	return DeviceAt(result.out), nil
}

// DeviceAt wraps a tracer_device_t in C's memory, which must outlive its values.
func DeviceAt(device unsafe.Pointer) Device { return Device{(*C.tracer_device_t)(device)} }

// A Part is a piece of a value: Bytes on the host, or Len bytes at Address on a Device.
type Part struct {
	Bytes   []byte
	Device  Device
	Address uintptr
	Len     int
}

// PublishParts publishes the parts as one value, where they are. They are gathered on the host,
// once, only if a link or a subscriber needs that. release is as for [Vertex.PublishBorrowed].
func (v *Vertex) PublishParts(ctx context.Context, parts []Part, release func()) (lagged bool, err error) {
	b := &borrowed{node: v.node, release: release}
	list := make([]C.go_part_t, len(parts))
	for i, part := range parts {
		address, size := part.Address, part.Len
		if part.Device.ptr == nil {
			address, size = uintptr(b.pin(part.Bytes)), len(part.Bytes)
		}
		if err := checkSizes(size); err != nil {
			b.released()
			return false, err
		}
		list[i] = C.go_part_t{len: C.size_t(size), device: part.Device.ptr}
		*(*uintptr)(unsafe.Pointer(&list[i].at)) = address
	}
	return v.lend(ctx, b, func(cancel *C.tracer_cancel_t, hook C.uintptr_t) C.go_result_t {
		return C.go_publish_parts(cancel, v.ptr, unsafe.SliceData(list), cLen(list), hook)
	})
}

// Parts gives the payload where it is, until Release. An ordinary value has one part, and an empty
// one none.
func (v *Value) Parts() []Part {
	if v.hold() != nil {
		return nil
	}
	defer v.leave()
	list := make([]C.go_part_t, C.go_value_parts(v.ptr, nil, 0))
	C.go_value_parts(v.ptr, unsafe.SliceData(list), cLen(list))
	parts := make([]Part, len(list))
	for i := range list {
		at, size := unsafe.Pointer(&list[i].at), int(list[i].len)
		if list[i].device == nil {
			parts[i] = Part{Bytes: unsafe.Slice(*(**byte)(at), size), Len: size}
		} else {
			parts[i] = Part{Device: Device{list[i].device}, Address: *(*uintptr)(at), Len: size}
		}
	}
	return parts
}
