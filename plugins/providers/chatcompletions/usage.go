package chatcompletions

import (
	"github.com/tidwall/gjson"

	"weft/kernel/sdk"
)

const ticksPerDollar = 1e10

// readUsage returns the cumulative token counts in chunk, and the cost if the server reports it.
func readUsage(chunk gjson.Result) (usage sdk.Usage, cost float64) {
	u := chunk.Get("usage")
	if !u.IsObject() {
		u = chunk.Get("x_groq.usage")
		if !u.IsObject() {
			return sdk.Usage{}, 0
		}
	}
	prompt := readCount(u, "prompt_tokens")
	cached := max(readCount(u, "prompt_tokens_details.cached_tokens", "prompt_cache_hit_tokens", "cached_tokens"),
		readCount(chunk, "timings.cache_n"))
	usage.CacheRead = min(cached, prompt)
	usage.CacheWrite = min(readCount(u, "prompt_tokens_details.cache_write_tokens"), prompt-usage.CacheRead)
	usage.Input = prompt - usage.CacheRead - usage.CacheWrite
	// xAI includes reasoning tokens only in total_tokens.
	usage.Output = max(readCount(u, "completion_tokens"), readCount(u, "total_tokens")-prompt)

	cost = u.Get("cost").Num + u.Get("cost_in_usd_ticks").Num/ticksPerDollar
	if u.Get("is_byok").Bool() { // then cost is only the router's fee
		cost += u.Get("cost_details.upstream_inference_cost").Num
	}
	if isInRange := cost > 0 && cost < 1e6; !isInRange {
		cost = 0
	}
	return usage, cost
}

// readCount returns the first positive count at one of paths in object, or 0.
func readCount(object gjson.Result, paths ...string) int {
	for _, path := range paths {
		if n := object.Get(path).Num; n >= 1 && n < 1<<31 {
			return int(n)
		}
	}
	return 0
}
