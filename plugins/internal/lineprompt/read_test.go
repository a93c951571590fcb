package lineprompt

import (
	"context"
	"errors"
	"io"
	"os"
	"strings"
	"testing"
)

func TestReadLineConsumesOneLinePerCall(t *testing.T) {
	in := strings.NewReader("first\r\n\nlast")
	for _, expected := range []string{"first", "", "last"} {
		if actual, err := ReadLine(t.Context(), in); err != nil || actual != expected {
			t.Fatalf("ReadLine = %q, %v; expected %q", actual, err, expected)
		}
	}
	if _, err := ReadLine(t.Context(), in); !errors.Is(err, io.EOF) {
		t.Errorf("error at the end of input is %v, expected io.EOF", err)
	}
}

func TestReadLineReturnsWhenCanceled(t *testing.T) {
	fileReader, fileWriter, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	defer fileReader.Close()
	memoryReader, memoryWriter := io.Pipe()
	for reader, writer := range map[io.Reader]io.WriteCloser{fileReader: fileWriter, memoryReader: memoryWriter} {
		ctx, cancel := context.WithCancel(t.Context())
		go func() {
			_, _ = io.WriteString(writer, "unterminated")
			cancel()
		}()
		if _, err := ReadLine(ctx, reader); !errors.Is(err, context.Canceled) {
			t.Errorf("error from %T is %v, expected context.Canceled", reader, err)
		}
		writer.Close()
	}
}

func TestConfirmAcceptsOnlyYes(t *testing.T) {
	for input, expected := range map[string]bool{"y\n": true, "\tYES \r\n": true, "\n": false, "yet\n": false, "": false} {
		if actual := Confirm(t.Context(), strings.NewReader(input), io.Discard, "Delete?"); actual != expected {
			t.Errorf("Confirm with input %q = %v, expected %v", input, actual, expected)
		}
	}
}

func FuzzScanLine(f *testing.F) {
	f.Add("aé\x7f\x7f\x7fb\x15c\r\n", true)
	f.Add("a\r\nb", false)
	f.Fuzz(func(t *testing.T, input string, isRaw bool) {
		line, _ := scanLine(t.Context(), strings.NewReader(input), isRaw)
		if strings.ContainsAny(line, "\r\n") || len(line) > len(input) {
			t.Errorf("scanLine(%q) = %q, expected part of one line", input, line)
		}
	})
}
