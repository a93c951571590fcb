package services

import "weft/kernel/sdk"

const (
	// BoardKey is the key of the board's RPC service.
	BoardKey sdk.RPCServiceKey = "weft.board/v1"
	// BoardPluginID is the plugin whose Save frames signal that [ListCards] may have a new result.
	BoardPluginID = "weft.board"
)

// ListCards returns the cards of a session's board, in order.
var ListCards = Operation[SessionRef, []Card]{BoardKey, "cards"}

// A Card is one item on the board.
type Card struct {
	ID     int    `json:"id"`
	Text   string `json:"text"`
	Status string `json:"status"` // "pending", "in_progress" or "completed"
	// UserEdited marks a card that the user added or edited.
	UserEdited bool `json:"person,omitempty"`
}
