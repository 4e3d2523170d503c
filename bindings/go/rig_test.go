package tracer_test

import (
	"context"
	"errors"
	"os"
	"strings"
	"testing"
	"time"

	"tracer"
	"tracer/internal/counting"
)

const (
	patience = 20 * time.Second      // a deadline against hanging
	moment   = 10 * time.Millisecond // a wait that is meant to run out
)

var (
	ctx   = context.Background()
	waits = &tracer.VertexOptions{Wait: tracer.Forever}
)

func TestMain(m *testing.M) {
	dir := must(os.MkdirTemp("", "tracer-go"))
	defer os.RemoveAll(dir)
	os.Setenv("TRACER_RUNTIME_DIR", dir)
	m.Run()
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func errOf[T any](_ T, err error) error { return err }

func equal[T comparable](t *testing.T, got, want T) {
	t.Helper()
	if got != want {
		t.Fatalf("got %v, want %v", got, want)
	}
}

// refused asserts a failure's kind, and that its message holds the words.
func refused(t *testing.T, err, kind error, words string) {
	t.Helper()
	if !errors.Is(err, kind) || !strings.Contains(err.Error(), words) {
		t.Fatalf("got %v, want %v with %q", err, kind, words)
	}
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(patience); !holds(); time.Sleep(time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("never:", what)
		}
	}
}

func next[T any](t *testing.T, values <-chan T) T {
	t.Helper()
	select {
	case value := <-values:
		return value
	case <-time.After(patience):
		t.Fatal("nothing came")
		panic("unreachable")
	}
}

func start(run func() error) <-chan error {
	result := make(chan error, 1)
	go func() { result <- run() }()
	return result
}

// startBlocked starts a call that must not return by itself.
func startBlocked(t *testing.T, run func() error) <-chan error {
	t.Helper()
	result := start(run)
	select {
	case err := <-result:
		t.Fatal("it did not wait:", err)
	case <-time.After(moment):
	}
	return result
}

func briefly(t *testing.T) context.Context {
	ctx, cancel := context.WithTimeout(ctx, moment)
	t.Cleanup(cancel)
	return ctx
}

// open makes a node that must have given all its memory back by the end of the test, which proves
// that the binding let go of every handle, value and sample.
func open(t *testing.T, options tracer.NodeOptions) *tracer.Node {
	allocator, blocks := counting.New()
	options.Allocator = allocator
	node := must(tracer.Open(&options))
	if blocks() == 0 {
		t.Fatal("the allocator is unused")
	}
	t.Cleanup(func() {
		node.Close()
		eventually(t, "all memory returned", func() bool { return blocks() == 0 })
	})
	return node
}

func lone(t *testing.T) *tracer.Node { return open(t, tracer.NodeOptions{}) }

// pair makes a server, and a client that has it mounted at /far.
func pair(t *testing.T) (server, client *tracer.Node) {
	server, client = lone(t), lone(t)
	check(server.Listen("/in", "tcp://127.0.0.1:0?allow=admin"))
	dial(client, "/far", must(server.LinkURL("/in")))
	return server, client
}

func dial(node *tracer.Node, mount, url string) {
	address, _, _ := strings.Cut(url, "?")
	check(node.Connect(mount, address))
	check(node.WaitLink(ctx, mount))
}

func put(vertex *tracer.Vertex, texts ...string) {
	for _, text := range texts {
		must(vertex.Publish(ctx, []byte(text)))
	}
}

// heard receives count samples, and joins their payloads with spaces.
func heard(sub *tracer.Subscription, count int) string {
	var texts []string
	for batch := make([]tracer.Sample, count); len(texts) < count; {
		for _, sample := range batch[:must(sub.Receive(ctx, batch[:count-len(texts)]))] {
			texts = append(texts, string(sample.Data))
		}
	}
	return strings.Join(texts, " ")
}

// text releases the value.
func text(value *tracer.Value) string {
	defer value.Release()
	return string(value.Bytes())
}
