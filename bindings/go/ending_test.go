package tracer_test

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"

	"tracer"
	"tracer/internal/counting"
)

// A waiter is a call that cannot succeed, and the handle that it is made on.
type waiter struct {
	handle io.Closer
	call   func(context.Context) error
	names  string // what its message holds at a deadline
}

// eachWaiter runs the test once for each kind of blocking call.
func eachWaiter(t *testing.T, test func(*testing.T, *tracer.Node, waiter)) {
	vertex := func(n *tracer.Node, path string) *tracer.Vertex { return must(n.Vertex(path, waits)) }
	absent := func(n *tracer.Node) {
		check(n.Connect("/absent", "unix://"+filepath.Join(os.Getenv("TRACER_RUNTIME_DIR"), "absent")))
	}
	full := func(n *tracer.Node) *tracer.Vertex {
		must(n.Subscribe(ctx, "/x", &tracer.SubOptions{Backlog: 1}))
		put(must(n.Vertex("/x", nil)), "a", "b", "c")
		return vertex(n, "/x")
	}
	// The peer is driven, and nobody drives it once it has accepted the link.
	silent := func(t *testing.T, n *tracer.Node) *tracer.Vertex {
		peer := open(t, tracer.NodeOptions{Driven: true})
		check(peer.Listen("/in", "tcp://127.0.0.1:0"))
		driving, stop := context.WithCancel(ctx)
		stopped := start(func() (err error) {
			for err == nil {
				err = peer.Poll(driving)
			}
			return err
		})
		dial(n, "/far", must(peer.LinkURL("/in")))
		stop()
		refused(t, next(t, stopped), context.Canceled, "")
		t.Cleanup(func() { n.Unmount(ctx, "/far") })
		return vertex(n, "/far/x")
	}
	for name, prepare := range map[string]func(*testing.T, *tracer.Node) waiter{
		"Receive": func(_ *testing.T, n *tracer.Node) waiter {
			s := must(n.Subscribe(ctx, "/x", nil))
			return waiter{s, func(c context.Context) error { return errOf(s.Receive(c, make([]tracer.Sample, 1))) }, "no value"}
		},
		"Borrow behind a channel": func(_ *testing.T, n *tracer.Node) waiter {
			s := must(n.Subscribe(ctx, "/x", nil))
			s.Chan(ctx)
			return waiter{s, func(c context.Context) error { return s.Borrow(c, new(tracer.Batch)) }, "no value"}
		},
		"Publish": func(_ *testing.T, n *tracer.Node) waiter {
			v := full(n)
			return waiter{v, func(c context.Context) error { return errOf(v.Publish(c, nil)) }, "not keeping up with /x"}
		},
		"Await": func(_ *testing.T, n *tracer.Node) waiter {
			v := vertex(n, "/x")
			return waiter{v, func(c context.Context) error { return errOf(v.Await(c)) }, "nothing was written to /x"}
		},
		"WaitSubscribers": func(_ *testing.T, n *tracer.Node) waiter {
			absent(n)
			v := vertex(n, "/absent/x")
			return waiter{v, func(c context.Context) error { return v.WaitSubscribers(c, 1) }, "0 of 1"}
		},
		"WaitLink": func(_ *testing.T, n *tracer.Node) waiter {
			absent(n)
			return waiter{n, func(c context.Context) error { return n.WaitLink(c, "/absent") }, "cannot reach"}
		},
		"Read": func(t *testing.T, n *tracer.Node) waiter {
			v := silent(t, n)
			return waiter{v, func(c context.Context) error { return errOf(v.Read(c)) }, "did not answer"}
		},
		"Write": func(t *testing.T, n *tracer.Node) waiter {
			v := silent(t, n)
			return waiter{v, func(c context.Context) error { return v.Write(c, nil) }, "did not answer"}
		},
	} {
		t.Run(name, func(t *testing.T) {
			node := lone(t)
			test(t, node, prepare(t, node))
		})
	}
}

func TestAContextEndsEveryWait(t *testing.T) {
	eachWaiter(t, func(t *testing.T, _ *tracer.Node, w waiter) {
		cancelled, cancel := context.WithCancel(ctx)
		result := startBlocked(t, func() error { return w.call(cancelled) })
		cancel()
		refused(t, next(t, result), context.Canceled, "")
		refused(t, w.call(cancelled), context.Canceled, "")

		// On a busy machine the deadline may pass before the call is made.
		eventually(t, "a failure that names its cause", func() bool {
			err := w.call(briefly(t))
			refused(t, err, context.DeadlineExceeded, "")
			return strings.Contains(err.Error(), w.names)
		})
	})
}

func TestClosingAHandleEndsItsWaits(t *testing.T) {
	eachWaiter(t, func(t *testing.T, _ *tracer.Node, w waiter) {
		result := startBlocked(t, func() error { return w.call(ctx) })
		check(errors.Join(w.handle.Close(), w.handle.Close()))
		refused(t, next(t, result), tracer.ErrClosed, "")
		refused(t, w.call(ctx), tracer.ErrClosed, "")
	})
}

func TestShuttingDownEndsEveryWait(t *testing.T) {
	eachWaiter(t, func(t *testing.T, node *tracer.Node, w waiter) {
		result := startBlocked(t, func() error { return w.call(ctx) })
		node.Shutdown()
		refused(t, next(t, result), tracer.ErrClosed, "")
	})
}

func TestAFlushEndsWithItsContext(t *testing.T) {
	node := lone(t)
	check(node.Connect("/absent", "unix://"+filepath.Join(os.Getenv("TRACER_RUNTIME_DIR"), "absent")))
	put(must(node.Vertex("/absent/x", nil)), "queued")
	refused(t, node.Flush(briefly(t)), context.DeadlineExceeded, "")
	check(node.Unmount(ctx, "/absent"))
	refused(t, node.Flush(ctx), tracer.ErrLinkDown, "/absent")
}

func TestAfterAShutdownQueuedSamplesAreStillReceived(t *testing.T) {
	node := lone(t)
	sub := must(node.Subscribe(ctx, "/x", nil))
	put(must(node.Vertex("/x", nil)), "a", "b")
	node.Shutdown()
	all := ""
	for sample, err := range sub.All(ctx) {
		check(err)
		all += string(sample.Data)
	}
	equal(t, all, "ab")
}

func TestCloseIsSafeDuringUse(t *testing.T) {
	for round := range 40 {
		node := lone(t)
		x := must(node.Vertex("/x", nil))
		sub := must(node.Subscribe(ctx, "/x", &tracer.SubOptions{Backlog: 1 << 16}))
		callback := must(node.SubscribeFunc(ctx, "/x", nil, func(tracer.Sample) {}))
		value := must(node.NewValue([]byte("shared")))
		var batch tracer.Batch
		var begun, ended sync.WaitGroup
		for range 1 + round%2*1000 { // a busy handle publishes another way
			put(x, "first")
		}
		for _, use := range []func() error{
			func() error { return errOf(x.Publish(ctx, []byte("x"))) },
			func() error { return errOf(x.PublishValue(ctx, value)) },
			func() error { return errOf(x.Read(ctx)) },
			func() error { return sub.Borrow(ctx, &batch) },
			func() error { return errOf(node.Vertex("/y", nil)) },
		} {
			begun.Add(1)
			ended.Add(1)
			go func() {
				defer ended.Done()
				err := use()
				for begun.Done(); err == nil; runtime.Gosched() {
					err = use()
				}
				if !errors.Is(err, tracer.ErrClosed) {
					t.Error(err)
				}
			}()
		}
		begun.Wait()
		closers := []func() error{x.Close, sub.Close, callback.Close, node.Close, node.Close}
		var results []<-chan error
		for i := range closers {
			results = append(results, start(closers[(i+round)%len(closers)]))
		}
		value.Release()
		for _, result := range results {
			check(next(t, result))
		}
		ended.Wait()
		batch.Release()
	}
}

func TestACallbackMayCloseEverything(t *testing.T) {
	server, client := pair(t)
	x := must(server.Vertex("/x", nil))
	for node, path := range map[*tracer.Node]string{client: "/far/x", lone(t): "/x"} {
		subs := make(chan *tracer.Subscription, 1)
		closed := make(chan error, 1)
		source := x
		if node != client {
			source = must(node.Vertex("/x", nil))
		}
		sub := must(node.SubscribeFunc(ctx, path, nil, func(tracer.Sample) {
			closed <- errors.Join((<-subs).Close(), source.Close(), node.Close())
		}))
		subs <- sub
		check(source.WaitSubscribers(ctx, 1))
		put(source, "last")
		check(next(t, closed))
		next(t, sub.Done())
		check(node.Close())
	}
}

func TestABusyHandleOutlivesAPublishThatIsUnderWay(t *testing.T) {
	allocator, blocks := counting.New()
	node := must(tracer.Open(&tracer.NodeOptions{Allocator: allocator}))
	defer node.Close()
	x := must(node.Vertex("/x", nil))
	for range 1000 {
		put(x, "warm")
	}
	inside, resume := make(chan error), make(chan bool)
	must(node.SubscribeFunc(ctx, "/x", nil, func(s tracer.Sample) {
		if string(s.Data) == "outer" {
			inside <- errOf(x.Publish(ctx, []byte("nested")))
			<-resume
		}
	}))
	published := start(func() error { return errOf(x.Publish(ctx, []byte("outer"))) })
	check(next(t, inside))
	before := blocks()
	x.Close()
	freed := before - blocks()
	close(resume)
	equal(t, freed, 0)
	check(next(t, published))
	refused(t, errOf(x.Publish(ctx, nil)), tracer.ErrClosed, "vertex")
	check(node.Close())
	eventually(t, "all memory returned", func() bool { return blocks() == 0 })
}

func TestClosingANodeClosesItsDescriptors(t *testing.T) {
	descriptors := func() int { return len(must(os.ReadDir("/proc/self/fd"))) }
	use := func() {
		node := must(tracer.Open(&tracer.NodeOptions{Driven: true}))
		samples := must(node.Subscribe(ctx, "/x", nil)).Chan(ctx)
		check(node.Close())
		next(t, samples)
	}
	use() // the runtime opens its own poller once
	before := descriptors()
	for range 20 {
		use()
	}
	eventually(t, "none left open", func() bool { return descriptors() <= before })
}
