package tracer_test

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"os"
	"strconv"
	"sync"
	"testing"

	"tracer"
)

func TestValuesCrossTheDomainAndTCPIntactAndInOrder(t *testing.T) {
	routes := map[string]func(*testing.T) (source, sink *tracer.Node, path string){
		"domain": func(t *testing.T) (*tracer.Node, *tracer.Node, string) {
			source, sink := open(t, tracer.NodeOptions{Name: "source"}), open(t, tracer.NodeOptions{Name: "sink"})
			check(errors.Join(source.Join(ctx, "crossing"), sink.Join(ctx, "crossing")))
			return source, sink, "/x"
		},
		"tcp": func(t *testing.T) (*tracer.Node, *tracer.Node, string) {
			source, sink := pair(t)
			return source, sink, "/far/x"
		},
	}
	const count = 20000
	large := bytes.Repeat([]byte("01234567"), 1<<20)
	valueAt := func(i int) []byte {
		if i == count/2 {
			return large
		}
		return binary.LittleEndian.AppendUint64(nil, uint64(i))[:min(i, 8)]
	}
	for name, route := range routes {
		t.Run(name, func(t *testing.T) {
			source, sink, path := route(t)
			x := must(source.Vertex("/x", waits))
			sub := must(sink.Subscribe(ctx, path, nil))
			check(x.WaitSubscribers(ctx, 1))
			sent := start(func() error {
				for i := range count {
					must(x.Publish(ctx, valueAt(i)))
				}
				return source.Flush(ctx)
			})
			i := 0
			for sample, err := range sub.All(ctx) {
				if err != nil || sample.Path != path || sample.Lost != 0 || !bytes.Equal(sample.Data, valueAt(i)) {
					t.Fatalf("value %d is wrong: %v", i, err)
				}
				if i++; i == count {
					break
				}
			}
			check(next(t, sent))
			equal(t, i, count)
		})
	}
}

func TestSwitchingBetweenWaysToReceiveLosesNothing(t *testing.T) {
	node := lone(t)
	sub := must(node.Subscribe(ctx, "/", nil))
	for i := range 9 {
		put(must(node.Vertex("/v"+strconv.Itoa(i), nil)), strconv.Itoa(i))
	}
	for sample := range sub.All(ctx) {
		equal(t, string(sample.Data), "0")
		break
	}
	channelled, cancel := context.WithCancel(ctx)
	samples := sub.Chan(channelled)
	equal(t, string(next(t, samples).Data), "1")
	cancel()

	batch := tracer.Batch{Max: 2}
	defer batch.Release()
	check(sub.Borrow(ctx, &batch))
	equal(t, len(batch.Samples), 2)
	equal(t, batch.Samples[1].Path+"="+string(batch.Samples[1].Data), "/v3=3")
	equal(t, heard(sub, 4), "4 5 6 7")
	_, open := <-samples
	equal(t, open, false)
}

func TestConcurrentReceiversShareTheSamples(t *testing.T) {
	node := lone(t)
	sub := must(node.Subscribe(ctx, "/x", nil))
	const count = 2000
	numbers := make(chan int)
	var receivers sync.WaitGroup
	for range 4 {
		receivers.Add(1)
		go func() {
			defer receivers.Done()
			for sample := range sub.All(ctx) {
				numbers <- must(strconv.Atoi(string(sample.Data)))
			}
		}()
	}
	x := must(node.Vertex("/x", nil))
	seen := map[int]bool{}
	for i := range count {
		put(x, strconv.Itoa(i))
	}
	for range count {
		seen[next(t, numbers)] = true
	}
	equal(t, len(seen), count)
	sub.Close()
	receivers.Wait()
}

func TestIdleSubscriptionsHoldNoThreads(t *testing.T) {
	threads := func() int { return len(must(os.ReadDir("/proc/self/task"))) }
	const count = 100
	node := lone(t)
	x := must(node.Vertex("/x", nil))
	before := threads()
	var channels []<-chan tracer.Sample
	for range count {
		channels = append(channels, must(node.Subscribe(ctx, "/x", nil)).Chan(ctx))
	}
	for range 3 {
		<-briefly(t).Done()
		put(x, "wake")
		for _, samples := range channels {
			next(t, samples)
		}
	}
	// Go never ends a thread, so this is the most there have been.
	if added := threads() - before; added >= count/2 {
		t.Fatalf("%d subscriptions took %d threads", count, added)
	}
}

func TestCurrentAndLatest(t *testing.T) {
	node := lone(t)
	x := must(node.Vertex("/x", nil))
	put(x, "stored")
	current := must(node.Subscribe(ctx, "/x", &tracer.SubOptions{Current: true}))
	latest := must(node.Subscribe(ctx, "/x", &tracer.SubOptions{Latest: true}))
	put(x, "a", "b")
	equal(t, heard(current, 3), "stored a b")
	equal(t, heard(latest, 1), "b")
}

func TestATargetStoresWhatItHears(t *testing.T) {
	node := lone(t)
	target := must(node.Vertex("/target", nil))
	sub := must(node.SubscribeInto(ctx, "/x", target))
	x := must(node.Vertex("/x", nil))
	put(x, "heard")
	check(sub.Close())
	next(t, sub.Done())
	put(x, "unheard")
	equal(t, string(must(target.Read(ctx))), "heard")
}

func TestCallbacksGetCopiesOrTheValueItself(t *testing.T) {
	node := lone(t)
	var copied tracer.Sample
	var kept *tracer.Value
	sub := must(node.SubscribeFunc(ctx, "/a", nil, func(s tracer.Sample) { copied = s }))
	must(node.SubscribeBorrowed(ctx, "/a", nil, func(b tracer.Borrowed) { kept = b.Retain() }))
	x := must(node.Vertex("/a/x", nil))
	put(x, "value")
	stored := must(x.Stored())
	defer stored.Release()
	defer kept.Release()
	equal(t, copied.Path+" "+string(copied.Data), "/a/x value")
	equal(t, copied.Type, tracer.TypeValue)
	equal(t, &copied.Data[0] != &stored.Bytes()[0], true)
	equal(t, &kept.Bytes()[0], &stored.Bytes()[0])
	refused(t, errOf(sub.Receive(ctx, make([]tracer.Sample, 1))), tracer.ErrInvalidArgument, "no callback")
}

func TestAPanicClosesItsSubscriptionAndIsReported(t *testing.T) {
	node := lone(t)
	x := must(node.Vertex("/x", nil))
	put(x, "stored")
	other := must(node.Subscribe(ctx, "/x", nil))
	for _, current := range []bool{false, true} {
		calls := 0
		sub := must(node.SubscribeFunc(ctx, "/x", &tracer.SubOptions{Current: current}, func(tracer.Sample) {
			calls++
			panic("oops")
		}))
		put(x, "a", "b")
		next(t, sub.Done())
		equal(t, calls, 1)
		equal(t, heard(other, 2), "a b")
		var panicked *tracer.PanicError
		equal(t, errors.As(sub.Close(), &panicked) && panicked.Value == "oops", true)
	}
	equal(t, errors.As(node.Close(), new(*tracer.PanicError)), true)
}

func TestOnStateHearsOfAnOutage(t *testing.T) {
	server, client := pair(t)
	states := make(chan tracer.State, 8)
	must(client.Subscribe(ctx, "/far/x", &tracer.SubOptions{OnState: func(s tracer.State) { states <- s }}))
	equal(t, next(t, states), tracer.State{})
	check(server.Close())
	refused(t, next(t, states).Err, tracer.ErrLinkDown, "")
}

func TestOnTheIOThreadWaitingIsRefused(t *testing.T) {
	server, client := pair(t)
	idle := must(client.Subscribe(ctx, "/idle", nil))
	errs := make(chan error, 2)
	must(client.SubscribeFunc(ctx, "/far/x", nil, func(tracer.Sample) {
		errs <- errOf(idle.Receive(ctx, make([]tracer.Sample, 1)))
		errs <- errOf(must(client.Vertex("/far/x", nil)).Read(ctx))
	}))
	x := must(server.Vertex("/x", nil))
	check(x.WaitSubscribers(ctx, 1))
	put(x, "go")
	refused(t, next(t, errs), tracer.ErrWouldBlock, "")
	refused(t, next(t, errs), tracer.ErrWouldBlock, "")
}
