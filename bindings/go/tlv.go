package tracer

/*
#include "shim.h"

// A TLV by its offset, since C may not leave pointers to Go's memory in Go's memory.
typedef struct {
  uint8_t type, structured;
  size_t start, len;
  size_t rest;
  int64_t time_ns;
} go_place_t;

static go_result_t place(tracer_status_t status, const char* data, tracer_tlv_t tlv, go_place_t* out) {
  out->type = tlv.type;
  out->structured = tlv.structured;
  out->start = tlv.body.len ? (const char*)tlv.body.data - data : 0;
  out->len = tlv.body.len;
  return go_result(status, NULL);
}

static go_result_t go_tlv_next(char* data, size_t len, go_place_t* out) {
  tracer_span_t rest = {data, len};
  tracer_tlv_t tlv;
  const tracer_status_t status = tracer_tlv_next(&rest, &tlv);
  out->rest = rest.len;
  return place(status, data, tlv, out);
}

static go_result_t go_tlv_find(bool structured, char* data, size_t len, char* key, uint8_t type, go_place_t* out) {
  tracer_tlv_t tlv = {0, structured, {data, len}};
  const tracer_status_t status = tracer_tlv_find(&tlv, key, type, &tlv);
  return place(status, data, tlv, out);
}

// Places the first `max` samples, and counts them all.
static go_result_t go_batch_read(uint8_t type, bool structured, char* data, size_t len, uint64_t period,
                                 go_place_t* out, size_t max, size_t* count) {
  tracer_tlv_t tlv = {type, structured, {data, len}};
  tracer_batch_t batch;
  const tracer_status_t status = tracer_batch_open(&tlv, period, &batch);
  int64_t time_ns;
  for (*count = 0; status >= 0 && tracer_batch_next(&batch, &tlv, &time_ns) >= 0; ++*count) {
    if (*count >= max) continue;
    place(TRACER_OK, data, tlv, &out[*count]);
    out[*count].time_ns = time_ns;
  }
  return go_result(status, NULL);
}

GO_CALL(go_tlv_check, (char* frame, size_t len), tracer_tlv_check(frame, len))
*/
import "C"

import (
	"time"
	"unsafe"
)

// A Type is a TLV's type. 0x81 and above are the application's.
type Type uint8

// The protocol's types that applications use.
const (
	TypeValue    Type = C.TRACER_TLV_VALUE
	TypeName     Type = C.TRACER_TLV_NAME
	TypePoint    Type = C.TRACER_TLV_POINT
	TypeSettings Type = C.TRACER_TLV_SETTINGS
	TypeTime     Type = C.TRACER_TLV_TIME
	TypeBatch    Type = C.TRACER_TLV_BATCH
)

// A TLV is a typed value. Those that are read from one share its memory.
type TLV struct {
	Type       Type
	Structured bool // Body is TLVs, back to back
	Body       []byte
}

func tlvAt(data []byte, place *C.go_place_t) TLV {
	end := place.start + place.len
	return TLV{Type(place._type), place.structured != 0, data[place.start:end:end]}
}

// CheckTLV checks that frame is exactly one well-formed TLV, at every depth, CRCs included.
func CheckTLV(frame []byte) error { return failure(C.go_tlv_check(cBytes(frame), cLen(frame))) }

// ParseTLVs reads TLVs that lie back to back, as in a structured TLV's Body.
func ParseTLVs(data []byte) ([]TLV, error) {
	var tlvs []TLV
	var place C.go_place_t
	for ; len(data) != 0; data = data[cLen(data)-place.rest:] {
		if err := failure(C.go_tlv_next(cBytes(data), cLen(data), &place)); err != nil {
			return nil, err
		}
		tlvs = append(tlvs, tlvAt(data, &place))
	}
	return tlvs, nil
}

// Find gives the last child of the given type that follows the NAME key.
func (t TLV) Find(key string, of Type) (TLV, error) {
	if err := checkTexts(key); err != nil {
		return TLV{}, err
	}
	var place C.go_place_t
	err := failure(C.go_tlv_find(C.bool(t.Structured), cBytes(t.Body), cLen(t.Body), cText(key), C.uint8_t(of), &place))
	return tlvAt(t.Body, &place), err
}

// A Timed is one sample of a BATCH.
type Timed struct {
	TLV
	Time time.Time
}

// Batch reads a BATCH whose samples are period apart, or carry offsets if that is 0.
func (t TLV) Batch(period time.Duration) ([]Timed, error) {
	if period < 0 {
		return nil, refuse(ErrInvalidArgument, "a period of %v is negative", period)
	}
	var count C.size_t
	read := func(places []C.go_place_t) error {
		return failure(C.go_batch_read(C.uint8_t(t.Type), C.bool(t.Structured), cBytes(t.Body), cLen(t.Body),
			C.uint64_t(period), unsafe.SliceData(places), cLen(places), &count))
	}
	if err := read(nil); err != nil {
		return nil, err
	}
	places := make([]C.go_place_t, count)
	if err := read(places); err != nil {
		return nil, err
	}
	samples := make([]Timed, len(places))
	for i := range places {
		samples[i] = Timed{tlvAt(t.Body, &places[i]), time.Unix(0, int64(places[i].time_ns))}
	}
	return samples, nil
}
