package sessionevents

import (
	"fmt"
	"strings"
	"time"

	"weft/kernel/sdk"
)

// Notification converts a notification, retry or compaction event to a notification. For any other event, it
// returns false.
func (e Event) Notification() (sdk.Notification, bool) {
	switch {
	case e.Item.Notification != nil:
		return *e.Item.Notification, true
	case e.Retry != nil:
		delay := max(0, time.Until(e.Retry.Until)).Round(100 * time.Millisecond)
		text := fmt.Sprintf("retry %d of %d in %v: %s", e.Retry.Attempt, e.Retry.MaxAttempts, delay, e.Retry.Reason)
		return sdk.Notification{Level: sdk.LevelWarning, Text: text}, true
	case e.Compaction != nil:
		before, after := e.Compaction.TokensBefore, e.Compaction.TokensAfter
		return sdk.Notification{Text: fmt.Sprintf("compacted the context from about %d tokens to %d", before, after)}, true
	}
	return sdk.Notification{}, false
}

// InitialNotifications returns the notifications that a surface shows when it attaches.
func (t *Tracker) InitialNotifications() (notifications []sdk.Notification) {
	for _, item := range t.Items {
		if item.Notification != nil && item.Seq == 0 {
			notifications = append(notifications, *item.Notification)
		}
	}
	for _, entry := range t.Queue {
		if entry.Text() != "" {
			text := "A message that was queued in the session is sent first: " + entry.Text()
			notifications = append(notifications, sdk.Notification{Level: sdk.LevelWarning, Text: text})
		}
	}
	return notifications
}

// CallTitle returns the call's tool name and the first line of its title.
func CallTitle(c *sdk.CallItem) string {
	title, _, isMultiline := strings.Cut(strings.TrimSpace(c.Tool+" "+c.Title), "\n")
	if isMultiline {
		return title + " ..."
	}
	return title
}
