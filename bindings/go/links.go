package tracer

/*
#include "shim.h"

GO_WAIT(go_join, (tracer_node_t* node, char* domain), tracer_join(node, *domain ? domain : NULL))
GO_CALL(go_listen, (tracer_node_t* node, char* mount, char* url), tracer_listen(node, mount, url))
GO_CALL(go_connect, (tracer_node_t* node, char* mount, char* url), tracer_connect(node, mount, url))
GO_WAIT(go_wait_link, (tracer_node_t* node, char* mount), tracer_wait_link(node, mount, TRACER_FOREVER))
GO_CALL(go_link_url, (tracer_node_t* node, char* mount, char* url),
        tracer_link_url(node, mount, url, TRACER_URL_MAX))
GO_CALL(go_link_state, (tracer_node_t* node, char* mount), tracer_link_state(node, mount))
GO_WAIT(go_unmount, (tracer_node_t* node, char* mount), tracer_unmount(node, mount))
GO_WAIT(go_flush, (tracer_node_t* node), tracer_flush(node, TRACER_FOREVER))
GO_CALL(go_serve_http, (tracer_node_t* node, char* mount, uintptr_t ctx),
        tracer_serve_http(node, mount, go_on_http, (void*)ctx))
GO_CALL(go_http_respond, (tracer_http_response_t* response, int code, char* type, char* body, size_t len),
        tracer_http_respond(response, code, type, body, len))
*/
import "C"

import "context"

// Join makes the node a member of this user's domain on this machine; "" is $TRACER_DOMAIN, or
// "default". On return the members' subscriptions are in force here. A stopped member delays it by
// at most 250 ms. If the context ends first, joining finishes in the background.
func (n *Node) Join(ctx context.Context, domain string) error {
	_, err := n.wait(ctx, func(cancel *C.tracer_cancel_t) C.go_result_t {
		return C.go_join(cancel, n.ptr, cText(domain))
	}, domain)
	return err
}

// Listen serves the node at a URL such as "tcp://:7470". Clients appear at mount/p0, mount/p1 and
// so on. Port 0 picks a free port, which [Node.LinkURL] then gives.
func (n *Node) Listen(mount, url string) error {
	return n.do(func() C.go_result_t { return C.go_listen(n.ptr, cText(mount), cText(url)) }, mount, url)
}

// Connect mounts the node at url, so that mount/a/b is its /a/b. It fails at once on a bad URL, and
// otherwise dials, and redials, in the background.
func (n *Node) Connect(mount, url string) error {
	return n.do(func() C.go_result_t { return C.go_connect(n.ptr, cText(mount), cText(url)) }, mount, url)
}

// WaitLink waits until the link at mount is up. At a deadline it fails with [ErrLinkDown], naming
// the address and the last cause.
func (n *Node) WaitLink(ctx context.Context, mount string) error {
	_, err := n.wait(ctx, func(cancel *C.tracer_cancel_t) C.go_result_t {
		return C.go_wait_link(cancel, n.ptr, cText(mount))
	}, mount)
	return err
}

// LinkURL gives the URL of the link at mount, with the port that a listener was given.
func (n *Node) LinkURL(mount string) (string, error) {
	var url [C.TRACER_URL_MAX]C.char
	err := n.do(func() C.go_result_t { return C.go_link_url(n.ptr, cText(mount), &url[0]) }, mount)
	return C.GoString(&url[0]), err
}

// A LinkState is how far a link has got.
type LinkState int

// The states.
const (
	LinkDialling     LinkState = C.TRACER_LINK_DIALLING
	LinkReconnecting LinkState = C.TRACER_LINK_RECONNECTING
	LinkUp           LinkState = C.TRACER_LINK_UP
	LinkListening    LinkState = C.TRACER_LINK_LISTENING
)

// LinkState gives the state of the link at mount.
func (n *Node) LinkState(mount string) (LinkState, error) {
	result, err := n.call(func() C.go_result_t { return C.go_link_state(n.ptr, cText(mount)) }, mount)
	return LinkState(max(result.status, 0)), err
}

// Unmount closes the link or listener at mount. What is still queued for it is dropped, and
// reported by the next flush. If the context ends first, it finishes in the background.
func (n *Node) Unmount(ctx context.Context, mount string) error {
	_, err := n.wait(ctx, func(cancel *C.tracer_cancel_t) C.go_result_t {
		return C.go_unmount(cancel, n.ptr, cText(mount))
	}, mount)
	return err
}

// Flush waits until every peer has received all that was accepted for it before the call. It also
// reports, once, a remote write that was refused and a link that broke with values on their way.
func (n *Node) Flush(ctx context.Context) error {
	_, err := n.wait(ctx, func(cancel *C.tracer_cancel_t) C.go_result_t { return C.go_flush(cancel, n.ptr) })
	return err
}

// An HTTPRequest is a plain HTTP request to a WebSocket listener.
type HTTPRequest struct {
	Method string // "GET" or "HEAD"
	Path   string // decoded
	Query  string
}

// An HTTPResponse answers an [HTTPRequest]. The zero value is a 404.
type HTTPResponse struct {
	Code        int
	ContentType string
	Body        []byte
}

// HandleHTTP has the ws:// or wss:// listener at mount answer plain HTTP through a callback on the
// I/O thread. It is set once.
func (n *Node) HandleHTTP(mount string, answer func(HTTPRequest) HTTPResponse) error {
	return n.do(func() C.go_result_t {
		return C.go_serve_http(n.ptr, cText(mount), n.keep(&httpHandler{n, answer}))
	}, mount)
}

type httpHandler struct {
	node   *Node
	answer func(HTTPRequest) HTTPResponse
}

func (h *httpHandler) serve(request *C.tracer_http_request_t, response *C.tracer_http_response_t) {
	r := HTTPResponse{Code: 500, ContentType: "text/plain"}
	contain(h.node.report, func() {
		r = h.answer(HTTPRequest{C.GoString(request.method), C.GoString(request.path), C.GoString(request.query)})
	})
	if r.Code == 0 {
		return
	}
	err := checkTexts(r.ContentType)
	if err == nil {
		err = failure(C.go_http_respond(response, C.int(r.Code), cText(r.ContentType), cBytes(r.Body), cLen(r.Body)))
	}
	if err != nil {
		h.node.report(err)
	}
}
