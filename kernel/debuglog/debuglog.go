// Package debuglog writes the structured debug log: JSON lines in an owner-only,
// size-limited file, with secrets redacted.
package debuglog

import (
	"fmt"
	"log/slog"
	"os"
	"slices"
	"strings"

	"weft/kernel/sdk"
	"weft/kernel/sdk/redact"
)

const maxValueBytes = 8 << 10

var discardLogger = slog.New(slog.DiscardHandler)

// A Log is an open debug log. A nil *Log is valid and discards everything.
type Log struct {
	logger  *slog.Logger
	file    *rotatingFile
	secrets redact.Set
}

// Open appends to the file at path, and creates the file and its directory if necessary.
func Open(path string) (*Log, error) {
	l := &Log{file: &rotatingFile{path: path, maxBytes: maxFileBytes}}
	if err := l.file.openFile(); err != nil {
		return nil, fmt.Errorf("open debug log: %w", err)
	}
	handler := slog.NewJSONHandler(l.file, &slog.HandlerOptions{Level: slog.LevelDebug, ReplaceAttr: l.redactAttr})
	l.logger = slog.New(handler).With("pid", os.Getpid())
	return l, nil
}

// Close closes the file. Later records are dropped.
func (l *Log) Close() error {
	if l == nil {
		return nil
	}
	return l.file.Close()
}

// Logger returns the logger that writes to l.
func (l *Log) Logger() *slog.Logger {
	if l == nil {
		return discardLogger
	}
	return l.logger
}

// AddSecret redacts secret in all later records.
func (l *Log) AddSecret(secret string) {
	if l != nil {
		l.secrets.Add(secret)
	}
}

// AddEnvSecrets adds the value of each variable of env that is in secretNames or has a name such as API_TOKEN.
func (l *Log) AddEnvSecrets(env sdk.Env, secretNames []string) {
	if l == nil {
		return
	}
	for _, entry := range env {
		name, value, _ := strings.Cut(entry, "=")
		if slices.Contains(secretNames, name) || isSecretName(name) {
			l.secrets.Add(value)
		}
	}
}

func (l *Log) redactAttr(groups []string, attr slog.Attr) slog.Attr {
	if isSecretName(attr.Key) || slices.ContainsFunc(groups, isSecretName) {
		return slog.String(attr.Key, redact.Placeholder)
	}
	if kind := attr.Value.Kind(); kind != slog.KindString && kind != slog.KindAny {
		return attr
	}
	text := attr.Value.String()
	if data, isBytes := attr.Value.Any().([]byte); isBytes {
		text = string(data)
	}
	// Truncating first could leave a prefix of a secret that no longer matches.
	text = l.secrets.Redact(text)
	if len(text) > maxValueBytes {
		text = strings.ToValidUTF8(text[:maxValueBytes], "") + "…"
	}
	return slog.String(attr.Key, text)
}

// isSecretName reports whether an attribute or variable name denotes a secret.
// It matches "access_token" but not the count "input_tokens".
func isSecretName(name string) bool {
	name = strings.ReplaceAll(strings.ToLower(name), "-", "_")
	substrings := []string{"authorization", "password", "secret", "cookie", "credential", "apikey"}
	return strings.HasSuffix(name, "token") || strings.HasSuffix(name, "api_key") ||
		strings.HasSuffix(name, "private_key") ||
		slices.ContainsFunc(substrings, func(substring string) bool { return strings.Contains(name, substring) })
}
