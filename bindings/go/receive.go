package tracer

/*
#include "shim.h"

// The status is how many were taken. Finding none is not a failure.
static go_result_t go_take(tracer_sub_t* sub, uint64_t* sample_words, uint64_t* detail_words, size_t max,
                           int64_t timeout) {
  tracer_sample_t* samples = (tracer_sample_t*)sample_words;
  go_detail_t* details = (go_detail_t*)detail_words;
  size_t taken = 0;
  const tracer_status_t status = tracer_take(sub, samples, max, &taken, timeout);
  for (size_t i = 0; i < taken; ++i) details[i] = go_detail(&samples[i]);
  return go_result(status < 0 && status != TRACER_TIMEOUT ? status : (tracer_status_t)taken, NULL);
}
*/
import "C"

import (
	"cmp"
	"context"
	"errors"
	"iter"
	"runtime"
	"slices"
	"sync/atomic"
	"time"
)

const (
	defaultBatch = 256
	largestBatch = 1 << 16
	// The iterator and the channel take this many at once.
	readAhead = 64
	// While values come at least this often, a receiver waits in C, where it reads the link itself
	// and needs no hand-off from the I/O thread. Otherwise it parks in the runtime's poller.
	busyGap = 750 * time.Microsecond
)

// How many receivers wait in C, each on a thread of its own.
var waitingInC atomic.Int32

// A receiver is the part of a subscription that takes from its queue.
type receiver struct {
	turn   chan struct{} // a lock whose wait a context can end; it guards the rest
	poller *poller
	ahead  taken // taken from C but not yet given out, so every receive starts here
	busy   bool
	latest bool
	parts  bool
}

// Receive waits for a sample, then copies as many as are queued and fit into batch, and gives
// their number. It reuses the storage of each element's Data, as append does, so a steady stream
// allocates nothing; set Data to nil to keep it.
func (s *Subscription) Receive(ctx context.Context, batch []Sample) (int, error) {
	return s.receive(ctx, batch, true)
}

// TryReceive is [Subscription.Receive] that gives 0 in place of waiting.
func (s *Subscription) TryReceive(batch []Sample) (int, error) {
	return s.receive(context.Background(), batch, false)
}

func (s *Subscription) receive(ctx context.Context, batch []Sample, wait bool) (int, error) {
	if s.parts {
		return 0, onlyLends()
	}
	if len(batch) == 0 {
		return 0, refuse(ErrInvalidArgument, "the batch has no room for a sample")
	}
	if ok, err := s.takeTurn(ctx, wait); !ok {
		return 0, err
	}
	defer s.endTurn()
	if s.ahead.count == 0 {
		if err := s.fill(ctx, &s.ahead, len(batch), wait); err != nil {
			return 0, err
		}
	}
	n := 0
	for ; n < len(batch) && s.ahead.count != 0; n++ {
		s.ahead.copyNext(&batch[n])
		s.ahead.skip(1)
	}
	return n, nil
}

// Borrow releases the batch, waits for a sample, and puts as many as are queued in batch.Samples
// without copying them. They outlive the subscription and its node. Release the batch.
func (s *Subscription) Borrow(ctx context.Context, batch *Batch) error {
	batch.Release()
	if err := checkSizes(batch.Max); err != nil {
		return err
	}
	if ok, err := s.takeTurn(ctx, true); !ok {
		return err
	}
	defer s.endTurn()
	size, t := min(cmp.Or(batch.Max, defaultBatch), largestBatch), &batch.taken
	if s.ahead.count != 0 {
		s.ahead.moveTo(t, size)
	} else if err := s.fill(ctx, t, size, true); err != nil {
		return err
	}
	batch.Samples = slices.Grow(batch.Samples, t.count)[:t.count]
	for i := range batch.Samples {
		b, raw := &batch.Samples[i], &t.samples[i]
		t.describe(i, &b.Sample)
		b.Data, b.value, b.node = payloadOf(raw), raw.value, s.node
	}
	return nil
}

// All yields a copy of each sample. It ends when the subscription or its node is closed, and after
// yielding any other error, such as the context's. Leaving the loop early loses nothing.
func (s *Subscription) All(ctx context.Context) iter.Seq2[Sample, error] {
	return func(yield func(Sample, error) bool) {
		for {
			var sample Sample
			err := s.offerNext(ctx, &sample, func() bool { return true })
			if errors.Is(err, ErrClosed) || !yield(sample, err) || err != nil {
				return
			}
		}
	}
}

// Chan gives a copy of each sample on an unbuffered channel, which is closed when the context
// ends or the subscription or its node is closed. A sample that was not read from it stays queued.
// Any other failure closes the subscription too, and is its [Subscription.Err].
func (s *Subscription) Chan(ctx context.Context) <-chan Sample {
	samples := make(chan Sample)
	go func() {
		defer close(samples)
		var sample Sample
		send := func() bool {
			select {
			case samples <- sample:
				return true
			case <-ctx.Done():
			case <-s.life.Done():
			}
			return false
		}
		var err error
		for err == nil {
			sample = Sample{}
			err = s.offerNext(ctx, &sample, send)
		}
		if !errors.Is(err, ErrClosed) && !errors.Is(err, ErrTimeout) && ctx.Err() == nil {
			s.abort(err)
		}
	}()
	return samples
}

// offerNext copies the next sample, which leaves the queue only if it is accepted.
func (s *Subscription) offerNext(ctx context.Context, sample *Sample, accept func() bool) error {
	if s.parts {
		return onlyLends()
	}
	if ok, err := s.takeTurn(ctx, true); !ok {
		return err
	}
	defer s.endTurn()
	if s.ahead.count == 0 {
		size := readAhead
		if s.latest {
			size = 1 // the rest would go stale
		}
		if err := s.fill(ctx, &s.ahead, size, true); err != nil {
			return err
		}
	}
	if s.ahead.copyNext(sample); accept() {
		s.ahead.skip(1)
	}
	return nil
}

// takeTurn enters the gate and takes the lock. If it is true, endTurn must follow.
func (s *Subscription) takeTurn(ctx context.Context, wait bool) (bool, error) {
	if ctx.Err() != nil || !s.enter() {
		return false, s.interrupted(ctx)
	}
	select {
	case s.turn <- struct{}{}:
		return true, nil
	default:
	}
	if !wait {
		s.leave()
		return false, nil
	}
	select {
	case s.turn <- struct{}{}:
		return true, nil
	case <-ctx.Done():
	case <-s.life.Done():
	}
	s.leave()
	return false, s.interrupted(ctx)
}

func (s *Subscription) endTurn() {
	<-s.turn
	s.leave()
}

func (s *Subscription) interrupted(ctx context.Context) error {
	if s.isClosed() {
		return s.closedError()
	}
	return ended(ctx, refuse(ErrTimeout, "no value came in time"))
}

// fill takes up to size samples into t, which is empty; at least one, if it may wait.
func (s *Subscription) fill(ctx context.Context, t *taken, size int, wait bool) error {
	size = min(size, largestBatch)
	t.reserve(size)
	var timeout time.Duration
	busy := wait && s.busy
	if busy && waitingInC.Add(1) <= int32(runtime.NumCPU()+1)/2 {
		timeout = busyGap
	}
	over, err := s.take(t, size, timeout)
	if busy {
		waitingInC.Add(-1)
	}
	if over || !wait {
		return err
	}
	return s.park(ctx, t, size)
}

func (s *Subscription) park(ctx context.Context, t *taken, size int) (err error) {
	// The least wait is enough for the library to say if this is the thread that serves the links.
	if s.node.poller != nil || inCallback() {
		if over, err := s.take(t, size, 1); over {
			return err
		}
	}
	start := time.Now()
	if !s.poller.until(ctx, func() (over bool) {
		over, err = s.take(t, size, 0)
		return over
	}) {
		return s.interrupted(ctx)
	}
	s.busy = time.Since(start) < busyGap
	return err
}

// take reports whether the wait is over, with samples or with a failure.
func (s *Subscription) take(t *taken, size int, timeout time.Duration) (over bool, err error) {
	result := C.go_take(s.ptr, &t.words[0], &t.words[len(t.samples)*wordsPerSample], C.size_t(size), C.int64_t(timeout))
	t.count = int(max(result.status, 0))
	return result.status != 0, failure(result)
}
