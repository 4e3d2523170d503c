// Command pub publishes each argument after the first at the path that the first names, once
// somebody on this machine subscribes to it.
//
//	go run ./examples/pub /sensor/temp 21.5 21.6
package main

import (
	"context"
	"errors"
	"log"
	"os"
	"os/signal"

	"tracer"
)

func main() {
	if len(os.Args) < 3 {
		log.Fatal("usage: pub PATH MESSAGE...")
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	if err := publish(ctx, os.Args[1], os.Args[2:]); err != nil {
		log.Fatal(err)
	}
}

func publish(ctx context.Context, path string, messages []string) (err error) {
	node, err := tracer.Open(nil)
	if err != nil {
		return err
	}
	// Closing delivers what is still queued, and says if it could not.
	defer func() { err = errors.Join(err, node.Close()) }()
	if err := node.Join(ctx, ""); err != nil {
		return err
	}
	vertex, err := node.Vertex(path, &tracer.VertexOptions{Wait: tracer.Forever})
	if err != nil {
		return err
	}
	if err := vertex.WaitSubscribers(ctx, 1); err != nil {
		return err
	}
	for _, message := range messages {
		if _, err := vertex.Publish(ctx, []byte(message)); err != nil {
			return err
		}
	}
	return nil
}
