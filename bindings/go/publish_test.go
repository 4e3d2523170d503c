package tracer_test

import (
	"bytes"
	"context"
	"runtime"
	"strconv"
	"strings"
	"testing"

	"tracer"
)

func TestPublishingAndReceivingAllocateNothing(t *testing.T) {
	node := lone(t)
	sub := must(node.Subscribe(ctx, "/x", nil))
	ctx, data, copies := t.Context(), make([]byte, 64), make([]tracer.Sample, 8)
	var batch tracer.Batch
	defer batch.Release()
	for _, options := range []*tracer.VertexOptions{nil, waits} {
		x := must(node.Vertex("/x", options))
		equal(t, testing.AllocsPerRun(500, func() {
			must(x.Publish(ctx, data))
			must(sub.Receive(ctx, copies))
			must(x.Publish(ctx, data))
			check(sub.Borrow(ctx, &batch))
		}), 0)
	}
}

func TestLaggingIsAResultAndTheLossIsCounted(t *testing.T) {
	node := lone(t)
	sub := must(node.Subscribe(ctx, "/x", &tracer.SubOptions{Backlog: 4096}))
	x := must(node.Vertex("/x", nil))
	const count = 100
	lags := 0
	for range count {
		if must(x.Publish(ctx, make([]byte, 1000))) {
			lags++
		}
	}
	accounted := 0
	batch := make([]tracer.Sample, count)
	for n := 1; n != 0; {
		n = must(sub.TryReceive(batch))
		for _, sample := range batch[:n] {
			accounted += 1 + int(sample.Lost)
		}
	}
	equal(t, lags > 0 && lags < count, true)
	equal(t, accounted, count)
}

func TestABatchKeepsItsOrderWhateverTheSizesAndTakesFewCalls(t *testing.T) {
	node := lone(t)
	sub := must(node.Subscribe(ctx, "/x", nil))
	x := must(node.Vertex("/x", nil))
	var values [][]byte
	var texts []string
	for i := range 3000 {
		text := strings.Repeat(strconv.Itoa(i), i%40)
		if i%1000 == 999 {
			text = strings.Repeat("large", 20000)
		}
		values, texts = append(values, []byte(text)), append(texts, text)
	}
	before := runtime.NumCgoCall()
	n, lagged, err := x.PublishBatch(ctx, values)
	equal(t, runtime.NumCgoCall()-before < 30, true)
	equal(t, n == len(values) && !lagged && err == nil, true)

	before = runtime.NumCgoCall()
	equal(t, heard(sub, n) == strings.Join(texts, " "), true)
	equal(t, runtime.NumCgoCall()-before < 10, true)
}

func TestABatchThatFailsSaysHowManyWerePublished(t *testing.T) {
	node := open(t, tracer.NodeOptions{MaxValue: 4})
	x := must(node.Vertex("/x", nil))
	n, _, err := x.PublishBatch(ctx, bytes.Fields([]byte("a b too-long c")))
	refused(t, err, tracer.ErrTooLarge, "8 bytes for /x")
	equal(t, n, 2)
	equal(t, string(must(x.Read(ctx))), "b")
}

func TestALoanReachesASubscriberInPlace(t *testing.T) {
	node := lone(t)
	sub := must(node.Subscribe(ctx, "/x", nil))
	loan := must(must(node.Vertex("/x", nil)).Loan(100))
	defer loan.Release()
	place := &loan.Bytes()[0]
	must(loan.Publish(ctx, copy(loan.Bytes(), "frame")))
	equal(t, loan.Bytes() == nil, true)
	refused(t, errOf(loan.Publish(ctx, 1)), tracer.ErrClosed, "already")

	var batch tracer.Batch
	check(sub.Borrow(ctx, &batch))
	equal(t, &batch.Samples[0].Data[0], place)
	kept := batch.Samples[0].Retain()
	batch.Release()
	check(node.Close())
	equal(t, &kept.Bytes()[0], place)
	equal(t, text(kept), "frame")
	equal(t, kept.Bytes() == nil && kept.Retain() == nil, true)
	kept.Release()
}

func TestALoanEndsEvenWhenPublishingFails(t *testing.T) {
	x := must(lone(t).Vertex("/x", waits))
	cancelled, cancel := context.WithCancel(ctx)
	cancel()
	refused(t, errOf(must(x.Loan(8)).Publish(ctx, 9)), tracer.ErrInvalidArgument, "loan of 8")
	refused(t, errOf(must(x.Loan(8)).Publish(ctx, -1)), tracer.ErrInvalidArgument, "negative")
	refused(t, errOf(must(x.Loan(8)).Publish(cancelled, 8)), context.Canceled, "")
}

func TestBorrowedBytesAreReleasedOnceWhenNothingUsesThem(t *testing.T) {
	node := lone(t)
	x := must(node.Vertex("/x", nil))
	data := make([]byte, 4096)
	released := make(chan bool, 2)
	must(x.PublishBorrowed(ctx, data, func() { released <- true }))
	runtime.GC()
	stored := must(x.Stored())
	equal(t, &stored.Bytes()[0], &data[0])
	put(x, "newer")
	equal(t, len(released), 0)
	stored.Release()
	next(t, released)

	x.Close()
	refused(t, errOf(x.PublishBorrowed(ctx, data, func() { released <- true })), tracer.ErrClosed, "")
	equal(t, len(released), 1)
}

func TestSpansAndValuesArePublished(t *testing.T) {
	node := lone(t)
	sub := must(node.Subscribe(ctx, "/x", nil))
	x := must(node.Vertex("/x", nil))
	must(x.PublishSpans(ctx, []byte("head"), nil, []byte("tail")))
	value := must(node.NewValue([]byte("held")))
	must(x.PublishValue(ctx, value))
	value.Release()
	refused(t, errOf(x.PublishValue(ctx, value)), tracer.ErrClosed, "released")
	refused(t, errOf(x.PublishValue(ctx, nil)), tracer.ErrClosed, "nil")
	equal(t, heard(sub, 2), "headtail held")
}

func TestTheLogHearsOfAValueThatWasNeverReleased(t *testing.T) {
	messages := make(chan string, 8)
	node := must(tracer.Open(&tracer.NodeOptions{Log: func(_ tracer.LogLevel, message string) { messages <- message }}))
	defer node.Close()
	must(must(node.Vertex("/x", nil)).Loan(1)).Release()
	must(node.NewValue(nil))
	eventually(t, "a report", func() bool {
		runtime.GC()
		return len(messages) != 0
	})
	equal(t, <-messages, "a Value was never released")
	equal(t, len(messages), 0)
}

func TestAPoolCountsWhatItLendsAndRefuses(t *testing.T) {
	node := open(t, tracer.NodeOptions{ValueMemory: 4096})
	x := must(node.Vertex("/x", nil))
	loan := must(x.Loan(3000))
	refused(t, errOf(x.Loan(3000)), tracer.ErrBackpressure, "")
	held := must(node.Memory(tracer.PoolValues))
	equal(t, held.Blocks == 1 && held.Bytes >= 3000, true)
	loan.Release()
	equal(t, must(node.Memory(tracer.PoolValues)), tracer.Memory{PeakBytes: held.Bytes, Granted: 1, Refused: 1})
	equal(t, must(node.Memory(tracer.PoolStructure)).Blocks > 0, true)
}
