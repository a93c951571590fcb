package processplugin

import (
	"bytes"
	"context"
	"log/slog"
	"sync"

	"weft/kernel/sdk/subprocess"
)

const maxStderrLineBytes = 64 << 10

// A stderrLogger copies a process's standard error to log and, if logger is enabled, to logger.
// It logs whole lines only, so that a secret that spans two writes is still redacted.
type stderrLogger struct {
	logger *slog.Logger
	log    *subprocess.Log

	mu   sync.Mutex
	line []byte
}

func (s *stderrLogger) Write(data []byte) (int, error) {
	if s.logger.Enabled(context.Background(), slog.LevelDebug) {
		for part := range bytes.Lines(data) {
			s.mu.Lock()
			s.line = append(s.line, part[:min(len(part), maxStderrLineBytes-len(s.line))]...)
			s.mu.Unlock()
			if bytes.HasSuffix(part, []byte("\n")) {
				s.flushLine()
			}
		}
	}
	return s.log.Write(data)
}

func (s *stderrLogger) flushLine() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if line := bytes.TrimSpace(s.line); len(line) > 0 {
		s.logger.Debug("plugin standard error", "line", s.log.Redact(string(line)))
	}
	s.line = s.line[:0]
}
