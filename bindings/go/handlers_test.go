package tracer_test

import (
	"encoding/binary"
	"errors"
	"io"
	"net"
	"net/url"
	"strings"
	"testing"
	"time"

	"tracer"
)

// No Tracer node writes a field or asks for a child, so these tests speak the protocol themselves.
const (
	typePath  tracer.Type = 0x06
	typeSpec  tracer.Type = 0x0E
	typeFwd   tracer.Type = 0x0F
	typeField tracer.Type = 0x10
)

type plainPeer struct{ net.Conn }

func plainPeerOf(t *testing.T, server *tracer.Node) plainPeer {
	check(server.Listen("/in", "tcp://127.0.0.1:0?allow=admin"))
	conn := must(net.Dial("tcp", must(url.Parse(must(server.LinkURL("/in")))).Host))
	t.Cleanup(func() { conn.Close() })
	check(conn.SetDeadline(time.Now().Add(patience)))
	return plainPeer{conn}
}

func putNames(w *tracer.Writer, names ...string) {
	for _, name := range names {
		w.Put(tracer.TypeName, []byte(name))
	}
}

// write writes to a field of /x, and returns the node's answer.
func (p plainPeer) write(field, argument func(*tracer.Writer)) tracer.Status {
	var w tracer.Writer
	w.Nest(typeFwd, func() {
		w.Put(tracer.TypeValue, []byte{1}) // WRITE
		w.Put(typePath, []byte("\x01x"))
		w.Nest(typeField, func() { field(&w) })
		w.Put(typePath, []byte("\x02me"))
		argument(&w)
	})
	frame := must(w.Bytes())
	must(p.Write(append(binary.LittleEndian.AppendUint32(nil, uint32(len(frame))), frame...)))

	var size uint32
	check(binary.Read(p, binary.LittleEndian, &size))
	reply := make([]byte, size)
	must(io.ReadFull(p, reply))
	// REPLY, dst, src, whether it failed, and then STATUS{ERROR{code}}.
	if must(tracer.ParseTLVs(reply[4:]))[3].Body[0] == 0 {
		return 0
	}
	return -tracer.Status(binary.LittleEndian.Uint16(reply[size-2:]))
}

func (p plainPeer) writeField(name, value string) tracer.Status {
	return p.write(func(w *tracer.Writer) { putNames(w, strings.Split("settings.app."+name, ".")...) },
		func(w *tracer.Writer) { w.Put(tracer.TypeValue, []byte(value)) })
}

func (p plainPeer) create(name, kind string) tracer.Status {
	return p.write(func(w *tracer.Writer) {
		putNames(w, "children")
		w.Put(tracer.TypeValue, []byte{1}) // []
	}, func(w *tracer.Writer) { w.Nest(typeSpec, func() { putNames(w, "type", kind, "name", name) }) })
}

func TestOnFieldWriteHearsOnlyWhatPeersHaveWritten(t *testing.T) {
	server := lone(t)
	peer := plainPeerOf(t, server)
	x := must(server.Vertex("/x", nil))
	check(x.DeclareField("pid.kp", tracer.FieldReadWrite, nil))
	check(x.DeclareField("secret", tracer.FieldWriteOnly, nil))
	check(x.DeclareField("serial", tracer.FieldReadOnly, nil))
	names, values := make(chan string, 8), make(chan *tracer.Value, 8)
	check(x.SetHandlers(&tracer.Handlers{OnFieldWrite: func(caller, name string, value *tracer.Value) {
		if string(value.Bytes()) == "panic" {
			panic("oops")
		}
		names <- caller + " " + name
		values <- value.Retain()
	}}))

	equal(t, peer.writeField("pid.kp", "3"), 0)
	equal(t, next(t, names)+"="+text(next(t, values)), "p0 pid.kp=3")
	equal(t, text(must(x.Field("pid.kp"))), "3")
	equal(t, peer.writeField("secret", "key"), 0)
	equal(t, next(t, names)+"="+text(next(t, values)), "p0 secret=key")

	equal(t, peer.writeField("serial", "1") < 0, true)
	equal(t, peer.writeField("unknown", "1"), tracer.ErrNoSuchField)
	own := must(server.NewValue([]byte("4")))
	defer own.Release()
	check(x.SetField("pid.kp", own))
	equal(t, len(names), 0)

	// The write has already happened, so a panic cannot refuse it.
	check(server.Err())
	equal(t, peer.writeField("pid.kp", "panic"), 0)
	equal(t, errors.As(server.Err(), new(*tracer.PanicError)), true)
}

func TestOnCreateOpensTheChildOrRefuses(t *testing.T) {
	server := lone(t)
	peer := plainPeerOf(t, server)
	callers := make(chan string, 8)
	check(must(server.Vertex("/x", nil)).SetHandlers(&tracer.Handlers{
		OnCreate: func(caller, name string, spec *tracer.Value) error {
			callers <- caller
			switch string(must(tracer.ParseTLVs(spec.Bytes()))[1].Body) {
			case "motor":
				return errOf(server.Vertex("/x/"+name, nil))
			case "panic":
				panic("oops")
			}
			return tracer.ErrNoSuchField
		},
	}))

	equal(t, peer.create("left", "motor"), 0)
	equal(t, next(t, callers), "p0")
	equal(t, peer.create("plain", "stored_value"), 0)
	equal(t, len(callers), 0)
	equal(t, peer.create("odd", "teapot"), tracer.ErrNoSuchField)
	check(server.Err())
	equal(t, peer.create("bad", "panic"), tracer.ErrDenied)
	equal(t, errors.As(server.Err(), new(*tracer.PanicError)), true)
	equal(t, strings.Join(must(server.List(ctx, "/x")), " "), "left plain")
}
