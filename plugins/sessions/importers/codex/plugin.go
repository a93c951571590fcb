// Package codex imports the sessions of Codex, which calls their files rollouts.
package codex

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"weft/kernel/sdk"
	"weft/plugins/sessions/importers/internal/sessionimport"
)

// maxBaseRollouts bounds the length of a chain in which each rollout continues another.
const maxBaseRollouts = 200

// New returns the plugin.
func New() sdk.Plugin {
	return &sessionimport.Plugin{ID: "codex", Program: "Codex", List: listSessions, Read: readSession}
}

func resolveHomeDir(w sdk.Workspace) string {
	return sessionimport.ResolveDir(w, "CODEX_HOME", "~/.codex")
}

func listRollouts(w sdk.Workspace) (files []string) {
	for _, subdir := range []string{"sessions", "archived_sessions"} {
		// The trailing slash follows a symbolic link. Unreadable entries are skipped.
		_ = filepath.WalkDir(filepath.Join(resolveHomeDir(w), subdir)+"/", func(path string, _ fs.DirEntry, _ error) error {
			if name := strings.TrimSuffix(filepath.Base(path), ".zst"); strings.HasPrefix(name, "rollout-") &&
				strings.HasSuffix(name, ".jsonl") {
				files = append(files, path)
			}
			return nil
		})
	}
	return files
}

// readTitles returns the threads' titles by id.
func readTitles(ctx context.Context, w sdk.Workspace) map[string]string {
	titles := map[string]string{}
	if index, err := sessionimport.Open(ctx, filepath.Join(resolveHomeDir(w), "session_index.jsonl")); err == nil {
		defer index.Close()
		for line := range index.Records() {
			titles[line.Get("id").Str] = line.Get("thread_name").Str
		}
	}
	return titles
}

func listSessions(ctx context.Context, w sdk.Workspace) ([]sdk.ExternalSession, error) {
	titles, files := readTitles(ctx, w), listRollouts(w)
	found, err := sessionimport.List(ctx, w, files, func(log *sessionimport.Log) sessionimport.SessionMetadata {
		meta := readSessionMeta(log)
		id, dir := meta.Get("id").Str, meta.Get("cwd").Str
		if !sessionimport.InProject(w, dir) || meta.Get("source.subagent").Exists() {
			return sessionimport.SessionMetadata{}
		}
		r := rolloutReader{files: files, stopAtFirstPrompt: true}
		if err := r.readRollout(ctx, log, meta, math.MaxInt64); err != nil {
			return sessionimport.SessionMetadata{ID: id, Dir: dir, Prompt: "(damaged)"} // an import reports the error
		}
		return sessionimport.SessionMetadata{ID: id, Dir: dir, Title: titles[id], Prompt: r.FirstPrompt()}
	})
	// A reverted thread continues in a newer file, so retain only the newest file for each ID.
	slices.SortFunc(found, func(a, b sdk.ExternalSession) int {
		return cmp.Or(cmp.Compare(a.ID, b.ID), b.UpdatedAt.Compare(a.UpdatedAt), cmp.Compare(b.Key, a.Key))
	})
	return slices.CompactFunc(found, func(a, b sdk.ExternalSession) bool { return a.ID == b.ID }), err
}

func readSessionMeta(log *sessionimport.Log) gjson.Result {
	if first := log.NextRecord(); first.Get("type").Str == "session_meta" {
		return first.Get("payload")
	}
	return gjson.Result{}
}

func readSession(ctx context.Context, w sdk.Workspace, path string) (sdk.Conversation, error) {
	log, err := sessionimport.Open(ctx, w.Abs(path))
	if err != nil {
		return sdk.Conversation{}, err
	}
	defer log.Close()
	meta := readSessionMeta(log)
	var r rolloutReader
	r.ID, r.Dir = meta.Get("id").Str, meta.Get("cwd").Str
	if r.ID == "" {
		return sdk.Conversation{}, cmp.Or(log.Err(), error(sdk.ErrDeclined))
	}
	if meta.Get("history_base").IsObject() {
		siblings, _ := sessionimport.ListEntries(filepath.Dir(log.Path()), "rollout-", "")
		r.files = slices.Concat(siblings, listRollouts(w))
	}
	r.Title = readTitles(ctx, w)[r.ID]
	r.SetSource("", sessionimport.ParseTime(meta.Get("timestamp")))
	err = r.readRollout(ctx, log, meta, math.MaxInt64)
	return r.Conversation(), err
}

// A rolloutReader converts a rollout after its base rollouts.
type rolloutReader struct {
	converter
	files             []string
	stopAtFirstPrompt bool // set when only listing
	baseCount         int
}

// readRollout converts the records of log that end at or before endOffset.
func (r *rolloutReader) readRollout(ctx context.Context, log *sessionimport.Log, meta gjson.Result, endOffset int64) error {
	if base := meta.Get("history_base"); base.IsObject() {
		if err := r.readBaseRollout(ctx, base); err != nil {
			return err
		}
	}
	for line := range log.Records() {
		if log.Offset > endOffset || r.stopAtFirstPrompt && r.FirstPrompt() != "" {
			break
		}
		r.convertRecord(line)
	}
	r.Skipped += log.Skipped
	return log.Err()
}

func (r *rolloutReader) readBaseRollout(ctx context.Context, base gjson.Result) error {
	id := base.Get("thread_id").Str
	r.baseCount++
	if r.baseCount > maxBaseRollouts {
		return errors.New("the session's base rollouts form a cycle")
	}
	i := slices.IndexFunc(
		r.files,
		func(path string) bool { return strings.HasSuffix(strings.TrimSuffix(path, ".zst"), id+".jsonl") },
	)
	if i < 0 || id == "" {
		return sdk.WithHint(
			fmt.Errorf("base rollout %q is missing", id), "copy that file to the directory of the imported rollout",
		)
	}
	log, err := sessionimport.Open(ctx, r.files[i])
	if err != nil {
		return err
	}
	defer log.Close()
	return r.readRollout(ctx, log, readSessionMeta(log), base.Get("end_byte_offset").Int())
}
