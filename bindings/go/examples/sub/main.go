// Command sub prints what this machine's programs publish at or below a path.
//
//	go run ./examples/sub /sensor
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/signal"

	"tracer"
)

func main() {
	count := flag.Int("C", 0, "exit after this many values")
	if flag.Parse(); flag.NArg() != 1 {
		log.Fatal("usage: sub [-C COUNT] PATH")
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	if err := show(ctx, flag.Arg(0), *count); err != nil && !errors.Is(err, context.Canceled) {
		log.Fatal(err)
	}
}

func show(ctx context.Context, path string, count int) error {
	node, err := tracer.Open(nil)
	if err != nil {
		return err
	}
	defer node.Close()
	if err := node.Join(ctx, ""); err != nil {
		return err
	}
	sub, err := node.Subscribe(ctx, path, nil)
	if err != nil {
		return err
	}
	for sample, err := range sub.All(ctx) {
		if err != nil {
			return err
		}
		if sample.Lost != 0 {
			log.Printf("missed %d values", sample.Lost)
		}
		fmt.Printf("%s %s\n", sample.Path, sample.Data)
		if count--; count == 0 {
			break
		}
	}
	return nil
}
