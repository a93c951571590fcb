package emulator

import "slices"

// Clone returns an independent copy of t, including the parser state inside an escape sequence or a
// UTF-8 sequence. The size in options is ignored.
func (t *Terminal) Clone(options Options) *Terminal {
	c := *t
	c.piped, c.responses, c.history = options.Piped, nil, t.history.clone(options)
	c.page, c.inactivePage = t.clone(), page{}
	if t.alternate {
		c.inactivePage = t.inactivePage.clone()
	}
	return &c
}

func (p *page) clone() page {
	c := newPage(len(p.rows))
	c.saved = p.saved
	var scratch styledText
	for i, r := range p.rows {
		*c.rows[i] = r.clone(&scratch)
	}
	return c
}

// clone packs cells into text, which is about a twentieth of their size.
func (r *row) clone(scratch *styledText) row {
	c, source := *r, &r.styledText
	c.styledText, c.cells = styledText{}, nil
	if r.form == formCells {
		if !isPackable(r.cells) {
			c.cells = slices.Clone(r.cells)
			return c
		}
		scratch.text, scratch.runs = scratch.text[:0], scratch.runs[:0]
		encodeCells(scratch, r.cells, 0)
		c.form, source = formPacked, scratch
	}
	c.text, c.runs = append(c.text, source.text...), append(c.runs, source.runs...)
	return c
}

// isPackable reports whether every character in cells has its natural width, so that text alone can
// represent them.
func isPackable(cells []cell) bool {
	for col := 0; col < len(cells); {
		width := firstCharWidth(cells[col:])
		if width != widthAt(col, cells[col].char) {
			return false
		}
		col += width
	}
	return true
}
