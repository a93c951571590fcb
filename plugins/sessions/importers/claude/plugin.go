// Package claude imports the sessions of Claude Code.
package claude

import (
	"cmp"
	"context"
	"path/filepath"
	"strings"
	"unicode/utf16"

	"weft/kernel/sdk"
	"weft/plugins/sessions/importers/internal/sessionimport"
)

// maxDirNameLength is the length at which Claude Code truncates a directory name and appends a hash.
const maxDirNameLength = 200

// New returns the plugin.
func New() sdk.Plugin {
	return &sessionimport.Plugin{ID: "claude", Program: "Claude Code", List: listSessions, Read: readSession}
}

func listSessions(ctx context.Context, w sdk.Workspace) ([]sdk.ExternalSession, error) {
	files, err := sessionimport.ListLogs(
		filepath.Join(sessionimport.ResolveDir(w, "CLAUDE_CONFIG_DIR", "~/.claude"), "projects"),
		encodeDirName(w.Root),
	)
	if err != nil {
		return nil, err
	}
	return sessionimport.List(ctx, w, files, readMetadata)
}

// encodeDirName returns the name prefix of Claude Code's session directories for dir and its
// subdirectories.
func encodeDirName(dir string) string {
	var name []byte
	for _, unit := range utf16.Encode([]rune(dir)) {
		if isWord := 'a' <= unit && unit <= 'z' || 'A' <= unit && unit <= 'Z' || '0' <= unit && unit <= '9'; !isWord {
			unit = '-'
		}
		name = append(name, byte(unit))
	}
	return string(name[:min(len(name), maxDirNameLength)])
}

func readMetadata(log *sessionimport.Log) sessionimport.SessionMetadata {
	t, c := newTranscript(), newConverter()
	for line := range log.Records() {
		if r := t.addRecord(line); r != nil {
			c.convertRecord(r)
			if c.FirstPrompt() != "" {
				break
			}
		}
	}
	for line := range log.SearchTail(`-title"`) {
		t.addRecord(line)
	}
	return sessionimport.SessionMetadata{
		ID: resolveSessionID(log.Path(), t), Dir: t.dir, Title: t.title(), Prompt: c.FirstPrompt(),
	}
}

// resolveSessionID prefers the file's name, since a resumed session may begin with copies of another's records.
func resolveSessionID(path string, t *transcript) string {
	const uuidLength = 36
	name := strings.TrimSuffix(filepath.Base(path), ".jsonl")
	if len(name) == uuidLength && strings.Count(name, "-") == 4 {
		return name
	}
	return cmp.Or(t.session, name)
}

func readSession(ctx context.Context, w sdk.Workspace, path string) (sdk.Conversation, error) {
	// maxUnknownRecords bounds the unknown records before the first message.
	const maxUnknownRecords = 100
	log, err := sessionimport.Open(ctx, w.Abs(path))
	if err != nil {
		return sdk.Conversation{}, err
	}
	defer log.Close()
	t := newTranscript()
	for line := range log.Records() {
		t.addRecord(line)
		if t.leaf < 0 && t.unknownCount > maxUnknownRecords {
			break
		}
	}
	if t.leaf < 0 && t.session == "" {
		return sdk.Conversation{}, cmp.Or(log.Err(), error(sdk.ErrDeclined))
	}
	c := newConverter()
	c.ID, c.Title, c.Dir, c.Skipped = resolveSessionID(path, t), t.title(), t.dir, t.unknownCount+log.Skipped
	for _, r := range t.tree.Path(t.leaf) {
		c.convertRecord(r)
	}
	return c.Conversation(), log.Err()
}
