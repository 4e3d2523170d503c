package tracer_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"time"

	"tracer"
)

func Example() {
	ctx := context.Background()
	node, err := tracer.Open(nil)
	if err != nil {
		log.Fatal(err)
	}
	defer node.Close()
	if err := node.Join(ctx, ""); err != nil {
		log.Fatal(err)
	}
	sub, err := node.Subscribe(ctx, "/sensor", nil)
	if err != nil {
		log.Fatal(err)
	}
	temp, err := node.Vertex("/sensor/temp", nil)
	if err != nil {
		log.Fatal(err)
	}
	if _, err := temp.Publish(ctx, []byte("21.5")); err != nil {
		log.Fatal(err)
	}
	sample := <-sub.Chan(ctx)
	fmt.Println(sample.Path, string(sample.Data))
	// Output: /sensor/temp 21.5
}

// Nothing is copied between the loan and the subscriber. The function must, here and in the other
// examples, panics on an error.
func ExampleVertex_Loan() {
	node := must(tracer.Open(nil))
	defer node.Close()
	sub := must(node.Subscribe(ctx, "/camera", nil))
	camera := must(node.Vertex("/camera", nil))

	loan := must(camera.Loan(1 << 20))
	defer loan.Release()
	size := copy(loan.Bytes(), "a frame")
	must(loan.Publish(ctx, size))

	var batch tracer.Batch
	defer batch.Release()
	check(sub.Borrow(ctx, &batch))
	fmt.Printf("%s\n", batch.Samples[0].Data)
	// Output: a frame
}

func ExampleSubscription_Receive() {
	node := must(tracer.Open(nil))
	defer node.Close()
	sub := must(node.Subscribe(ctx, "/imu", nil))
	imu := must(node.Vertex("/imu", nil))
	_, _, err := imu.PublishBatch(ctx, [][]byte{{1}, {2}, {3}})
	check(err)

	batch := make([]tracer.Sample, 256)
	for _, sample := range batch[:must(sub.Receive(ctx, batch))] {
		fmt.Print(sample.Data)
	}
	// Output: [1][2][3]
}

// A handler answers requests, here over TCP.
func ExampleVertex_SetHandlers() {
	robot := must(tracer.Open(nil))
	defer robot.Close()
	check(must(robot.Vertex("/battery", nil)).SetHandlers(&tracer.Handlers{
		OnRead: func(string) (*tracer.Value, error) { return robot.NewValue([]byte("87%")) },
	}))
	check(robot.Listen("/in", "tcp://127.0.0.1:0"))

	console := must(tracer.Open(nil))
	defer console.Close()
	check(console.Connect("/robot", must(robot.LinkURL("/in"))))
	check(console.WaitLink(ctx, "/robot"))
	fmt.Printf("%s\n", must(must(console.Vertex("/robot/battery", nil)).Read(ctx)))
	// Output: 87%
}

func ExampleError() {
	node := must(tracer.Open(nil))
	defer node.Close()
	quiet := must(node.Vertex("/quiet", nil))

	_, err := quiet.Read(ctx)
	fmt.Println(errors.Is(err, tracer.ErrNotFound), err)

	ctx, cancel := context.WithTimeout(ctx, time.Millisecond)
	defer cancel()
	_, err = quiet.Await(ctx)
	fmt.Println(errors.Is(err, context.DeadlineExceeded))
	// Output:
	// true tracer: /quiet has no value
	// true
}
