// Package opencode imports the sessions of opencode: from its database, from
// the JSON files of older versions, and from what "opencode export" prints.
package opencode

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"weft/kernel/sdk"
	"weft/plugins/sessions/importers/internal/sessionimport"
)

// keySeparator separates the database path from the session ID in a key. A cleaned path never contains
// it.
const keySeparator = "//"

// A session is the common representation of every storage format.
type session struct {
	id, title, dir string
	isSubAgent     bool
	updatedAt      time.Time
	revert         gjson.Result
	messages       []message
}

type message struct {
	item
	parts []item
}

// An item is the data of a message or a part. Result is the zero value if the data is damaged.
type item struct {
	gjson.Result
	id string
}

// New returns the plugin.
func New() sdk.Plugin {
	return &sessionimport.Plugin{ID: "opencode", Program: "opencode", List: listSessions, Read: readSession}
}

func listSessions(ctx context.Context, w sdk.Workspace) (found []sdk.ExternalSession, err error) {
	dir := filepath.Join(sessionimport.ResolveDir(w, "XDG_DATA_HOME", "~/.local/share"), "opencode")
	databases, err := sessionimport.ListEntries(dir, "opencode", ".db")
	if configuredPath := w.Env.Get("OPENCODE_DB"); configuredPath != "" {
		databases = []string{sdk.Workspace{Dir: dir, Home: w.Home}.Abs(configuredPath)}
	}
	listed := map[string]bool{}
	shouldInclude := func(s session) bool { return !s.isSubAgent && !listed[s.id] && sessionimport.InProject(w, s.dir) }
	add := func(s session, key string) {
		found, listed[s.id] = append(found, sdk.ExternalSession{ID: s.id, Key: key, Title: s.title, UpdatedAt: s.updatedAt}), true
	}
	for _, path := range databases {
		sessions, readErr := listDatabase(ctx, path, shouldInclude)
		if readErr != nil && !errors.Is(readErr, os.ErrNotExist) {
			err = errors.Join(err, fmt.Errorf("%s: %w", path, readErr))
		}
		for _, s := range sessions {
			add(s, path+keySeparator+s.id)
		}
	}
	for _, path := range listSessionFiles(dir) {
		if info, readErr := readJSON(ctx, path); readErr == nil {
			if s := parseSessionInfo(info); shouldInclude(s) && len(listItemFiles(getStorageDir(path), "message", s.id)) > 0 {
				add(s, path)
			}
		}
	}
	return found, err
}

func readSession(ctx context.Context, w sdk.Workspace, key string) (sdk.Conversation, error) {
	var s session
	var err error
	if path, id, listed := strings.Cut(key, keySeparator); listed {
		s, err = readDatabase(ctx, path, id)
	} else {
		s, err = readFile(ctx, w.Abs(key))
	}
	if err != nil {
		return sdk.Conversation{}, err
	}
	return convertSession(s), nil
}
