package tracer

/*
#include "shim.h"

static void go_samples_release(uint64_t* samples, size_t count) {
  tracer_samples_release((tracer_sample_t*)samples, count);
}
*/
import "C"

import (
	"unique"
	"unsafe"
)

// A Sample is a value as a subscription hears it.
type Sample struct {
	Path       string // the vertex that was written, mount included
	Data       []byte
	Lost       uint64 // values that the subscription missed just before this one
	Resumed    bool   // a link was down, so more than Lost may be missing
	Type       Type
	Structured bool
}

// TLV gives the sample's value, sharing Data.
func (s *Sample) TLV() TLV { return TLV{s.Type, s.Structured, s.Data} }

// describe sets all but Data.
func (s *Sample) describe(raw *C.tracer_sample_t, detail *C.go_detail_t, path string) {
	s.Path = path
	s.Lost = uint64(raw.lost)
	s.Resumed = raw.flags&C.TRACER_SAMPLE_RESUMED != 0
	s.Type = Type(detail._type)
	s.Structured = bool(detail.structured)
}

// payloadOf is nil for a value that is still in parts.
func payloadOf(raw *C.tracer_sample_t) []byte {
	if raw.data == nil {
		return nil
	}
	return unsafe.Slice((*byte)(raw.data), raw.len)
}

// pathOf allocates only for a path that it has not seen lately.
func pathOf(detail *C.go_detail_t) string {
	start := unsafe.Pointer(detail.path)
	size := 0
	for *(*byte)(unsafe.Add(start, size)) != 0 {
		size++
	}
	return unique.Make(unsafe.String((*byte)(start), size)).Value()
}

func copyOf(raw *C.tracer_sample_t, detail *C.go_detail_t) (s Sample) {
	s.describe(raw, detail, pathOf(detail))
	s.Data = clone(payloadOf(raw))
	return s
}

// A Borrowed is a sample whose Data is in the library's memory. That must not be written, and
// neither it nor Retain may be used once the [Batch] is released or the callback has returned.
type Borrowed struct {
	Sample
	value *C.tracer_value_t
	node  *Node
}

// Retain gives the sample's value, which keeps the same bytes until it is released.
func (b *Borrowed) Retain() *Value { return b.node.retain(b.value) }

// A Batch is where [Subscription.Borrow] puts samples. Its zero value is ready, and it is for one
// goroutine at a time.
type Batch struct {
	// Max is the most samples to take at once; 256 by default.
	Max int
	// Samples are valid until Release, or the next Borrow.
	Samples []Borrowed
	taken   taken
}

// Release gives the samples back. The batch may be used again.
func (b *Batch) Release() {
	b.Samples = b.Samples[:0]
	b.taken.release()
}

// taken holds samples from tracer_take. Those from first to count have not been handed on.
type taken struct {
	words        []C.uint64_t // not typed as samples, which cgo would search for Go pointers
	samples      []C.tracer_sample_t
	details      []C.go_detail_t
	first, count int

	// Within one take, samples of one vertex have the same pointer.
	lastPointer *C.char
	lastPath    string
}

const (
	wordsPerSample = (C.sizeof_tracer_sample_t + 7) / 8
	wordsPerDetail = (C.sizeof_go_detail_t + 7) / 8
)

// reserve makes room for size samples, in an empty one.
func (t *taken) reserve(size int) {
	if len(t.samples) < size {
		t.words = make([]C.uint64_t, size*(wordsPerSample+wordsPerDetail))
		t.samples = unsafe.Slice((*C.tracer_sample_t)(unsafe.Pointer(&t.words[0])), size)
		t.details = unsafe.Slice((*C.go_detail_t)(unsafe.Pointer(&t.words[size*wordsPerSample])), size)
	}
}

func (t *taken) release() {
	if t.count != 0 {
		C.go_samples_release(&t.words[0], C.size_t(t.count))
	}
	t.first, t.count, t.lastPointer = 0, 0, nil
}

func (t *taken) describe(i int, s *Sample) {
	detail := &t.details[i]
	if detail.path != t.lastPointer {
		t.lastPointer, t.lastPath = detail.path, pathOf(detail)
	}
	s.describe(&t.samples[i], detail, t.lastPath)
}

// copyNext copies the first sample into s, reusing its Data, and does not yet hand it on.
func (t *taken) copyNext(s *Sample) {
	t.describe(t.first, s)
	s.Data = append(s.Data[:0], payloadOf(&t.samples[t.first])...)
}

// skip counts n samples as handed on.
func (t *taken) skip(n int) {
	if t.first += n; t.first == t.count {
		t.release()
	}
}

// moveTo hands up to size samples to another, which is empty.
func (t *taken) moveTo(other *taken, size int) {
	other.reserve(size)
	rest := t.samples[t.first:t.count]
	other.count = copy(other.samples[:size], rest)
	copy(other.details[:other.count], t.details[t.first:])
	clear(rest[:other.count])
	t.skip(other.count)
}
