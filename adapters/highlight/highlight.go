// Package highlight applies a theme's syntax styles to source code. It caches
// results, and can defer work that would delay a frame.
package highlight

import (
	"slices"
	"strings"

	"github.com/alecthomas/chroma/v3"

	"weft/adapters/cache"
	"weft/adapters/styled"
	"weft/themes"
)

// Lexers process well under 1 MB per second, so the input is limited. Code
// beyond MaxBytes, or from a line longer than MaxLineBytes on, remains plain.
const (
	MaxBytes     = 16 << 10
	MaxLineBytes = 1000

	maxBytesPerFrame = 2 << 10
)

// CacheCapacity is the number of cached snippets. Callers must highlight fewer
// per frame: an evicted snippet would be deferred again after every frame.
const CacheCapacity = 600

// A Highlighter highlights code. It is not safe for concurrent use.
type Highlighter struct {
	// lexers also caches misses, because each one scans every filename pattern.
	lexers  *cache.Cache[string, chroma.Lexer]
	results *cache.Cache[snippet, []styled.Line]

	hasBudget   bool // BeginFrame was called
	budgetBytes int
	deferred    []snippet
}

// New returns a highlighter, which defers nothing until [Highlighter.BeginFrame].
func New() *Highlighter {
	return &Highlighter{lexers: cache.New[string, chroma.Lexer](64), results: cache.New[snippet, []styled.Line](CacheCapacity)}
}

// SplitLines sanitizes source and splits it into the rows that a Highlighter takes.
func SplitLines(source string) []string {
	return strings.Split(strings.TrimSuffix(styled.Sanitize(source), "\n"), "\n")
}

// Highlight lexes sanitized rows as one source text. language is a language name
// or a file path; if it is empty or unknown, the rows remain plain.
func (h *Highlighter) Highlight(theme *themes.Theme, language string, rows []string) []styled.Line {
	rowCount, byteCount := 0, 0
	for language != "" && rowCount < len(rows) && len(rows[rowCount]) <= MaxLineBytes && byteCount+len(rows[rowCount]) <= MaxBytes {
		rowCount, byteCount = rowCount+1, byteCount+len(rows[rowCount])
	}
	if rowCount == 0 {
		return plainLines(rows, theme)
	}
	s := snippet{theme, language, strings.Join(rows[:rowCount], "\n")}
	return slices.Concat(h.results.Get(s, func() []styled.Line { return h.highlightOrDefer(s) }), plainLines(rows[rowCount:], theme))
}

// HighlightEach lexes each row separately, so that code that is still streaming
// reuses the cached results of its earlier rows.
func (h *Highlighter) HighlightEach(theme *themes.Theme, language string, rows []string) []styled.Line {
	lines := make([]styled.Line, len(rows))
	for i := range rows {
		lines[i] = h.Highlight(theme, language, rows[i:i+1])[0]
	}
	return lines
}

func (h *Highlighter) highlightOrDefer(s snippet) []styled.Line {
	_, lexerLoaded := h.lexers.Peek(s.lexerKey())
	if !h.hasBudget || lexerLoaded && len(s.source) <= h.budgetBytes {
		h.budgetBytes -= len(s.source)
		return s.highlightWith(h.lexers.Get(s.lexerKey(), s.findLexer))
	}
	h.deferred = append(h.deferred, s)
	rows := strings.Split(s.source, "\n")
	lines := plainLines(rows, s.theme)
	for i, row := range rows { // reuse the results of HighlightEach, to avoid flicker
		if cached, ok := h.results.Peek(snippet{s.theme, s.language, row}); ok {
			lines[i] = cached[0]
		}
	}
	return lines
}

// BeginFrame resets the per-frame budget. Code that exceeds it is returned plain,
// and queued for [Highlighter.TakeJob].
func (h *Highlighter) BeginFrame() { h.hasBudget, h.budgetBytes = true, maxBytesPerFrame }

// A Job highlights deferred code in the background.
type Job struct {
	snippets []snippet
	lexers   map[string]chroma.Lexer
	results  [][]styled.Line
}

// TakeJob dequeues all deferred code. It returns nil if there is none.
func (h *Highlighter) TakeJob() *Job {
	if len(h.deferred) == 0 {
		return nil
	}
	job := &Job{snippets: h.deferred, lexers: map[string]chroma.Lexer{}}
	for _, s := range job.snippets {
		if lexer, loaded := h.lexers.Peek(s.lexerKey()); loaded {
			job.lexers[s.lexerKey()] = lexer
		}
	}
	h.deferred = nil
	return job
}

// Run executes the job. It may be called on any goroutine.
func (j *Job) Run() {
	for _, s := range j.snippets {
		if _, loaded := j.lexers[s.lexerKey()]; !loaded {
			j.lexers[s.lexerKey()] = s.findLexer()
		}
		j.results = append(j.results, s.highlightWith(j.lexers[s.lexerKey()]))
	}
}

// FinishJob caches the results of a job that has run.
func (h *Highlighter) FinishJob(job *Job) {
	for key, lexer := range job.lexers {
		h.lexers.Put(key, lexer)
	}
	for i, s := range job.snippets {
		h.results.Put(s, job.results[i])
	}
}
