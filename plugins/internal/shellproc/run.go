package shellproc

import (
	"context"
	"os"
	"time"

	"golang.org/x/sys/unix"
)

// RunOptions are the input and the limits of [Runner.Run].
type RunOptions struct {
	// Input is the standard input. The command need not read it.
	Input []byte
	// SeparateStderr captures standard error in [Result.Stderr], not in [Result.Stdout].
	SeparateStderr bool
	// MaxOutputBytes is the number of bytes captured from the start of each stream.
	MaxOutputBytes int
	// Timeout, if positive, limits the running time.
	Timeout time.Duration
	// KillDelay, if positive, shortens the time between SIGTERM and SIGKILL.
	KillDelay time.Duration
}

// A Capture is the start of an output stream.
type Capture struct {
	Data         []byte
	DroppedBytes int // the number of bytes that followed Data
}

func (c *Capture) newCollector(maxBytes int) func([]byte) []byte {
	return func(data []byte) []byte {
		n := min(len(data), maxBytes-len(c.Data))
		c.Data = append(c.Data, data[:n]...)
		c.DroppedBytes += len(data) - n
		return nil
	}
}

// A Result is the exit status and the output of a command.
type Result struct {
	Exit
	Stdout, Stderr Capture
	// CancelCause is non-nil if the timeout or the context terminated the command.
	CancelCause error
}

// Run runs spec without a terminal until it exits, options.Timeout elapses or ctx is
// canceled. It ignores spec.Terminal and spec.Output, and returns an error only if the
// command did not start. Background children keep running until [Runner.Stop].
func (r *Runner) Run(ctx context.Context, spec Spec, options RunOptions) (Result, error) {
	if options.Timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, options.Timeout)
		defer cancel()
	}
	var result Result
	spec.Terminal, spec.Output = nil, result.Stdout.newCollector(options.MaxOutputBytes)
	if len(options.Input) > 0 {
		reader, writer, err := os.Pipe()
		if err != nil {
			return Result{}, err
		}
		defer reader.Close()
		defer writer.Close() // unblocks the write if the command never reads
		go func() {
			_, _ = writer.Write(options.Input)
			writer.Close()
		}()
		spec.stdin = reader
	}
	closeStderr := func() {}
	if options.SeparateStderr {
		stderr, writer, err := openStream(nil)
		if err != nil {
			return Result{}, err
		}
		go stderr.readLoop(result.Stderr.newCollector(options.MaxOutputBytes))
		spec.stderr = writer
		closeStderr = func() {
			writer.Close()
			stderr.finishDelivery()
			stderr.close()
		}
	}
	process, err := r.Start(spec)
	if err != nil {
		closeStderr()
		return Result{}, err
	}
	select {
	case <-process.Done():
	case <-ctx.Done():
		result.CancelCause = context.Cause(ctx)
		if options.KillDelay > 0 {
			killTimer := time.AfterFunc(options.KillDelay, func() { process.sendSignal(unix.SIGKILL) })
			defer killTimer.Stop()
		}
		process.Terminate()
	}
	result.Exit = process.Exit()
	closeStderr()
	return result, nil
}
