package terminal

import (
	"bytes"
	"image"
	"io"
	"slices"
	"unicode/utf8"

	"github.com/charmbracelet/colorprofile"
	uv "github.com/charmbracelet/ultraviolet"
	"github.com/charmbracelet/x/ansi"
	"github.com/clipperhouse/displaywidth"

	"weft/adapters/cache"
	"weft/adapters/styled"
	"weft/themes"
)

// A Frame is the content of the window. Content outside Width and Height is clipped.
type Frame struct {
	Width, Height int
	Lines         []styled.Line
	Canvas        themes.Style
	Cursor        *image.Point // nil hides the cursor
}

type painter struct {
	out        io.Writer
	pending    *bytes.Buffer
	renderer   *uv.TerminalRenderer
	cells      *uv.RenderBuffer
	styleCache *cache.Cache[themes.Style, uv.Style]
	lastFrame  Frame
	// usesGraphemeWidth is set if the terminal measures text by grapheme cluster, as weft does.
	usesGraphemeWidth bool
}

func newPainter(out io.Writer, env []string, profile colorprofile.Profile) painter {
	p := painter{out: out, pending: new(bytes.Buffer), styleCache: cache.New[themes.Style, uv.Style](256)}
	p.renderer = uv.NewTerminalRenderer(p.pending, env)
	p.renderer.SetColorProfile(max(profile, colorprofile.ASCII))
	p.renderer.SetFullscreen(true)
	p.renderer.SetRelativeCursor(false)
	p.renderer.SetScrollOptim(true)
	// WcWidth builds a 2 MB table, so setRow enables it only for a character whose two widths can differ.
	p.renderer.SetWidthMethod(ansi.GraphemeWidth)
	p.lastFrame.Cursor = &image.Point{X: -1}
	return p
}

// Redraw makes the next paint start from an erased window.
func (p *painter) Redraw() { p.cells = nil }

// Paint writes the cells that differ from the last frame, in one write.
func (p *painter) Paint(frame Frame) error {
	if p.cells == nil || frame.Width != p.lastFrame.Width || frame.Height != p.lastFrame.Height || frame.Canvas != p.lastFrame.Canvas {
		p.cells, p.lastFrame.Lines = uv.NewRenderBuffer(frame.Width, frame.Height), nil
		p.renderer.Resize(frame.Width, frame.Height)
		p.renderer.Erase()
	}
	frame.Lines = append(frame.Lines, make([]styled.Line, max(0, frame.Height-len(frame.Lines)))...)[:frame.Height]
	for y, line := range frame.Lines {
		if y >= len(p.lastFrame.Lines) || !slices.Equal(line, p.lastFrame.Lines[y]) {
			p.setRow(y, line, frame.Canvas)
		}
	}
	p.renderer.Render(p.cells)
	if frame.Cursor != nil {
		p.renderer.MoveTo(min(frame.Cursor.X, frame.Width-1), min(frame.Cursor.Y, frame.Height-1))
	}
	wasVisible := p.lastFrame.Cursor != nil
	p.lastFrame = frame
	if p.renderer.Buffered() == 0 && p.pending.Len() == 0 && wasVisible == (frame.Cursor != nil) {
		return nil
	}
	return p.flushOutput(wasVisible, frame.Cursor != nil)
}

func (p *painter) flushOutput(wasVisible, isVisible bool) error {
	const maxUnsynchronizedBytes = 32 // output this small cannot flicker
	isSynchronized := p.renderer.Buffered() > maxUnsynchronizedBytes
	if isSynchronized {
		p.pending.WriteString(ansi.SetModeSynchronizedOutput)
	}
	if wasVisible && (isSynchronized || !isVisible) {
		p.pending.WriteString(ansi.HideCursor)
	}
	if err := p.renderer.Flush(); err != nil {
		return err
	}
	if isVisible && (isSynchronized || !wasVisible) {
		p.pending.WriteString(ansi.ShowCursor)
	}
	if isSynchronized {
		p.pending.WriteString(ansi.ResetModeSynchronizedOutput)
	}
	_, err := p.pending.WriteTo(p.out)
	return err
}

func (p *painter) setRow(y int, line styled.Line, canvas themes.Style) {
	row, x := p.cells.Lines[y], 0
spans:
	for _, span := range line {
		cell := uv.Cell{Style: p.convertStyle(span.Style.Inherit(canvas)), Link: uv.Link{URL: span.Link}}
		for clusters := displaywidth.StringGraphemes(span.Text); clusters.Next(); {
			// Control characters have no width, so none can reach the terminal.
			cell.Content, cell.Width = clusters.Value(), clusters.Width()
			if cell.Width == 0 {
				continue
			}
			if x+cell.Width > len(row) {
				break spans
			}
			if len(cell.Content) > 1 && !p.usesGraphemeWidth && !hasUnambiguousWidth(cell.Content) {
				p.renderer.SetWidthMethod(ansi.WcWidth)
			}
			row[x] = cell
			clear(row[x+1 : x+cell.Width])
			x += cell.Width
		}
	}
	blank := uv.Cell{Content: " ", Width: 1, Style: p.convertStyle(themes.Style{Bg: canvas.Bg})}
	for ; x < len(row); x++ {
		row[x] = blank
	}
	p.cells.TouchLine(0, y, len(row))
}

// hasUnambiguousWidth reports whether cluster is a single Latin letter, punctuation mark
// or drawing character, whose width is the same under both width methods.
func hasUnambiguousWidth(cluster string) bool {
	r, size := utf8.DecodeRuneInString(cluster)
	return size == len(cluster) && (r < 0x300 || r >= 0x2010 && r < 0x2600 || r >= 0x2713 && r < 0x2900)
}

func (p *painter) convertStyle(style themes.Style) uv.Style {
	return p.styleCache.Get(style, func() uv.Style { return styled.ToTerminalStyle(style) })
}
