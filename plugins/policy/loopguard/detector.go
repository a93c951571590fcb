package loopguard

import (
	"crypto/sha256"
	"encoding/json/jsontext"
	"fmt"
	"regexp"
	"slices"
	"sync"

	"weft/kernel/sdk"
)

// A fingerprint identifies a call together with its result.
type fingerprint [sha256.Size]byte

// durationPattern matches a measured duration. Whole seconds do not match, because they are
// usually a countdown or an age that a poll is watching.
var durationPattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\d+\.\d+ ?(?:s|secs?|seconds)\b|\d+(?:\.\d+)? ?[mµun]s\b|duration_ms:? [\d.]+`)
})

// outputFilePattern matches the content hash in the name of a file that stores a truncated output.
var outputFilePattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`[0-9a-f]{24,}\.txt\b`)
})

// normalizeText returns the part of result.Text that indicates progress.
func normalizeText(result sdk.ToolResult) string {
	if result.JobID != "" {
		return "" // the text names a new job each time
	}
	text := durationPattern().ReplaceAllLiteralString(result.Text, "\x00")
	// A duration also changes the content hash. Without one, the hash shows progress in the omitted output.
	if result.IsError || text != result.Text {
		return outputFilePattern().ReplaceAllLiteralString(text, "\x00")
	}
	return text
}

func computeFingerprint(call sdk.FinishedCall) fingerprint {
	input := slices.Clone(call.Input)
	// Input that has no canonical form stays as it is, and is compared by its bytes.
	_ = input.Canonicalize(jsontext.CanonicalizeRawInts(false))
	hash := sha256.New()
	fmt.Fprintf(hash, "%s\x00%s\x00%t\x00%s", call.Tool, []byte(input), call.Result.IsError, normalizeText(call.Result))
	for _, image := range call.Result.Images {
		fmt.Fprintf(hash, "\x00%s", image.Artifact) // named after its content
	}
	return fingerprint(hash.Sum(nil))
}

// A detector finds repeats in one turn. It compares sets of fingerprints and not
// sequences, so a cycle of any length, order or batching costs the same per round.
type detector struct {
	seen         map[fingerprint]bool // all fingerprints of the turn
	cycle        map[fingerprint]bool // fingerprints since the last round that made progress
	repeats      map[fingerprint]int  // repeat counts since cycle last grew
	highestCount int
}

// recordRound returns how often the most frequent call of the cycle has occurred, and
// its tool. It returns 0 unless this round raised that count.
func (d *detector) recordRound(calls []sdk.FinishedCall) (repeatCount int, tool string) {
	tools := make(map[fingerprint]string, len(calls))
	hasProgress := false
	for _, call := range calls {
		key := computeFingerprint(call)
		isWaiting := call.Traits.WaitsForJob && !call.Result.IsError
		hasProgress = hasProgress || isWaiting || !d.seen[key]
		tools[key], d.seen[key] = call.Tool, true
	}
	if hasProgress {
		d.cycle = map[fingerprint]bool{}
	}
	cycleLength := len(d.cycle)
	for key := range tools {
		d.cycle[key] = true
	}
	if len(d.cycle) > cycleLength {
		d.repeats, d.highestCount = map[fingerprint]int{}, 1
		return 0, ""
	}
	for key, name := range tools {
		d.repeats[key]++
		if count := 1 + d.repeats[key]; count > d.highestCount {
			d.highestCount, repeatCount, tool = count, count, name
		}
	}
	return repeatCount, tool
}
