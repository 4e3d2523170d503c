package tracer_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"tracer"
)

func TestHandlersAnswerPeers(t *testing.T) {
	server, client := pair(t)
	released := make(chan bool, 1)
	requests := make(chan *tracer.Value, 1)
	x := must(server.Vertex("/x", nil))
	check(x.SetHandlers(&tracer.Handlers{
		Admit: func(_ string, value *tracer.Value) error {
			switch string(value.Bytes()) {
			case "mismatch":
				return fmt.Errorf("wrapped: %w", tracer.ErrTypeMismatch)
			case "plain":
				return errors.New("no status")
			case "panic":
				panic("oops")
			}
			return nil
		},
		OnWrite: func(_ string, value *tracer.Value) error {
			requests <- value.Retain()
			return nil
		},
		OnRead:  func(caller string) (*tracer.Value, error) { return server.NewValue([]byte("for " + caller)) },
		Release: func() { released <- true },
	}))
	far := must(client.Vertex("/far/x", nil))
	check(far.Write(ctx, []byte("request")))
	equal(t, text(next(t, requests)), "request")
	equal(t, strings.HasSuffix(string(must(far.Read(ctx))), "p0"), true)
	equal(t, string(must(x.Read(ctx))), "for ")
	refused(t, far.Write(ctx, []byte("mismatch")), tracer.ErrTypeMismatch, "")
	refused(t, far.Write(ctx, []byte("plain")), tracer.ErrDenied, "")
	check(server.Err())
	refused(t, far.Write(ctx, []byte("panic")), tracer.ErrDenied, "")
	equal(t, errors.As(server.Err(), new(*tracer.PanicError)), true)

	check(x.SetHandlers(nil))
	next(t, released)
	check(far.Write(ctx, []byte("plain")))
}

func TestAHistoryKeepsTheLastValues(t *testing.T) {
	x := must(lone(t).Vertex("/x", &tracer.VertexOptions{Retention: tracer.RetainN, Depth: 3}))
	before := must(x.Sequence())
	put(x, "a", "b", "c", "d")
	equal(t, must(x.Sequence())-before, 4)
	equal(t, must(x.HistoryLost()), 0)
	values := make([]*tracer.Value, 2)
	equal(t, must(x.History(values)), 2)
	equal(t, text(values[0])+text(values[1]), "cd")
	equal(t, must(x.TakeHistory(values)), 2)
	equal(t, text(values[0])+text(values[1]), "bc")
	equal(t, must(x.History(nil)), 0)
}

func TestAssignedValuesWaitForPropagate(t *testing.T) {
	node := lone(t)
	root, a := must(node.Vertex("/r", nil)), must(node.Vertex("/r/a", nil))
	hidden := must(node.Vertex("/r/b", &tracer.VertexOptions{Delivery: tracer.DeliverExplicit}))
	sub := must(node.Subscribe(ctx, "/r", nil))
	batch := make([]tracer.Sample, 4)
	check(errors.Join(a.Assign([]byte("1")), hidden.Assign([]byte("2"))))
	equal(t, must(sub.TryReceive(batch)), 0)
	must(root.Propagate())
	equal(t, must(sub.TryReceive(batch)), 1)
	equal(t, batch[0].Path, "/r/a")

	check(a.Assign([]byte("3")))
	must(root.PropagateFolded())
	equal(t, must(sub.TryReceive(batch)), 1)
	equal(t, batch[0].Type, tracer.TypePoint)
}

func TestFields(t *testing.T) {
	node := lone(t)
	x := must(node.Vertex("/x", nil))
	refused(t, errOf(x.Field("gain")), tracer.ErrNoSuchField, "")
	check(x.DeclareField("gain", tracer.FieldReadOnly, nil))
	refused(t, errOf(x.Field("gain")), tracer.ErrNotFound, "")
	value := must(node.NewValue([]byte("7")))
	defer value.Release()
	check(x.SetField("gain", value))
	equal(t, text(must(x.Field("gain"))), "7")
}

func TestAnAccessListDecidesForPeers(t *testing.T) {
	server, client := pair(t)
	x, far := must(server.Vertex("/x", nil)), must(client.Vertex("/far/x", nil))
	refused(t, errOf(x.ACL()), tracer.ErrNotFound, "")
	grant := tracer.ACLEntry{Subject: tracer.Everyone, Rights: tracer.RightWrite}
	for expires, live := range map[time.Time]bool{
		{}: true, time.Now().Add(time.Hour): true, time.Now().AddDate(1000, 0, 0): true,
		time.Unix(0, 0): false, time.Unix(-5, 0): false, time.Now().Add(-time.Hour): false,
	} {
		denial := grant
		denial.Deny, denial.Expires = true, expires
		check(x.SetACL(denial, grant))
		equal(t, errors.Is(far.Write(ctx, nil), tracer.ErrDenied), live)
	}
	list := must(x.ACL())
	defer list.Release()
	equal(t, len(must(tracer.ParseTLVs(list.Bytes()))), 2)

	check(server.SetIdentity(make([]byte, 32)))
	refused(t, server.SetIdentity(make([]byte, 31)), tracer.ErrInvalidArgument, "32")
}

func TestListingAndRetiring(t *testing.T) {
	node := lone(t)
	long := must(node.Vertex("/r/long", nil))
	must(node.Vertex("/r/z", nil))
	equal(t, fmt.Sprint(must(node.List(ctx, "/r"))), "[z long]")
	check(node.Retire("/r/long"))
	equal(t, fmt.Sprint(must(node.List(ctx, "/r"))), "[z]")
	refused(t, errOf(long.Publish(ctx, nil)), tracer.ErrNotFound, "retired")
}
