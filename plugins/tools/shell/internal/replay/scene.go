package replay

import (
	"cmp"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/charmbracelet/x/ansi"

	"weft/kernel/sdk"
	"weft/kernel/sdk/view"
	"weft/plugins/internal/textutil"
)

func (p *player) buildScene() sdk.Scene {
	f, summary := p.playback.frame.Load(), p.recording.currentSummary()
	// Below the screen are a line for notifications, the bar, and the input if it is open.
	availableSize := sdk.Size{Width: p.size.Width, Height: p.size.Height - 2}
	if p.prompt != "" {
		availableSize.Height--
	}
	availableSize.Height = max(1, availableSize.Height)
	visible := p.viewport.renderFrame(f, availableSize, p.pattern)
	if p.prompt != "" {
		visible.Cursor = nil
	}
	visible.Rows = append(
		visible.Rows,
		p.renderStatusRow(f, summary, availableSize),
		p.renderProgressRow(f, summary, availableSize),
	)

	scene := sdk.Scene{Title: p.formatTitle(f, summary), View: view.View{Terminal: &visible}, Hints: p.buildHints(f)}
	if p.prompt != "" {
		input := &view.Input{ID: strconv.Itoa(p.promptCount), Label: string(p.prompt), Placeholder: "text that was on the screen"}
		if p.prompt == promptSave {
			input.Value, input.Placeholder = p.recording.name(), "a file or a directory"
		}
		scene.View = view.NewStack(scene.View, view.View{Input: input})
	}
	return scene
}

func (p *player) formatTitle(f *frame, summary recordingSummary) string {
	details := "   " + formatSize(f.columns, f.rows)
	if summary.status != "" {
		details = "   " + truncateToLine(summary.status, maxStatusWidth) + details
	}
	const prefix = "Replay  "
	width := max(minCommandWidth, p.size.Width-ansi.StringWidth(prefix+details))
	return prefix + truncateToLine(cmp.Or(p.recording.header.Command, p.recording.name()), width) + details
}

func (p *player) renderStatusRow(f *frame, summary recordingSummary, availableSize sdk.Size) view.Row {
	message := view.Span{Role: view.RoleMuted}
	origin := p.viewport.origin
	switch {
	case p.search != nil:
		message.Text = fmt.Sprintf("Searching for %q…", p.query)
	case p.statusMessage.Text != "":
		message = p.statusMessage
	case summary.readErr != nil:
		message = view.Span{Text: "The recording is truncated: " + summary.readErr.Error(), Role: view.RoleWarning}
	case f.columns > availableSize.Width || f.rows > availableSize.Height:
		message.Text = fmt.Sprintf("rows %d–%d, columns %d–%d · h/j/k/l pan",
			origin.Y+1, min(f.rows, origin.Y+availableSize.Height), origin.X+1, min(f.columns, origin.X+availableSize.Width))
		if p.viewport.panned {
			message.Text += " · f follow"
		}
	}
	message.Text = truncateToLine(message.Text, availableSize.Width)
	return view.Row{message}
}

// A progressBar is the position and width of the progress bar in the last scene.
type progressBar struct {
	view.Point
	width int
}

func (b progressBar) fractionAt(at view.Point) (fraction float64, on bool) {
	x := at.X - b.X
	return float64(x) / float64(max(1, b.width-1)), at.Y == b.Y && x >= 0 && x < b.width
}

func (p *player) renderProgressRow(f *frame, summary recordingSummary, availableSize sdk.Size) view.Row {
	duration := max(summary.duration, f.position.time)
	icon, fraction := "▶ ", float64(f.position.time)/float64(max(1, duration))
	if f.ended {
		icon, fraction = "■ ", 1
	} else if f.paused {
		icon = "‖ "
	}
	total := formatDuration(duration)
	details := fmt.Sprintf("  %*s / %s", len(total), formatDuration(f.position.time), total)
	if !summary.complete {
		details += "+"
	}
	details += fmt.Sprintf("  %4g×", f.speed)
	if f.skipIdle {
		details += "  skipping idle"
	}
	p.bar = progressBar{view.Point{X: 2, Y: availableSize.Height + 1}, max(2, availableSize.Width-ansi.StringWidth(icon+details))}
	played := int(math.Round(fraction * float64(p.bar.width-1)))
	return view.Row{
		{Text: icon + strings.Repeat("━", played) + "●", Role: view.RoleAccent},
		{Text: strings.Repeat("─", p.bar.width-1-played), Role: view.RoleMuted},
		{Text: details},
	}
}

func (p *player) buildHints(f *frame) []view.Action {
	if p.prompt != "" {
		return []view.Action{{Key: "enter", Label: strings.ToLower(strings.Fields(string(p.prompt))[0])}}
	}
	hint := func(key, label string) view.Action { return view.Action{Key: key, Label: label, ID: key} }
	toggle := "pause"
	if f.paused || f.ended {
		toggle = "play"
	}
	hints := []view.Action{
		hint("space", toggle), {Key: "←/→", Label: "seek"}, {Key: ",/.", Label: "step"}, {Key: "+/-", Label: "speed"},
		hint("i", "skip idle"), hint("/", "search"),
	}
	if p.query != "" {
		hints = append(hints, hint("n", "next"))
	}
	return append(hints, hint("c", "copy"), hint("s", "save"))
}

const minCommandWidth, maxStatusWidth = 12, 40

// truncateToLine is [textutil.OneLine] with a limit in terminal columns instead of runes.
func truncateToLine(text string, width int) string {
	return ansi.Truncate(textutil.CollapseWhitespace(view.StripControls(text)), width, "…")
}

func formatSize(columns, rows int) string { return fmt.Sprintf("%d×%d", columns, rows) }

func formatDuration(d time.Duration) string {
	seconds := int(d / time.Second)
	if d >= time.Hour {
		return fmt.Sprintf("%d:%02d:%02d", seconds/3600, seconds/60%60, seconds%60)
	}
	return fmt.Sprintf("%d:%02d", seconds/60, seconds%60)
}
