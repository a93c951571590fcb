package sdk

import (
	"context"
	"time"
)

// Placement determines when a [ContextContributor] is called and where its text is inserted.
type Placement string

// The placements.
const (
	// PlacementSystem is collected when a turn starts. The first text becomes a fixed part of the system prompt; a
	// later change is sent as a new message.
	PlacementSystem Placement = "system"
	// PlacementRoundStart is collected before each request, and sent if it differs from the contributor's previous
	// text.
	PlacementRoundStart Placement = "round"
	// PlacementBarrier is collected once all calls of a reply have a result, and is always sent.
	PlacementBarrier Placement = "barrier"
)

// A ContextContributor gives the model text that users do not see in the transcript.
type ContextContributor struct {
	ID        string
	Placement Placement
	Order     int           // lower comes first
	Timeout   time.Duration // defaults to 10 s
	// Contribute returns "" to add nothing. The turn waits for each contributor in order, for at most Timeout. An
	// error is shown as a warning once per turn, and the turn continues.
	Contribute func(ctx context.Context, s Session) (string, error)
}
