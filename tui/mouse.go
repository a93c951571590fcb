package tui

import (
	"image"
	"time"

	tea "charm.land/bubbletea/v2"

	"weft/adapters/styled"
	"weft/tui/completion"
	"weft/tui/internal/widget"
	"weft/tui/transcript"
)

// markerColumns is the width of the left margin in which a click expands or collapses a block.
const markerColumns = 3

// mouseEnv is the layout in which a mouse event is resolved.
type mouseEnv struct {
	lastFrame       []styled.Line
	transcriptWidth int
}

// A mouseHandler converts mouse events to actions, and maintains the selection in transcript.
type mouseHandler struct {
	transcript *transcript.View

	pressPosition image.Point
	pressTime     time.Time
	clickCount    int // 2 for a double click
	isPressed     bool
	hasSelection  bool
}

func (h *mouseHandler) clearSelection() {
	h.hasSelection = false
	h.transcript.ClearSelection()
}

func (h *mouseHandler) handleMouse(env mouseEnv, msg tea.MouseMsg) action {
	mouse := msg.Mouse()
	position := image.Pt(mouse.X, mouse.Y)
	switch msg.(type) {
	case tea.MouseWheelMsg:
		return h.handleWheel(env, mouse)
	case tea.MouseClickMsg:
		return h.handleClick(env, mouse)
	case tea.MouseMotionMsg:
		if h.isPressed && (h.hasSelection || position != h.pressPosition) {
			h.extendSelection(position)
		}
	case tea.MouseReleaseMsg:
		wasPressed := h.isPressed
		h.isPressed = false
		if wasPressed && h.hasSelection {
			return action{copyTextMsg{h.transcript.SelectedText()}}
		}
		if wasPressed && position.X < markerColumns {
			h.transcript.ToggleAt(position.Y)
		}
	}
	return nil
}

func (h *mouseHandler) handleClick(env mouseEnv, mouse tea.Mouse) action {
	h.clearSelection()
	if clicked := widget.FindClickedAction(env.lastFrame, mouse); clicked != nil {
		return action{clickMsg{completion.ClickMsg{Action: clicked}}}
	}
	if mouse.Button != tea.MouseLeft || mouse.Y >= h.transcript.Height() || mouse.X >= env.transcriptWidth {
		return nil
	}
	position, clickCount := image.Pt(mouse.X, mouse.Y), 1
	if position == h.pressPosition && time.Since(h.pressTime) <= doublePressTimeout {
		clickCount = h.clickCount + 1
	}
	h.pressPosition, h.pressTime, h.clickCount = position, time.Now(), clickCount
	h.isPressed, h.hasSelection = true, clickCount > 1
	if h.hasSelection {
		h.transcript.SelectAround(position, clickCount > 2)
	}
	return nil
}

// extendSelection selects up to position, and scrolls if that is at the transcript's top or bottom edge.
func (h *mouseHandler) extendSelection(position image.Point) {
	h.hasSelection = true
	h.transcript.Select(h.pressPosition, position)
	switch {
	case position.Y >= h.transcript.Height():
		h.transcript.Scroll(1)
	case position.Y == 0 && h.pressPosition.Y > 0:
		h.transcript.Scroll(-1)
	}
}

func (h *mouseHandler) handleWheel(env mouseEnv, mouse tea.Mouse) action {
	rows, isInTopArea := widget.ScrollRows(mouse.Button.String(), 0), mouse.Y < h.transcript.Height()
	switch {
	case rows == 0:
	case isInTopArea && mouse.X >= env.transcriptWidth:
		return action{scrollSidebarMsg{rows}}
	case isInTopArea:
		h.transcript.Scroll(rows)
	default:
		return action{scrollDialogMsg{rows}}
	}
	return nil
}
