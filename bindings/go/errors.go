package tracer

// #cgo pkg-config: tracer
// #include "shim.h"
import "C"

import (
	"fmt"
	"strings"
)

// A Status is a kind of failure, to test for with [errors.Is]. Its number is the C API's.
type Status int32

// The protocol's failures, then Tracer's own.
const (
	ErrFrameTruncated  Status = C.TRACER_FRAME_TRUNCATED
	ErrFrameInvalid    Status = C.TRACER_FRAME_INVALID
	ErrCRC             Status = C.TRACER_CRC_FAIL
	ErrTooDeep         Status = C.TRACER_TOO_DEEP
	ErrNotFound        Status = C.TRACER_NOT_FOUND
	ErrInvalidPath     Status = C.TRACER_INVALID_PATH
	ErrInUse           Status = C.TRACER_IN_USE
	ErrTypeMismatch    Status = C.TRACER_TYPE_MISMATCH
	ErrNoSuchField     Status = C.TRACER_NO_SUCH_FIELD
	ErrBackpressure    Status = C.TRACER_BACKPRESSURE // out of memory, or over a limit
	ErrTimeout         Status = C.TRACER_TIMEOUT
	ErrGap             Status = C.TRACER_GAP
	ErrDenied          Status = C.TRACER_DENIED
	ErrLinkDown        Status = C.TRACER_LINK_DOWN
	ErrVersionMismatch Status = C.TRACER_VERSION_MISMATCH

	ErrClosed          Status = C.TRACER_CLOSED
	ErrWouldBlock      Status = C.TRACER_WOULD_BLOCK // the call would wait for the thread that made it
	ErrInvalidArgument Status = C.TRACER_INVALID_ARGUMENT
	ErrTooLarge        Status = C.TRACER_TOO_LARGE
	ErrSystem          Status = C.TRACER_SYSTEM
	ErrRemote          Status = C.TRACER_REMOTE // a peer's error outside the protocol's table
)

// Error gives a name such as "path::not_found".
func (s Status) Error() string { return C.GoString(C.tracer_status_name(C.tracer_status_t(s))) }

func (s Status) orNil() error {
	if s < 0 {
		return s
	}
	return nil
}

// An Error is a failure with its cause. It wraps its Status and, if a context ended the call, the
// context's error.
type Error struct {
	Status  Status
	Message string
	context error
}

func (e *Error) Error() string { return "tracer: " + e.Message }

// Unwrap is for [errors.Is] and [errors.As].
func (e *Error) Unwrap() []error {
	if e.context != nil {
		return []error{e.Status, e.context}
	}
	return []error{e.Status}
}

// A PanicError is a panic that was recovered from a callback.
type PanicError struct {
	Value any
	Stack []byte
}

func (e *PanicError) Error() string {
	return fmt.Sprintf("tracer: a callback panicked: %v\n%s", e.Value, e.Stack)
}

// Version gives the library's version, such as "0.1.0".
func Version() string { return C.GoString(C.tracer_version()) }

// failure consumes a result, and is nil if it is a success.
func failure(result C.go_result_t) error {
	if result.status >= 0 {
		return nil
	}
	return consume(result)
}

func consume(result C.go_result_t) *Error {
	defer C.free(result.out)
	return &Error{Status: Status(result.status), Message: C.GoString((*C.char)(result.out))}
}

func refuse(status Status, format string, args ...any) *Error {
	return &Error{Status: status, Message: fmt.Sprintf(format, args...)}
}

// checkTexts refuses what C would cut short.
func checkTexts(texts ...string) error {
	for _, text := range texts {
		if strings.IndexByte(text, 0) >= 0 {
			return refuse(ErrInvalidArgument, "%.200q holds a NUL byte", text)
		}
	}
	return nil
}

// checkSizes refuses what C would take for enormous.
func checkSizes(sizes ...int) error {
	for _, size := range sizes {
		if size < 0 {
			return refuse(ErrInvalidArgument, "a size or count of %d is negative", size)
		}
	}
	return nil
}
