// Package tracer is brokerless, zero-copy publish/subscribe: the Go binding of libtracer.so, which
// it finds with pkg-config.
//
// A [Node] holds a tree of paths. Publish through a [Vertex], and receive through a
// [Subscription]. [Node.Join] connects the programs of one machine; [Node.Listen] and
// [Node.Connect] cross a network.
//
// Nodes, vertices, subscriptions and values may be used from any goroutine, and closed twice,
// during use, and from their own callbacks. Closing a node closes its vertices and subscriptions.
//
// Calls copy their bytes unless they say otherwise. Those that do not, with [Loan], [Value] and
// [Batch], expose the library's memory, which must not be touched after Release.
//
// A callback runs inside a local publish, or on the node's I/O thread, and so perhaps on several
// goroutines at once. A panic in one is recovered and reported as a [PanicError].
package tracer
