package search

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"path/filepath"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"weft/kernel/sdk"
	"weft/plugins/internal/paths"
)

const globDescription = `Find files by name, such as "**/*.go" or "src/**/*.{ts,tsx}". * stays within a directory and ** recurses.
Returns up to 250 paths in name order. Hidden files are included; what git ignores is not, unless you name the ignored directory.`

const globSchema = `{
	"type": "object",
	"properties": {
		"pattern": {"type": "string", "minLength": 1, "description": "The glob that paths must match"},
		"path": {"type": "string", "description": "The directory to search; default: working directory"},
		"head_limit": {"type": "integer", "minimum": 0, "description": "The most results to return"},
		"offset": {"type": "integer", "minimum": 0, "maximum": 1000000, "description": "How many results to skip"}
	},
	"required": ["pattern"]
}`

type globInput struct {
	Pattern string `json:"pattern"`
	Path    string `json:"path"`
	paging
}

func (p *Plugin) newGlobTool() sdk.Tool {
	return sdk.TypedTool[globInput]{
		Spec: sdk.ToolSpec{Name: "Glob", Description: globDescription, Schema: json.RawMessage(globSchema)},
		Inspect: func(call sdk.Call, in globInput) (sdk.Inspection, error) {
			root, _ := p.splitGlob(call, in)
			return p.newInspection(call, in.Pattern, in.Path, root), checkGlob(in.Pattern)
		},
		Call: p.runGlob,
	}.Tool()
}

// splitGlob moves the literal prefix of in.Pattern into root, so that the policy evaluates the directory that
// "../*" or "/etc/*" reads.
func (p *Plugin) splitGlob(call sdk.Call, in globInput) (root, pattern string) {
	root, pattern = doublestar.SplitPattern(in.Pattern)
	if !filepath.IsAbs(root) && !strings.HasPrefix(in.Pattern, "~/") {
		root = filepath.Join(p.resolvePath(call, in.Path), root)
	}
	root = p.resolvePath(call, root)
	// A directory that exists under its literal name, such as [lang], is part of the literal prefix.
	for {
		name, rest, found := strings.Cut(pattern, "/")
		if !found || name == "" || strings.ContainsAny(name, "*?") {
			break
		}
		dir := p.resolvePath(call, filepath.Join(root, name))
		if !paths.IsDirectory(dir) {
			break
		}
		root, pattern = dir, rest
	}
	return root, cmp.Or(pattern, "**")
}

func (p *Plugin) runGlob(ctx context.Context, call sdk.Call, in globInput) (sdk.ToolResult, error) {
	root, pattern := p.splitGlob(call, in)
	s, err := p.newScope(call, root)
	if errors.Is(err, fs.ErrNotExist) && root != p.resolvePath(call, in.Path) {
		// A missing directory in the pattern yields no matches; only a missing in.Path is an error.
		return s.formatGlobResult(&resultPage{}), nil
	} else if err != nil {
		return sdk.ToolResult{}, err
	}
	if !s.info.IsDir() {
		return sdk.ToolResult{}, fmt.Errorf("%s is not a directory", s.displayPath(""))
	}
	list, err := s.listMatchingFiles(ctx, pattern, in.paging)
	if err == nil && list.skippedCount+list.shownCount == 0 && path.Base(in.Pattern) == in.Pattern {
		// As in ripgrep, a pattern without a slash may match at any depth; models expect that.
		list, err = s.listMatchingFiles(ctx, "**/"+pattern, in.paging)
	}
	if err != nil {
		return sdk.ToolResult{}, err
	}
	return s.formatGlobResult(list), nil
}

func (s scope) formatGlobResult(list *resultPage) sdk.ToolResult {
	return sdk.ToolResult{
		Text:    list.formatText("No files match.") + s.formatNotes(),
		Summary: list.formatSummary(list.shownCount, "file", "files"),
	}
}

func (s scope) listMatchingFiles(ctx context.Context, pattern string, page paging) (*resultPage, error) {
	normalized := normalizeGlob(pattern)
	maxDepth := 0
	if !strings.Contains(pattern, "**") {
		maxDepth = strings.Count(pattern, "/") + 1
	}
	files, _, err := s.walkFiles(ctx, func(path string) bool { return matchGlob(normalized, path) }, maxDepth)
	list := &resultPage{paging: page}
	for i := 0; i < len(files) && !list.hasMore; i++ {
		list.addEntry(s.displayPath(files[i].Path))
	}
	return list, err
}
