package headless

import (
	"context"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"
	"time"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"weft/kernel/sdk"
)

const (
	// inputNoticeDelay is how long weft waits for standard input before it prints that it is waiting.
	inputNoticeDelay = 2 * time.Second
	// socketInputTimeout is how long weft waits for the first byte if standard input is a socket. Many programs give
	// their child processes a socket that never delivers input.
	socketInputTimeout = 100 * time.Millisecond
)

var errNoPrompt = &sdk.Error{
	Message: "the prompt is empty",
	Hint:    `pass a prompt, as in weft -p "explain this project", or pipe it to standard input`,
}

var errLateInput = &sdk.Error{
	Message: "standard input arrived after the prompt was sent without it",
	Hint:    `run cat | weft -p "PROMPT" to wait for it, or add </dev/null to ignore it`,
}

// readPrompt concatenates launch.Prompt and any piped input. It calls abort if input arrives on a socket after
// socketInputTimeout.
func readPrompt(
	ctx context.Context, launch sdk.Launch, stderr *stderrPrinter, abort context.CancelCauseFunc,
) (sdk.Input, error) {
	piped, err := readPipedInput(ctx, launch, stderr, abort)
	if err != nil {
		return sdk.Input{}, err
	}
	userText := strings.ToValidUTF8(strings.TrimSpace(launch.Prompt), "\uFFFD")
	text := strings.TrimSpace(userText + "\n\n" + strings.ToValidUTF8(piped, "\uFFFD"))
	if text == "" {
		return sdk.Input{}, errNoPrompt
	}
	return sdk.Input{Text: text, PipedByteCount: len(text) - len(userText)}, nil
}

func statMode(in io.Reader) fs.FileMode {
	if file, ok := in.(*os.File); ok {
		if info, err := file.Stat(); err == nil {
			return info.Mode()
		}
	}
	return 0
}

func readPipedInput(
	ctx context.Context, launch sdk.Launch, stderr *stderrPrinter, abort context.CancelCauseFunc,
) (string, error) {
	mode := statMode(launch.In)
	if mode&fs.ModeDevice != 0 {
		return "", nil
	}
	var socketTimeout <-chan time.Time
	if mode&fs.ModeSocket != 0 && launch.Prompt != "" {
		socketTimeout = time.After(socketInputTimeout)
	}
	source := &activityReader{Reader: launch.In, activity: make(chan struct{}, 1)}
	var text []byte
	done := make(chan error, 1)
	go func() {
		var err error
		limited := io.LimitReader(source, sdk.MaxInputBytes+1)
		text, err = io.ReadAll(transform.NewReader(limited, unicode.BOMOverride(transform.Nop)))
		done <- err
	}()
	for noticeTimer := time.After(inputNoticeDelay); ; {
		select {
		case err := <-done:
			if err == nil && len(text) > sdk.MaxInputBytes {
				err = fmt.Errorf("input exceeds the %d MiB limit", sdk.MaxInputBytes>>20)
			}
			if err != nil {
				return "", sdk.WithHint(fmt.Errorf("read standard input: %w", err),
					"name a file in the prompt instead, or add </dev/null")
			}
			return string(text), nil
		case <-source.activity:
			socketTimeout = nil
		case <-noticeTimer:
			stderr.printNotification(sdk.Notification{
				Text: "Waiting for the end of standard input.", Hint: "add </dev/null to skip it",
			})
		case <-socketTimeout:
			go func() {
				select {
				case <-source.activity:
					abort(errLateInput)
				case <-ctx.Done():
				}
			}()
			return "", nil
		case <-ctx.Done():
			return "", context.Cause(ctx)
		}
	}
}

// An activityReader signals on activity, without blocking, after each read that returns data.
type activityReader struct {
	io.Reader
	activity chan struct{}
}

func (w *activityReader) Read(p []byte) (int, error) {
	n, err := w.Reader.Read(p)
	if n == 0 {
		return n, err
	}
	select {
	case w.activity <- struct{}{}:
	default:
	}
	return n, err
}
