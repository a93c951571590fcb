package subprocess

import (
	"slices"
	"strings"
	"sync"

	"weft/kernel/sdk/redact"
)

const maxLogBytes = 64 << 10

// A Log keeps the end of what a program writes. Its zero value is ready for use.
type Log struct {
	mu      sync.Mutex
	text    []byte
	secrets redact.Set
}

func (l *Log) Write(b []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.text = append(l.text, b[max(0, len(b)-maxLogBytes):]...)
	if len(l.text) > 2*maxLogBytes {
		l.text = slices.Delete(l.text, 0, len(l.text)-maxLogBytes)
	}
	return len(b), nil
}

// AddSecret redacts secret from all text that the log returns.
func (l *Log) AddSecret(secret string) { l.secrets.Add(secret) }

// Redact replaces the added secrets in text with [redact.Placeholder].
func (l *Log) Redact(text string) string { return l.secrets.Redact(text) }

func (l *Log) String() string {
	l.mu.Lock()
	text := strings.ToValidUTF8(string(l.text), "")
	l.mu.Unlock()
	return l.Redact(text)
}

// Tail returns the last five lines, each preceded by a newline and indented, for appending to an error message.
func (l *Log) Tail() (tail string) {
	const maxLines, maxLineBytes = 5, 300
	lines := strings.FieldsFunc(l.String(), func(r rune) bool { return r == '\n' || r == '\r' })
	lines = slices.Compact(lines)
	for _, line := range lines[max(0, len(lines)-maxLines):] {
		tail += "\n  " + strings.ToValidUTF8(line[:min(len(line), maxLineBytes)], "")
	}
	return tail
}
