package tracer_test

import (
	"bytes"
	"testing"
	"time"

	"tracer"
)

func TestStructuredValuesSurviveTheWriterGrowing(t *testing.T) {
	large := bytes.Repeat([]byte{7}, 100_000)
	var w tracer.Writer
	w.Nest(tracer.TypeSettings, func() {
		w.Put(tracer.TypeName, []byte("large"))
		w.Put(tracer.TypeValue, large)
		w.Put(tracer.TypeName, []byte("empty"))
		w.Put(tracer.TypeValue, nil)
	})
	frame := must(w.Bytes())
	check(tracer.CheckTLV(frame))

	node := lone(t)
	sub := must(node.Subscribe(ctx, "/x", nil))
	must(must(node.Vertex("/x", nil)).PublishTLV(ctx, frame))
	sample := next(t, sub.Chan(ctx))
	value := must(node.ValueFromTLV(frame))
	defer value.Release()
	for _, tlv := range []tracer.TLV{sample.TLV(), value.TLV(), must(tracer.ParseTLVs(frame))[0]} {
		equal(t, tlv.Type == tracer.TypeSettings && tlv.Structured, true)
		equal(t, len(must(tracer.ParseTLVs(tlv.Body))), 4)
		equal(t, bytes.Equal(must(tlv.Find("large", tracer.TypeValue)).Body, large), true)
		equal(t, len(must(tlv.Find("empty", tracer.TypeValue)).Body), 0)
		refused(t, errOf(tlv.Find("absent", tracer.TypeValue)), tracer.ErrNotFound, "absent")
	}
	refused(t, tracer.CheckTLV(frame[:50]), tracer.ErrFrameTruncated, "")
	refused(t, errOf(tracer.ParseTLVs(frame[:50])), tracer.ErrFrameTruncated, "")
}

func TestAWriterKeepsItsFirstFailure(t *testing.T) {
	var w tracer.Writer
	w.Nest(tracer.TypePoint, func() { w.Put(0, nil) })
	refused(t, errOf(w.Bytes()), tracer.ErrInvalidArgument, "cannot be 0")
	w.Reset()
	w.Put(tracer.TypeValue, []byte{9})
	equal(t, string(must(w.Bytes())), "\x01\x00\x01\x00\x09")
}

func TestABatchGivesEachSampleItsTime(t *testing.T) {
	base := time.Unix(1700000000, 5)
	for period, offsets := range map[time.Duration][]int32{time.Microsecond: nil, 0: {0, 1000}} {
		var w tracer.Writer
		w.Batch(base, offsets, func() {
			w.Put(tracer.TypeValue, []byte("a"))
			w.Put(tracer.TypeValue, []byte("b"))
		})
		samples := must(must(tracer.ParseTLVs(must(w.Bytes())))[0].Batch(period))
		equal(t, len(samples), 2)
		equal(t, string(samples[1].Body), "b")
		equal(t, samples[1].Time, base.Add(time.Microsecond))
	}
	refused(t, errOf(tracer.TLV{}.Batch(0)), tracer.ErrTypeMismatch, "BATCH")
}
