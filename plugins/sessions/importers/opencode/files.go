package opencode

import (
	"context"
	"errors"
	"path/filepath"
	"strings"

	"github.com/tidwall/gjson"

	"weft/kernel/sdk"
	"weft/plugins/sessions/importers/internal/sessionimport"
)

func listSessionFiles(dir string) (files []string) {
	projects, _ := sessionimport.ListEntries(filepath.Join(dir, "storage", "session"), "", "") // only older versions have it
	for _, project := range projects {
		found, _ := sessionimport.ListEntries(project, "", ".json") // fails if project is a regular file
		files = append(files, found...)
	}
	return files
}

// getStorageDir returns the storage directory of sessionFile, which is
// storage/session/PROJECT/ID.json.
func getStorageDir(sessionFile string) string { return filepath.Join(sessionFile, "..", "..", "..") }

// listItemFiles returns the message files of a session or the part files of a message, depending on
// kind.
func listItemFiles(storage, kind, parentID string) []string {
	if !filepath.IsLocal(parentID) {
		return nil
	}
	// An unreadable directory is treated as empty.
	files, _ := sessionimport.ListEntries(filepath.Join(storage, kind, parentID), "", ".json")
	return files
}

func readJSON(ctx context.Context, path string) (gjson.Result, error) {
	log, err := sessionimport.Open(ctx, path)
	if err != nil {
		return gjson.Result{}, err
	}
	defer log.Close()
	return log.ReadObject()
}

func parseSessionInfo(info gjson.Result) session {
	return session{
		id: info.Get("id").Str, title: info.Get("title").Str, dir: info.Get("directory").Str, isSubAgent: info.Get("parentID").Str != "",
		updatedAt: sessionimport.ParseTime(info.Get("time.updated")), revert: info.Get("revert"),
	}
}

// readFile reads the output of "opencode export", or the session file of an older version.
func readFile(ctx context.Context, path string) (session, error) {
	if filepath.Ext(path) == ".db" {
		return session{}, sdk.WithHint(
			errors.New("cannot import a database as one session"),
			"for an opencode database, set OPENCODE_DB to its path and run weft session import",
		)
	}
	document, err := readJSON(ctx, path)
	if err != nil {
		return session{}, err
	}
	newItem := func(data gjson.Result) item { return item{data, data.Get("id").Str} }
	if s := parseSessionInfo(document.Get("info")); s.id != "" {
		for _, m := range document.Get("messages").Array() {
			next := message{item: newItem(m.Get("info"))}
			for _, part := range m.Get("parts").Array() {
				next.parts = append(next.parts, newItem(part))
			}
			s.messages = append(s.messages, next)
		}
		return s, nil
	}
	s := parseSessionInfo(document)
	if !strings.HasPrefix(s.id, "ses_") {
		return s, sdk.ErrDeclined
	}
	readItems := func(kind, parentID string) (found []item) {
		for _, file := range listItemFiles(getStorageDir(path), kind, parentID) {
			data, _ := readJSON(ctx, file) // an unreadable file is counted as a skipped record
			found = append(found, newItem(data))
		}
		return found
	}
	for _, m := range readItems("message", s.id) {
		s.messages = append(s.messages, message{m, readItems("part", m.id)})
	}
	s.sortMessages()
	return s, ctx.Err()
}
