package tracer

// #include "shim.h"
import "C"

import "unsafe"

// cText gives a C string in Go's memory, for the length of one call.
func cText(text string) *C.char { return (*C.char)(unsafe.Pointer(unsafe.StringData(text + "\x00"))) }

func cBytes(data []byte) *C.char { return (*C.char)(unsafe.Pointer(unsafe.SliceData(data))) }

func cLen[T any](items []T) C.size_t { return C.size_t(len(items)) }

func flag(set bool, bit C.uint32_t) C.uint32_t {
	if set {
		return bit
	}
	return 0
}

// bytesOf does not copy.
func bytesOf(span C.tracer_span_t) []byte { return unsafe.Slice((*byte)(span.data), span.len) }
