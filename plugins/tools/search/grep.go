package search

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"weft/kernel/sdk"
	"weft/plugins/internal/paths"
	"weft/plugins/internal/walk"
	"weft/plugins/tools/internal/charset"
)

const grepDescription = `Search the content of files with a regular expression (RE2: like ripgrep, no look-around). Use this instead of grep or rg in a shell.
Lists the matching files, unless output_mode is "content" (path:line:text) or "count". Returns up to 250 results in path order.
Hidden files are searched; binary files are not, nor what git ignores unless path names it. Escape literal brackets, as in "main\(".`

const grepSchema = `{
	"type": "object",
	"properties": {
		"pattern": {"type": "string", "minLength": 1, "description": "The regular expression"},
		"path": {"type": "string", "description": "A file or directory; default: working directory"},
		"glob": {"type": "string", "description": "Only these files, such as \"*.{ts,tsx}\" or \"*.go,!*_test.go\""},
		"type": {"type": "string", "description": "Only this language or extension, such as go, py or rust"},
		"output_mode": {"type": "string", "enum": ["files_with_matches", "content", "count"]},
		"-i": {"type": "boolean", "description": "Ignore case"},
		"-n": {"type": "boolean", "description": "Show line numbers (default true)"},
		"-o": {"type": "boolean", "description": "Show only the matched text"},
		"-A": {"type": "integer", "minimum": 0, "description": "Lines to show after each match"},
		"-B": {"type": "integer", "minimum": 0, "description": "Lines to show before each match"},
		"-C": {"type": "integer", "minimum": 0, "description": "Lines to show on both sides"},
		"context": {"type": "integer", "minimum": 0, "description": "The same as -C"},
		"multiline": {"type": "boolean", "description": "Let a match span lines, and . match a newline"},
		"encoding": {"type": "string", "description": "Overrides detection for files that are not UTF-8, such as Shift_JIS"},
		"head_limit": {"type": "integer", "minimum": 0, "description": "The most results to return; 0 for as many as fit"},
		"offset": {"type": "integer", "minimum": 0, "maximum": 1000000, "description": "How many results to skip"}
	},
	"required": ["pattern"]
}`

// An outputMode selects what Grep lists. Any value other than the constants below lists files.
type outputMode string

const (
	modeContent outputMode = "content"
	modeCount   outputMode = "count"
)

type grepInput struct {
	Pattern      string     `json:"pattern"`
	Path         string     `json:"path"`
	Glob         string     `json:"glob"`
	Type         string     `json:"type"`
	Mode         outputMode `json:"output_mode"`
	IgnoreCase   bool       `json:"-i"`
	LineNumbers  *bool      `json:"-n"`
	OnlyMatching bool       `json:"-o"`
	After        int        `json:"-A"`
	Before       int        `json:"-B"`
	Around       int        `json:"-C"`
	Context      int        `json:"context"`
	Multiline    bool       `json:"multiline"`
	Encoding     string     `json:"encoding"`
	paging
}

// A query is a grepInput with its pattern and filter compiled.
type query struct {
	grepInput
	matcher                 *matcher
	filter                  fileFilter
	linesBefore, linesAfter int
}

func (p *Plugin) newGrepTool() sdk.Tool {
	return sdk.TypedTool[grepInput]{
		Spec: sdk.ToolSpec{Name: "Grep", Description: grepDescription, Schema: json.RawMessage(grepSchema)},
		Inspect: func(call sdk.Call, in grepInput) (sdk.Inspection, error) {
			return p.newInspection(call, in.Pattern, in.Path, p.resolvePath(call, in.Path)), nil
		},
		Call: p.runGrep,
	}.Tool()
}

func (p *Plugin) runGrep(ctx context.Context, call sdk.Call, in grepInput) (sdk.ToolResult, error) {
	q, err := in.compileQuery()
	if err != nil {
		return sdk.ToolResult{}, err
	}
	s, err := p.newScope(call, p.resolvePath(call, in.Path))
	if err != nil {
		return sdk.ToolResult{}, err
	}
	files, err := q.listFiles(ctx, s)
	if err != nil {
		return sdk.ToolResult{}, err
	}
	fileResults, err := q.scanFiles(ctx, s, files)
	if err != nil {
		return sdk.ToolResult{}, err
	}
	return q.buildResult(s, fileResults), nil
}

func (in grepInput) compileQuery() (q query, err error) {
	q.grepInput = in
	if !in.OnlyMatching {
		q.linesBefore = min(cmp.Or(in.Before, in.Around, in.Context), maxContextLines)
		q.linesAfter = min(cmp.Or(in.After, in.Around, in.Context), maxContextLines)
	}
	// Context lines and -o imply content mode.
	if in.Mode == "" && (q.linesBefore+q.linesAfter > 0 || in.OnlyMatching) {
		q.Mode = modeContent
	}
	if in.Encoding != "" {
		if _, err := charset.Lookup(in.Encoding); err != nil {
			return q, err
		}
	}
	q.filter, err = newFileFilter(in.Glob, in.Type)
	if err != nil {
		return q, err
	}
	q.matcher, err = newMatcher(in.Pattern, in.IgnoreCase, in.Multiline)
	return q, err
}

// listFiles lists the files to search, relative to the scope.
func (q query) listFiles(ctx context.Context, s scope) ([]string, error) {
	if s.info.Mode().IsRegular() {
		if !s.mayRead("") {
			return nil, fmt.Errorf("the permission rules do not allow reading %s", s.displayPath(""))
		}
		return []string{""}, nil
	}
	if !s.info.IsDir() {
		return nil, fmt.Errorf("%s is neither a regular file nor a directory", s.displayPath(""))
	}
	// A glob may be relative to the search root or to the working directory.
	prefix := s.workspace.DisplayPath(s.root)
	include := func(path string) bool { return q.filter.matchesAny(path) }
	if prefix != "." && strings.Contains(q.Glob, "/") {
		include = func(path string) bool { return q.filter.matchesAny(path, filepath.Join(prefix, path)) }
	}
	files, deniedFiles, err := s.walkFiles(ctx, include, 0)
	deniedLinks := slices.DeleteFunc(deniedFiles, func(f walk.File) bool { return !f.Link })
	regularFiles := make([]string, 0, len(files))
	for _, f := range append(files, deniedLinks...) {
		if !f.Link {
			regularFiles = append(regularFiles, f.Path)
			continue
		}
		// A target inside the scope is searched under its own name.
		target, err := filepath.EvalSymlinks(joinPath(s.resolved, f.Path))
		if err == nil && !paths.IsWithin(s.resolved, target) {
			s.recordSkip(f.Path, walk.ErrLink)
		}
	}
	return regularFiles, err
}

func (q query) buildResult(s scope, fileResults []fileResult) sdk.ToolResult {
	list := &resultPage{paging: q.paging}
	matchCount := 0
	for _, f := range fileResults {
		switch {
		case list.hasMore:
		case f.err != nil:
			s.skipped.addNote(s.displayPath(f.path), f.err)
		case f.matchCount == 0:
		case q.Mode == modeContent:
			q.listHits(list, s.displayPath(f.path), f.hits)
		case q.Mode == modeCount:
			if list.addEntry(fmt.Sprintf("%s:%d", s.displayPath(f.path), f.matchCount)) {
				matchCount += f.matchCount
			}
		default:
			list.addEntry(s.displayPath(f.path))
		}
	}
	emptyText := "No matches."
	if !q.Multiline && (strings.Contains(q.Pattern, `\n`) || strings.Contains(q.Pattern, "\n")) {
		emptyText += " To match across lines, set multiline."
	}
	result := sdk.ToolResult{
		Text:    list.formatText(emptyText) + s.formatNotes(),
		Summary: list.formatSummary(list.shownCount, "file", "files"),
	}
	if q.Mode == modeContent || q.Mode == modeCount {
		result.Summary = list.formatSummary(cmp.Or(matchCount, list.shownCount), "match", "matches")
	}
	return result
}

func (q query) listHits(list *resultPage, name string, hits []hit) {
	nextLineNumber := 0 // the line after the last one shown
	for _, h := range hits {
		entry := h.formatLines(name, q.LineNumbers == nil || *q.LineNumbers)
		if q.linesBefore+q.linesAfter > 0 && list.shownCount > 0 && h[0].number != nextLineNumber {
			entry = "--\n" + entry
		}
		list.addEntry(entry)
		if list.hasMore {
			return
		}
		nextLineNumber = h[len(h)-1].number + 1
	}
}
