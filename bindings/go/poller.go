package tracer

import (
	"context"
	"errors"
	"os"
	"syscall"
	"time"
)

// A poller parks goroutines on one of the library's descriptors, in the runtime's own poller.
type poller struct {
	file *os.File
	conn syscall.RawConn
}

// newPoller takes a duplicate of fd, since the library closes its own.
func newPoller(fd int) (*poller, error) {
	own, _, errno := syscall.Syscall(syscall.SYS_FCNTL, uintptr(fd), syscall.F_DUPFD_CLOEXEC, 0)
	if errno != 0 {
		return nil, refuse(ErrSystem, "cannot make a descriptor: %v", errno)
	}
	// This is what has os.NewFile register it. A deadline works only if that succeeded.
	err := syscall.SetNonblock(int(own), true)
	file := os.NewFile(own, "tracer")
	conn, connErr := file.SyscallConn()
	if err = errors.Join(err, connErr, file.SetReadDeadline(time.Time{})); err != nil {
		file.Close()
		return nil, refuse(ErrSystem, "cannot poll a descriptor: %v", err)
	}
	return &poller{file, conn}, nil
}

// until runs try now, and whenever the descriptor becomes readable, until it is true. It is false
// if the context ended or the poller was closed first. Only one goroutine may call it at a time.
func (p *poller) until(ctx context.Context, try func() bool) bool {
	if ctx.Done() != nil {
		woken := make(chan struct{})
		stop := context.AfterFunc(ctx, func() {
			p.file.SetReadDeadline(time.Unix(1, 0))
			close(woken)
		})
		defer func() {
			if !stop() {
				<-woken
				p.file.SetReadDeadline(time.Time{})
			}
		}()
	}
	return p.conn.Read(func(uintptr) bool { return try() }) == nil
}

func (p *poller) close() {
	if p != nil {
		p.file.Close()
	}
}
