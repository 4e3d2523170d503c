package tracer_test

import (
	"runtime"
	"testing"

	"tracer"
	"tracer/internal/counting"
)

func TestARegisterIsReadWhenAsked(t *testing.T) {
	x := must(lone(t).Vertex("/x", nil))
	memory, sequence := make([]byte, 8), new(uint32)
	released := make(chan bool, 1)
	check(x.AttachRegister(memory, &tracer.RegisterOptions{
		Binding: tracer.RegisterSeqlock, Sequence: sequence, Release: func() { released <- true },
	}))
	runtime.GC()
	check(tracer.SeqlockWrite(sequence, memory, []byte("12345678")))
	equal(t, string(must(x.Read(ctx))), "12345678")
	refused(t, tracer.SeqlockWrite(sequence, memory, []byte("123456789")), tracer.ErrTooLarge, "register of 8")
	check(x.SetHandlers(nil))
	next(t, released)
	refused(t, x.AttachRegister(memory, &tracer.RegisterOptions{Binding: 99}), tracer.ErrInvalidArgument, "")
}

func TestPartsStayWhereTheyAreUnlessASubscriberNeedsThemWhole(t *testing.T) {
	at, blocks := counting.NewDevice()
	device := tracer.DeviceAt(at)
	node := lone(t)
	x := must(node.Vertex("/x", &tracer.VertexOptions{Retention: tracer.RetainNone}))
	inParts := must(node.Subscribe(ctx, "/x", &tracer.SubOptions{Parts: true}))
	refused(t, errOf(inParts.TryReceive(make([]tracer.Sample, 1))), tracer.ErrInvalidArgument, "Borrow")

	loan := must(x.LoanDevice(device, 4, 3))
	body := loan.Body()
	copy(loan.Bytes(), "head")
	counting.Fill(body.Address, 'd', body.Len)
	must(loan.Publish(ctx, 7))
	var batch tracer.Batch
	check(inParts.Borrow(ctx, &batch))
	equal(t, batch.Samples[0].Data == nil, true)
	value := batch.Samples[0].Retain()
	batch.Release()
	check(inParts.Close())
	parts := value.Parts()
	equal(t, len(parts), 2)
	equal(t, string(parts[0].Bytes), "head")
	equal(t, parts[1].Device == device && parts[1].Address == body.Address && parts[1].Len == 3, true)

	whole := must(node.Subscribe(ctx, "/x", nil))
	must(x.PublishParts(ctx, []tracer.Part{parts[1], {Bytes: []byte("tail")}}, value.Release))
	equal(t, heard(whole, 1), "dddtail")
	eventually(t, "the device's block freed", func() bool { return blocks() == 0 })
	refused(t, errOf(tracer.CUDADevice(9999)), tracer.ErrNotFound, "")
}
