// Package pi imports the sessions of pi.
package pi

import (
	"cmp"
	"context"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"weft/kernel/sdk"
	"weft/plugins/sessions/importers/internal/sessionimport"
)

// New returns the plugin.
func New() sdk.Plugin {
	return &sessionimport.Plugin{ID: "pi", Program: "pi", List: listSessions, Read: readSession}
}

func listSessions(ctx context.Context, w sdk.Workspace) ([]sdk.ExternalSession, error) {
	dir := sessionimport.ResolveDir(
		w,
		"PI_CODING_AGENT_SESSION_DIR",
		filepath.Join(sessionimport.ResolveDir(w, "PI_CODING_AGENT_DIR", "~/.pi/agent"), "sessions"),
	)
	files, err := sessionimport.ListLogs(
		dir, "--"+strings.NewReplacer("/", "-", `\`, "-", ":", "-").Replace(strings.TrimPrefix(w.Root, "/")),
	)
	if err != nil {
		return nil, err
	}
	topLevelFiles, _ := sessionimport.ListEntries(dir, "", ".jsonl") // a user-configured directory contains the sessions of every project
	return sessionimport.List(ctx, w, append(files, topLevelFiles...), readMetadata)
}

func readMetadata(log *sessionimport.Log) sessionimport.SessionMetadata {
	header := log.NextRecord()
	if header.Get("type").Str != "session" {
		return sessionimport.SessionMetadata{}
	}
	var c converter
	for line := range log.Records() {
		c.convertEntry(entry{Result: line})
		if c.FirstPrompt() != "" {
			break
		}
	}
	for line := range log.SearchTail(`"session_info"`) {
		c.Title = line.Get("name").Str
	}
	return sessionimport.SessionMetadata{
		ID: header.Get("id").Str, Dir: header.Get("cwd").Str, Title: c.Title, Prompt: c.FirstPrompt(),
	}
}

// An entry is one node of a session's tree.
type entry struct {
	gjson.Result
	id string
}

func readSession(ctx context.Context, w sdk.Workspace, path string) (sdk.Conversation, error) {
	log, err := sessionimport.Open(ctx, w.Abs(path))
	if err != nil {
		return sdk.Conversation{}, err
	}
	defer log.Close()
	header := log.NextRecord()
	if header.Get("type").Str != "session" || header.Get("id").Str == "" {
		return sdk.Conversation{}, cmp.Or(log.Err(), error(sdk.ErrDeclined))
	}
	var tree sessionimport.Tree[entry]
	leaf, last, title := -1, "", ""
	for line := range log.Records() {
		id, parent := line.Get("id").Str, line.Get("parentId").Str
		if id == "" { // version 1 is linear, and identifies entries by line number
			id, parent = strconv.Itoa(leaf+2), last
		}
		if line.Get("type").Str == "session_info" {
			title = line.Get("name").Str
		}
		leaf, last = tree.Add(id, parent, entry{line, id}), id
	}
	c := converter{edits: map[string]gjson.Result{}}
	c.SetSource("", sessionimport.ParseTime(header.Get("timestamp")))
	branch := tree.Path(leaf)
	for _, e := range branch {
		if e.Get("type").Str == "context_edit" {
			c.edits[e.Get("targetId").Str] = e.Get("replacement")
		}
	}
	for _, e := range branch {
		c.convertEntry(e)
	}
	c.ID, c.Dir, c.Title, c.Skipped = header.Get("id").Str, header.Get("cwd").Str, title, c.Skipped+log.Skipped
	return c.Conversation(), log.Err()
}
