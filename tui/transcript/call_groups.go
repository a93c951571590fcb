package transcript

import (
	"fmt"
	"slices"
	"strings"

	"weft/adapters/styled"
	"weft/kernel/sdk"
)

// minGroupSize is the least number of consecutive read-only calls that collapse
// into one line.
const minGroupSize = 3

func isGroupableCall(item sdk.Item) bool {
	c := item.Call
	return c != nil && c.ReadOnly && c.Result != nil && !c.Result.IsError && c.Result.Display.IsZero()
}

func isInvisible(item sdk.Item) bool {
	hasText := func(b sdk.ContentBlock) bool { return strings.TrimSpace(b.Text) != "" }
	return item.ContextMessage != nil || item.Reply != nil && !slices.ContainsFunc(item.Reply.Blocks, hasText)
}

// findAdjacentCalls returns the indexes of up to limit groupable calls next to
// index, in direction -1 or 1.
func (v *View) findAdjacentCalls(index, direction, limit int) (group []int) {
	items := v.state.Items
	for i := index + direction; i >= 0 && i < len(items) && len(group) < limit; i += direction {
		if isGroupableCall(items[i]) && !v.isExpanded(i+1) {
			group = append(group, i)
		} else if !isInvisible(items[i]) {
			break
		}
	}
	return group
}

// renderCallGroup returns the rows for the item at index if it is in a collapsed
// group. The group's first item has its line, and the others have no rows.
func (v *View) renderCallGroup(index int) (rows []styled.Line, isGrouped bool) {
	if !isGroupableCall(v.state.Items[index]) || v.isExpanded(index+1) {
		return nil, false
	}
	precedingCount := len(v.findAdjacentCalls(index, -1, minGroupSize-1))
	if precedingCount+1+len(v.findAdjacentCalls(index, 1, minGroupSize-1)) < minGroupSize {
		return nil, false
	}
	if precedingCount > 0 {
		return nil, true
	}
	var tools, titles []string
	counts := map[string]int{}
	for _, i := range append([]int{index}, v.findAdjacentCalls(index, 1, len(v.state.Items))...) {
		c := v.state.Items[i].Call
		counts[c.Tool]++
		if counts[c.Tool] == 1 {
			tools = append(tools, c.Tool)
		}
		if len(titles) < v.width/3 {
			titles = append(titles, c.Title)
		}
	}
	for i, tool := range tools {
		if counts[tool] > 1 {
			tools[i] = fmt.Sprintf("%s ×%d", tool, counts[tool])
		}
	}
	marker := styled.Text(v.renderer.Theme.Success, "● ")
	line := v.renderTitleLine(marker, strings.Join(tools, ", "), " "+strings.Join(titles, ", "), "")
	if v.followsOneLineCall(index) {
		return []styled.Line{line}, true
	}
	return []styled.Line{nil, line}, true
}

func (v *View) isExpanded(entry int) bool {
	return v.expanded || v.expandedEntries[entry] || v.searchEntry == entry
}

// ToggleAt expands or collapses the call, or the group of calls, at screen row y.
func (v *View) ToggleAt(y int) {
	if y < 0 || y >= len(v.visibleRows) {
		return
	}
	index := v.visibleRows[y].entry - 1
	if index < 0 || index >= len(v.state.Items) || v.state.Items[index].Call == nil && v.state.Items[index].Record == nil {
		return
	}
	v.scrollAnchor = new(v.visibleRows[0])
	if _, isGrouped := v.renderCallGroup(index); isGrouped {
		for _, i := range v.findAdjacentCalls(index, 1, len(v.state.Items)) {
			v.expandedEntries[i+1] = true
		}
	}
	v.expandedEntries[index+1] = !v.expandedEntries[index+1]
}
