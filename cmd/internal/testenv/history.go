package testenv

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

func (m *MockModel) validateRequest(request string) {
	if err := validateHistory(request); err != nil {
		m.errorf("invalid request history: %v\n%s", err, request)
	}
	if n := len(
		m.requests,
	); n > 0 && !m.AllowBranching.Load() && gjson.Get(request, "tools").Exists() &&
		gjson.Get(request, "messages.#").Int() > 1 {
		if previous, current := extractBlocks(
			m.requests[n-1],
		), extractBlocks(
			request,
		); len(current) < len(previous) ||
			!slices.Equal(previous, current[:len(previous)]) {
			m.errorf("the request does not extend the previous request:\n%s\n%s", previous, current)
		}
	}
}

var cacheControlPattern = regexp.MustCompile(`,"cache_control":\{[^}]*\}`)

func extractBlocks(request string) (blocks []string) {
	for _, block := range gjson.Get(request, "[tools,system,messages.#.content]|@flatten:{\"deep\":true}").Array() {
		blocks = append(blocks, cacheControlPattern.ReplaceAllString(block.Raw, ""))
	}
	return blocks
}

func validateHistory(request string) error {
	var pendingCalls []string
	for _, message := range gjson.Get(request, "messages").Array() {
		var calls, results []string
		for _, block := range message.Get("content").Array() {
			switch block.Get("type").Str {
			case "tool_use":
				calls = append(calls, block.Get("id").Str)
			case "tool_result":
				results = append(results, block.Get("tool_use_id").Str)
			case "text":
				if strings.TrimSpace(block.Get("text").Str) == "" {
					return fmt.Errorf("a blank text block in %s", message.Raw)
				}
			}
		}
		if !slices.Equal(pendingCalls, results) {
			return fmt.Errorf("the calls %v have the results %v", pendingCalls, results)
		}
		pendingCalls = calls
	}
	if len(pendingCalls) > 0 {
		return fmt.Errorf("the calls %v have no results", pendingCalls)
	}
	return nil
}
