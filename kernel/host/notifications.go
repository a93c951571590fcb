package host

import (
	"fmt"
	"log/slog"
	"slices"
	"sync"

	"weft/kernel/sdk"
	"weft/kernel/session"
)

// A notifier shows host-wide notifications in every user session, including those that open later.
type notifier struct {
	logger   *slog.Logger
	sessions *sessionTable
	notified sync.Map // the set of notifications that broadcastOnce has shown

	mu            sync.Mutex // acquired before the lock of sessions, so that each session receives a notification once
	notifications []sdk.Notification
}

func newNotifier(logger *slog.Logger, sessions *sessionTable, initial []sdk.Notification) *notifier {
	r := &notifier{logger: logger, sessions: sessions, notifications: initial}
	for _, n := range initial {
		r.logNotification(n)
	}
	return r
}

func (r *notifier) listNotifications() []sdk.Notification {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.notifications)
}

// registerSession adds s to the session table, and replays the notifications so far to it.
func (r *notifier) registerSession(s *session.Session) {
	r.mu.Lock()
	r.sessions.addSession(s)
	notifications := slices.Clone(r.notifications)
	r.mu.Unlock()
	if s.Header().Kind == sdk.KindUser {
		for _, n := range notifications {
			s.Notify(n)
		}
	}
}

func (r *notifier) broadcastOnce(n sdk.Notification) {
	if _, shown := r.notified.LoadOrStore(n, true); !shown {
		r.broadcastNotification(n)
	}
}

func (r *notifier) broadcastNotification(n sdk.Notification) {
	const maxNotifications = 100
	r.logNotification(n)
	r.mu.Lock()
	if len(r.notifications) < maxNotifications {
		r.notifications = append(r.notifications, n)
	}
	sessions := r.sessions.listSessions()
	r.mu.Unlock()
	for _, s := range sessions {
		if s.Header().Kind == sdk.KindUser {
			s.Notify(n)
		}
	}
}

func (r *notifier) logNotification(n sdk.Notification) {
	switch n.Level {
	case sdk.LevelError:
		r.logger.Error("notification", "text", n.Text)
	case sdk.LevelWarning:
		r.logger.Warn("notification", "text", n.Text)
	default:
	}
}

// newMissingPluginError includes the error notifications so far, because no surface will display them.
func (r *notifier) newMissingPluginError(feature string) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	err := fmt.Errorf("no enabled plugin provides %s", feature)
	for _, n := range r.notifications {
		if n.Level == sdk.LevelError {
			err = fmt.Errorf("%w; %s", err, n.Text)
		}
	}
	return sdk.WithHint(err, "check [plugins] in the settings")
}
