package tracer_test

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"

	"tracer"
)

func TestEachFailureCarriesItsOwnCause(t *testing.T) {
	node := lone(t)
	var callers sync.WaitGroup
	for i := range 8 {
		callers.Add(1)
		go func() {
			defer callers.Done()
			path := fmt.Sprintf("/bad*%d", i)
			for range 200 {
				var failure *tracer.Error
				_, err := node.Vertex(path, nil)
				if !errors.As(err, &failure) || failure.Status != tracer.ErrInvalidPath || !strings.Contains(failure.Message, path) {
					t.Error(path, err)
					return
				}
			}
		}()
	}
	callers.Wait()
	equal(t, tracer.ErrNotFound.Error(), "path::not_found")
	equal(t, strings.Count(tracer.Version(), "."), 2)
}

func TestWhatCWouldMisreadIsRefused(t *testing.T) {
	node := lone(t)
	x := must(node.Vertex("/x", nil))
	for _, err := range []error{
		errOf(tracer.Open(&tracer.NodeOptions{Name: "a\x00b"})),
		errOf(node.Vertex("/a\x00/b", nil)),
		errOf(node.Subscribe(ctx, "/a\x00/b", nil)),
		node.Join(ctx, "\x00other"),
		node.Retire("/x\x00/below"),
		x.SetACL(tracer.ACLEntry{Subject: "admin\x00istrator"}),
	} {
		refused(t, err, tracer.ErrInvalidArgument, "NUL")
	}
	for _, err := range []error{
		errOf(tracer.Open(&tracer.NodeOptions{Backlog: -1})),
		errOf(node.Subscribe(ctx, "/x", &tracer.SubOptions{Backlog: -1})),
		errOf(x.Loan(-1)),
		x.WaitSubscribers(ctx, -1),
	} {
		refused(t, err, tracer.ErrInvalidArgument, "negative")
	}
	refused(t, errOf(tracer.Open(&tracer.NodeOptions{Name: "a/b"})), tracer.ErrInvalidArgument, "bad node name")
}

func TestALinkShowsItsStateAndIsLogged(t *testing.T) {
	messages := make(chan string, 64)
	server := lone(t)
	client := open(t, tracer.NodeOptions{Log: func(_ tracer.LogLevel, message string) { messages <- message }})
	check(server.Listen("/in", "tcp://127.0.0.1:0"))
	url := must(server.LinkURL("/in"))
	dial(client, "/far", url)
	equal(t, must(server.LinkState("/in")), tracer.LinkListening)
	equal(t, must(client.LinkState("/far")), tracer.LinkUp)
	equal(t, strings.Contains(next(t, messages), url), true)
	check(client.Unmount(ctx, "/far"))
	refused(t, errOf(client.LinkState("/far")), tracer.ErrNotFound, "/far")
}

func TestRemoteCalls(t *testing.T) {
	server, client := pair(t)
	near, far := must(server.Vertex("/x", nil)), must(client.Vertex("/far/x", nil))
	check(far.Write(ctx, []byte("a")))
	equal(t, string(must(far.Read(ctx))), "a")

	awaited := far.AwaitAsync(tracer.Forever)
	check(next(t, far.WriteAsync([]byte("b"), tracer.Forever)).Err)
	equal(t, string(next(t, awaited).Data), "b")
	equal(t, string(next(t, far.ReadAsync(tracer.Forever)).Data), "b")

	refused(t, next(t, far.AwaitAsync(moment)).Err, tracer.ErrTimeout, "nothing was written to /far/x")
	refused(t, next(t, near.ReadAsync(moment)).Err, tracer.ErrInvalidArgument, "not under a mount")
	unanswered := far.AwaitAsync(tracer.Forever)
	check(client.Close())
	refused(t, next(t, unanswered).Err, tracer.ErrClosed, "")
}

func TestWiringSendsOneNodesValuesToAnother(t *testing.T) {
	producer, client := pair(t)
	consumer := lone(t)
	sub := must(consumer.Subscribe(ctx, "/y", nil))
	check(consumer.Listen("/in", "tcp://127.0.0.1:0"))
	dial(producer, "/out", must(consumer.LinkURL("/in")))
	x := must(producer.Vertex("/x", nil))
	check(must(client.Vertex("/far/x", nil)).Wire(ctx, "/out/y"))
	put(x, "wired")
	equal(t, heard(sub, 1), "wired")
}

func TestADrivenNodeWorksOnlyInsidePoll(t *testing.T) {
	server := lone(t)
	check(server.Listen("/in", "tcp://127.0.0.1:0"))
	put(must(server.Vertex("/x", nil)), "stored")
	refused(t, server.Poll(ctx), tracer.ErrInvalidArgument, "DRIVEN")

	client := open(t, tracer.NodeOptions{Driven: true})
	check(client.Connect("/far", must(server.LinkURL("/in"))))
	threads := make(chan int, 2)
	ended := start(func() (err error) {
		err = client.Poll(ctx)
		threads <- syscall.Gettid()
		must(client.SubscribeFunc(ctx, "/far/x", &tracer.SubOptions{Current: true}, func(tracer.Sample) {
			threads <- syscall.Gettid()
		}))
		for err == nil {
			err = client.Poll(ctx)
		}
		return err
	})
	equal(t, next(t, threads), next(t, threads))
	check(client.Close())
	refused(t, next(t, ended), tracer.ErrClosed, "")
}

// get asks by hand, since net/http would double the time that these tests take to build.
func get(url, target string) string {
	port := must(strconv.Atoi(strings.TrimSuffix(url[strings.LastIndex(url, ":")+1:], "/")))
	fd := must(syscall.Socket(syscall.AF_INET, syscall.SOCK_STREAM, 0))
	socket := os.NewFile(uintptr(fd), url)
	defer socket.Close()
	check(syscall.Connect(fd, &syscall.SockaddrInet4{Port: port, Addr: [4]byte{127, 0, 0, 1}}))
	must(fmt.Fprintf(socket, "GET %s HTTP/1.1\r\nHost: 127.0.0.1:%d\r\nConnection: close\r\n\r\n", target, port))
	return string(must(io.ReadAll(socket)))
}

func TestAListenerAnswersHTTP(t *testing.T) {
	node := lone(t)
	check(node.Listen("/web", "ws://127.0.0.1:0"))
	check(node.HandleHTTP("/web", func(r tracer.HTTPRequest) (answer tracer.HTTPResponse) {
		switch r.Path {
		case "/panic":
			panic("oops")
		case "/echo":
			answer = tracer.HTTPResponse{Code: 200, ContentType: "text/plain", Body: []byte(r.Method + " " + r.Query)}
		}
		return answer
	}))
	url := must(node.LinkURL("/web"))
	equal(t, strings.HasSuffix(get(url, "/echo?a=1"), "\r\n\r\nGET a=1"), true)
	equal(t, strings.Fields(get(url, "/other"))[1], "404")
	check(node.Err())
	equal(t, strings.Fields(get(url, "/panic"))[1], "500")
	equal(t, errors.As(node.Err(), new(*tracer.PanicError)), true)
}

func TestAPeerIsListedAndInspected(t *testing.T) {
	server, client := pair(t)
	put(must(server.Vertex("/a/x", nil)), "value")
	equal(t, fmt.Sprint(must(client.List(ctx, "/far/a"))), "[x]")
	records := must(client.Inspect(ctx, "/far/a/x", tracer.KindVertex|tracer.InspectValues))
	equal(t, len(records), 2)
	equal(t, records[0].Kind == tracer.KindNode && records[0].Err == nil && records[0].Rights == "admin", true)
	equal(t, fmt.Sprintf("%s %s %s", records[1].Node, records[1].Path, records[1].Value), "/far /a/x value")

	link := must(client.Inspect(ctx, "/", tracer.KindLink))[1]
	equal(t, link.Transport == "tcp" && link.State == tracer.LinkUp && link.BytesReceived > 0, true)
}
