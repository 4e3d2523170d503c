package tracer

/*
#include "shim.h"

typedef struct {
  go_result_t result;
  size_t len;
} go_written_t;

// A wrapper whose `call` continues `writer`.
#define GO_WRITE(name, parameters, call)                                                 \
  static go_written_t name(char* data, size_t len, size_t capacity, GO_LIST parameters) { \
    tracer_tlv_writer_t writer = {data, capacity, len, TRACER_OK};                        \
    call;                                                                                 \
    return (go_written_t){go_result(writer.status, NULL), writer.len};                    \
  }

GO_WRITE(go_tlv_put, (uint8_t type, char* body, size_t size), tracer_tlv_put(&writer, type, body, size))
GO_WRITE(go_tlv_begin, (uint8_t type, size_t* opened), *opened = tracer_tlv_begin(&writer, type))
GO_WRITE(go_batch_begin, (int64_t base, int32_t* offsets, size_t count, size_t* opened),
         *opened = tracer_batch_begin(&writer, base, offsets, count))
GO_WRITE(go_tlv_end, (size_t opened), tracer_tlv_end(&writer, opened))
*/
import "C"

import (
	"slices"
	"time"
	"unsafe"
)

// A Writer builds TLVs in a buffer that grows. Its zero value is ready. After a failure it ignores
// further calls, and Bytes reports it.
type Writer struct {
	buffer []byte
	err    error
}

// More than any one call writes besides the bytes that it is given.
const headerRoom = 64

func (w *Writer) write(size int, run func(data *C.char, used, capacity C.size_t) C.go_written_t) {
	if w.err != nil {
		return
	}
	w.buffer = slices.Grow(w.buffer, size+headerRoom)
	written := run(cBytes(w.buffer), cLen(w.buffer), C.size_t(cap(w.buffer)))
	w.buffer, w.err = w.buffer[:written.len], failure(written.result)
}

// Put writes one TLV with an opaque body.
func (w *Writer) Put(of Type, body []byte) {
	w.write(len(body), func(data *C.char, used, capacity C.size_t) C.go_written_t {
		return C.go_tlv_put(data, used, capacity, C.uint8_t(of), cBytes(body), cLen(body))
	})
}

// Nest writes a structured TLV around what children writes.
func (w *Writer) Nest(of Type, children func()) {
	var opened C.size_t
	w.write(0, func(data *C.char, used, capacity C.size_t) C.go_written_t {
		return C.go_tlv_begin(data, used, capacity, C.uint8_t(of), &opened)
	})
	children()
	w.end(opened)
}

// Batch writes a BATCH around what samples writes. They were taken from base: at a fixed period if
// offsets is nil, or else each at its offset, in nanoseconds.
func (w *Writer) Batch(base time.Time, offsets []int32, samples func()) {
	var opened C.size_t
	w.write(4*len(offsets), func(data *C.char, used, capacity C.size_t) C.go_written_t {
		return C.go_batch_begin(data, used, capacity, C.int64_t(unixNanos(base)),
			(*C.int32_t)(unsafe.SliceData(offsets)), cLen(offsets), &opened)
	})
	samples()
	w.end(opened)
}

func (w *Writer) end(opened C.size_t) {
	w.write(0, func(data *C.char, used, capacity C.size_t) C.go_written_t {
		return C.go_tlv_end(data, used, capacity, opened)
	})
}

// Bytes gives what was written, until the next Reset, or the first failure.
func (w *Writer) Bytes() ([]byte, error) {
	if w.err != nil {
		return nil, w.err
	}
	return w.buffer, nil
}

// Reset empties the writer and keeps its buffer.
func (w *Writer) Reset() { w.buffer, w.err = w.buffer[:0], nil }
