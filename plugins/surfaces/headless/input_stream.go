package headless

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"weft/kernel/sdk"
	"weft/plugins/internal/imageutil"
)

// maxLineBytes allows for the JSON escapes of the largest prompt, and for images.
const maxLineBytes = 4 * sdk.MaxInputBytes

// An inputLine is one parsed line of --input-format stream-json.
type inputLine struct {
	input sdk.Input
	err   error
}

// processInputStream runs each line of standard input as a prompt, in order, and continues after a failure.
func (r *runner) processInputStream(ctx context.Context) error {
	if err := r.attachSession(ctx); err != nil {
		return r.reportRejection(err)
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	inputs := make(chan inputLine, 1)
	if prompt := strings.TrimSpace(r.launch.Prompt); prompt != "" {
		inputs <- inputLine{input: sdk.Input{Text: prompt}}
	}
	go readInputLines(ctx, r.launch.In, inputs)
	var promptErrs []error
	for noticeTimer := time.After(inputNoticeDelay); r.out.err == nil && ctx.Err() == nil; noticeTimer = nil {
		select {
		case line, ok := <-inputs:
			switch {
			case !ok && promptErrs == nil:
				return r.reportRejection(errNoPrompt)
			case !ok:
				return errors.Join(promptErrs...)
			case line.err != nil:
				promptErrs = append(promptErrs, r.reportRejection(line.err))
			default:
				promptErrs = append(promptErrs, r.processPrompt(ctx, line.input))
			}
		case <-noticeTimer:
			r.stderr.printNotification(sdk.Notification{Text: "Waiting for a message on standard input."})
		case <-ctx.Done():
		}
	}
	return errors.Join(r.out.err, context.Cause(ctx))
}

func readInputLines(ctx context.Context, in io.Reader, inputs chan<- inputLine) {
	defer close(inputs)
	scanner, lineNumber := bufio.NewScanner(transform.NewReader(in, unicode.BOMOverride(transform.Nop))), 1
	scanner.Buffer(nil, maxLineBytes)
	send := func(input sdk.Input, err error) {
		if err != nil {
			err = sdk.WithHint(fmt.Errorf("line %d of standard input: %w", lineNumber, err),
				`a line has the form {"type":"user","message":{"role":"user","content":"hello"}}`)
		}
		select {
		case inputs <- inputLine{input, err}:
		case <-ctx.Done():
		}
	}
	for ; ctx.Err() == nil && scanner.Scan(); lineNumber++ {
		if len(bytes.TrimSpace(scanner.Bytes())) > 0 {
			send(parseInputLine(scanner.Bytes()))
		}
	}
	if err := scanner.Err(); errors.Is(err, bufio.ErrTooLong) {
		send(sdk.Input{}, fmt.Errorf("line exceeds the %d MiB limit; the remaining input is ignored", maxLineBytes>>20))
	} else if err != nil {
		send(sdk.Input{}, err)
	}
}

type contentPart struct {
	Type   string `json:"type"`
	Text   string `json:"text"`
	Source struct {
		Data []byte `json:"data"`
	} `json:"source"`
}

// messageContent is decoded from a JSON string or an array of parts.
type messageContent []contentPart

func (c *messageContent) UnmarshalJSON(data []byte) error {
	if data[0] != '"' {
		return json.Unmarshal(data, (*[]contentPart)(c))
	}
	*c = messageContent{{Type: "text"}}
	return json.Unmarshal(data, &(*c)[0].Text)
}

func parseInputLine(data []byte) (in sdk.Input, err error) {
	var parsed struct {
		Type    string `json:"type"`
		Message struct {
			Content messageContent `json:"content"`
		} `json:"message"`
	}
	if err := json.Unmarshal(data, &parsed); err != nil {
		return in, fmt.Errorf("parse JSON message: %w", err)
	}
	if parsed.Type != "user" {
		return in, fmt.Errorf(`message type %.40q is not supported; expected "user"`, parsed.Type)
	}
	var texts []string
	for _, part := range parsed.Message.Content {
		switch part.Type {
		case "text":
			texts = append(texts, part.Text)
		case "image":
			prepared, err := imageutil.Prepare(part.Source.Data)
			if err != nil {
				return in, fmt.Errorf("read image: %w", err)
			}
			in.Images = append(in.Images, prepared.Image)
		default:
			return in, fmt.Errorf(`content block type %.40q is not supported; expected "text" or "image"`, part.Type)
		}
	}
	in.Text = strings.TrimSpace(strings.Join(texts, "\n\n"))
	if in.Text == "" && in.Images == nil {
		return in, errors.New("message content is empty")
	}
	in.PipedByteCount = len(in.Text)
	return in, nil
}
