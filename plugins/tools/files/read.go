package files

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"path/filepath"
	"strings"

	"weft/kernel/sdk"
	imageutil "weft/plugins/internal/imageutil"
	"weft/plugins/internal/textutil"
	"weft/plugins/tools/internal/charset"
)

// maxScanBytes bounds the time that one Read spends on a huge file.
const maxScanBytes = 256 << 20

const readDescription = `Read a text file or an image (PNG, JPEG, GIF, WebP). Each line of text comes as its number, a tab, then its exact text.
Returns up to 2000 lines and says how to get the rest; use offset and limit when you know which part you need. Notebooks come as cells.
Read several files in one reply rather than one by one. To find files or text, use Glob or Grep.`

const readSchema = `{
	"type": "object",
	"properties": {
		"file_path": {"type": "string", "minLength": 1, "description": "Absolute, or relative to the working directory"},
		"offset": {"type": "integer", "minimum": 0, "description": "The first line, counted from 1"},
		"limit": {"type": "integer", "minimum": 0, "description": "How many lines"},
		"encoding": {"type": "string", "description": "Overrides detection, such as Shift_JIS; later edits and searches use it too"},
		"raw": {"type": "boolean", "description": "Show a notebook as its JSON, which is what Edit matches"}
	},
	"required": ["file_path"]
}`

type readInput struct {
	Path     string `json:"file_path"`
	Offset   int    `json:"offset"`
	Limit    int    `json:"limit"`
	Raw      bool   `json:"raw"`
	Encoding string `json:"encoding"`
}

func (in readInput) readPage(ctx context.Context, source io.Reader) (page, error) {
	return readPage(ctx, source, max(in.Offset, 1), cmp.Or(in.Limit, defaultLineLimit))
}

func (p *Plugin) newReadTool() sdk.Tool {
	return sdk.TypedTool[readInput]{
		Spec: sdk.ToolSpec{Name: "Read", Description: readDescription, Schema: json.RawMessage(readSchema)},
		Inspect: func(call sdk.Call, in readInput) (sdk.Inspection, error) {
			path := p.resolvePath(call, in.Path)
			return sdk.Inspection{
				Title:    p.workspace.DisplayPath(path),
				Kind:     sdk.ToolKindRead,
				Traits:   sdk.Traits{Trusted: true, ReadOnly: true, Concurrent: true, Interruptible: true},
				Subjects: sdk.Subjects{Reads: []string{path}, Line: in.Offset},
			}, nil
		},
		Call: p.readFile,
	}.Tool()
}

func (p *Plugin) readFile(ctx context.Context, call sdk.Call, in readInput) (sdk.ToolResult, error) {
	f, err := p.loadFile(call, in.Path)
	switch {
	case f.info != nil && f.info.IsDir():
		return sdk.ToolResult{}, sdk.WithHint(err, listDirectory(call, f.path))
	case err != nil:
		return sdk.ToolResult{}, err
	case f.info == nil:
		return sdk.ToolResult{}, p.newNotFoundError(call, f)
	case imageutil.DetectMediaType(f.data) != "":
		return readImage(f)
	}
	state, err := p.readTracker.loadState(call.Session, f.path)
	if err != nil {
		return sdk.ToolResult{}, err
	}
	encodingName := cmp.Or(in.Encoding, state.encodingFor(f.hash))
	text, encoding, err := f.decodeText(encodingName)
	if err != nil {
		return sdk.ToolResult{}, err
	}
	if encodingName != "" || !encoding.Uncertain {
		encodingName = encoding.Name
	}
	if f.isOversized {
		return readOversizedFile(ctx, f, encoding, in)
	}

	displayed, note, isNotebook := text, describeEncoding(text, encoding), false
	if strings.Count(text, "\r") > strings.Count(text, "\r\n") {
		note = strings.TrimSpace(note + " The file has LF line endings, so a CR without an LF does not end a line.")
	}
	if filepath.Ext(f.name) == ".ipynb" && !in.Raw {
		if cells, ok := renderNotebook(text); ok {
			displayed, note, isNotebook = cells, "These are the notebook's cells. Before an Edit, Read its JSON with raw=true.", true
		}
	}
	pg, err := in.readPage(ctx, strings.NewReader(displayed))
	if err != nil {
		return sdk.ToolResult{}, err
	}
	if isNotebook {
		pg.completeLines = nil
	}
	if err := p.readTracker.recordRead(call.Session, f, encodingName, pg.completeLines, textutil.CountLines(text)); err != nil {
		return sdk.ToolResult{}, err
	}
	if text == "" {
		return sdk.ToolResult{Text: f.name + " is empty.", Summary: "empty"}, nil
	}
	return pg.toResult(f.name, textutil.FormatCount(textutil.CountLines(displayed), "line"), note)
}

func readImage(f fileSnapshot) (sdk.ToolResult, error) {
	if f.isOversized {
		return sdk.ToolResult{}, newHintedError(
			"Shrink it with a shell command.",
			"%s is an image of more than %d MiB",
			f.name,
			maxFileBytes>>20,
		)
	}
	prepared, err := imageutil.Prepare(f.data)
	if err != nil {
		return sdk.ToolResult{}, fmt.Errorf("%s cannot be shown: %w", f.name, err)
	}
	return prepared.ToToolResult(f.name), nil
}

// readOversizedFile reads f only up to the end of the requested page, so it reports the size instead of a line
// count.
func readOversizedFile(ctx context.Context, f fileSnapshot, encoding charset.Encoding, in readInput) (sdk.ToolResult, error) {
	r, err := openNonblocking(f.path)
	if err != nil {
		return sdk.ToolResult{}, err
	}
	defer r.Close()
	limitedReader := &io.LimitedReader{R: r, N: maxScanBytes}
	pg, err := in.readPage(ctx, encoding.NewReader(limitedReader))
	if err != nil {
		return sdk.ToolResult{}, err
	}
	note := ""
	if encoding.Name != "" {
		note = "Shown as " + encoding.Name + ". "
	}
	if limitedReader.N == 0 && !pg.hasMore {
		note += fmt.Sprintf("Read stops after %d MiB. Use a shell command such as tail or sed for the rest.", maxScanBytes>>20)
		if pg.lastLine < pg.firstLine {
			return sdk.ToolResult{}, newHintedError(note, "line %d is too far into %s", pg.firstLine, f.name)
		}
	}
	return pg.toResult(f.name, fmt.Sprintf("%d MiB", f.info.Size()>>20), strings.TrimSpace(note))
}

func (pg page) toResult(name, size, note string) (sdk.ToolResult, error) {
	if pg.lastLine < pg.firstLine {
		return sdk.ToolResult{}, newHintedError(
			"Use a smaller offset.",
			"%s has only %s",
			name,
			textutil.FormatCount(pg.lastLine, "line"),
		)
	}
	var notes []string
	if pg.hasMore {
		notes = append(
			notes,
			fmt.Sprintf("Lines %d-%d of %s. Continue with offset=%d.", pg.firstLine, pg.lastLine, size, pg.lastLine+1),
		)
	}
	if pg.hasTruncatedLine {
		notes = append(
			notes,
			fmt.Sprintf(
				"Read a cut line alone (limit=1) for up to %d bytes of it, or use Grep to look further in.",
				maxPageBytes,
			),
		)
	}
	if note != "" {
		notes = append(notes, note)
	}
	result := sdk.ToolResult{Text: strings.TrimSuffix(pg.text, "\n"), Summary: textutil.FormatCount(pg.lastLine, "line")}
	if len(notes) > 0 {
		result.Text += "\n\n[" + strings.Join(notes, " ") + "]"
	}
	if pg.hasMore || pg.firstLine > 1 {
		result.Summary = fmt.Sprintf("lines %d–%d", pg.firstLine, pg.lastLine)
	}
	return result, nil
}
