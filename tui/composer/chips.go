package composer

import (
	"fmt"
	"slices"
	"strings"
)

// A paste that exceeds either limit is shown as a chip.
const (
	maxInlinePasteLines = 15
	maxInlinePasteBytes = 2000
)

// A Chip is a label that represents longer text in the editor. Cursor movement and
// deletion treat it as one character.
type Chip struct {
	Label string `json:"label"`
	Text  string `json:"text"`
}

// A Draft is an editor's content, as it is stored.
type Draft struct {
	DisplayText string `json:"text"`
	Chips       []Chip `json:"chips,omitempty"`
}

// Text returns DisplayText with each chip's label replaced by its text.
func (d Draft) Text() string {
	if len(d.Chips) == 0 {
		return d.DisplayText
	}
	var pairs []string
	for _, c := range d.Chips {
		pairs = append(pairs, c.Label, c.Text)
	}
	return strings.NewReplacer(pairs...).Replace(d.DisplayText)
}

// Draft returns the content, with the chips whose labels still occur in it.
func (e *Editor) Draft() Draft {
	d := Draft{DisplayText: strings.Join(e.lines, "\n")}
	for _, c := range e.chips {
		if strings.Contains(d.DisplayText, c.Label) {
			d.Chips = append(d.Chips, c)
		}
	}
	return d
}

// Load replaces the content with d, and clears the undo history.
func (e *Editor) Load(d Draft) {
	*e = Editor{killBuffer: e.killBuffer, width: e.width, version: e.version + 1, chips: slices.Clone(d.Chips)}
	e.chips = slices.DeleteFunc(e.chips, func(c Chip) bool { return c.Label == "" })
	e.spliceText(position{}, position{}, sanitizeText(d.DisplayText))
}

// Paste inserts text, as a chip if it is long. Pasting the same text directly after
// its chip expands the chip.
func (e *Editor) Paste(text string) {
	text = sanitizeText(text)
	lineCount := strings.Count(strings.TrimSuffix(text, "\n"), "\n") + 1
	chipIndex := slices.IndexFunc(e.chips, func(c Chip) bool {
		return c.Text == text && strings.HasSuffix(e.currentLine()[:e.col], c.Label)
	})
	switch {
	case chipIndex >= 0:
		e.replaceRange(position{e.row, e.col - len(e.chips[chipIndex].Label)}, e.cursorPosition(), text)
	case lineCount > maxInlinePasteLines:
		e.InsertChip(fmt.Sprintf("%d lines pasted", lineCount), text)
	case len(text) > maxInlinePasteBytes:
		e.InsertChip(fmt.Sprintf("%.1f kB pasted", float64(len(text))/1000), text)
	default:
		e.Insert(text)
	}
}

// InsertChip inserts a chip for text at the cursor. Its label contains name and a unique number.
func (e *Editor) InsertChip(name, text string) {
	chip := Chip{Text: text}
	hasSameLabel := func(c Chip) bool { return c.Label == chip.Label }
	for n := len(e.chips) + 1; chip.Label == "" || slices.ContainsFunc(e.chips, hasSameLabel); n++ {
		// No-break spaces prevent the label from wrapping, and from matching typed text.
		chip.Label = strings.ReplaceAll(sanitizeText(fmt.Sprintf("[#%d %s]", n, name)), " ", "\u00a0")
	}
	e.chips = append(e.chips, chip)
	e.Insert(chip.Label)
}

// findChipBounds returns the bounds of the chip that contains p, or p twice if there is none.
func (e *Editor) findChipBounds(p position) (start, end position) {
	for _, c := range e.chips {
		line := e.lines[p.row]
		from := max(0, p.col-len(c.Label)+1)
		if i := strings.Index(line[from:min(len(line), p.col+len(c.Label)-1)], c.Label); i >= 0 {
			return position{p.row, from + i}, position{p.row, from + i + len(c.Label)}
		}
	}
	return p, p
}

// expandToChipBounds orders from and to, and extends the range so that it splits no chip.
func (e *Editor) expandToChipBounds(from, to position) (position, position) {
	if to.isBefore(from) {
		from, to = to, from
	}
	if len(e.lines) > 0 {
		from, _ = e.findChipBounds(from)
		_, to = e.findChipBounds(to)
	}
	return from, to
}

// killRange moves a range to the kill buffer. It expands chips, because another draft would not have them.
func (e *Editor) killRange(from, to position) {
	if removed := e.replaceRange(from, to, ""); removed != "" {
		e.killBuffer = Draft{removed, e.chips}.Text()
	}
}
