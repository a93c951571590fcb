package turn

import (
	"fmt"

	"weft/kernel/sdk"
)

const (
	// maxRapidCompactions is how many compactions may each follow the previous one within rapidReplyCount replies.
	maxRapidCompactions = 4
	rapidReplyCount     = 2
)

var errThrashing = fmt.Errorf("%w: the context filled again within %d replies after each of %d compactions",
	sdk.ErrOverflow, rapidReplyCount, maxRapidCompactions)

// A thrashGuard counts a turn's compactions across its requests.
type thrashGuard struct {
	compactionCount int
	replyCount      int // since the last compaction that counted
	omittedCount    int // of the last compaction
}

func (g *thrashGuard) recordReply() {
	g.replyCount++
	if g.replyCount > rapidReplyCount {
		*g = thrashGuard{}
	}
}

// recordCompaction counts c unless the turn is making progress: c only cleared old
// results, or omitted fewer than the compaction before. wasOverLimit says that the
// provider rejected the last request as too long, or counted it above the input limit.
func (g *thrashGuard) recordCompaction(c sdk.Compaction, wasOverLimit bool) {
	isConverging := len(c.Omitted) > 0 && len(c.Omitted) < g.omittedCount
	isOnlyClearing := c.SummarizedSeq == 0 && len(c.Omitted) == 0
	if wasOverLimit || !isConverging && !isOnlyClearing {
		g.compactionCount, g.replyCount = g.compactionCount+1, 0
	}
	g.omittedCount = len(c.Omitted)
}

func (g *thrashGuard) isTripped() bool { return g.compactionCount >= maxRapidCompactions }
