package host

import (
	"cmp"
	"context"
	"errors"

	"weft/kernel/sdk"
	"weft/kernel/session"
	"weft/kernel/turn"
)

// withSession opens the session that target names, if necessary, and calls callback with it.
// The session is not released until callback returns.
func (h *Host) withSession(ctx context.Context, target sdk.Target, callback func(*Host, *session.Session) error) error {
	id, err := h.resolveTarget(ctx, target)
	if err != nil {
		return err
	}
	header := sdk.Header{ID: id}
	if id == "" {
		header = session.NewHeader(h.workspace.Project().Root)
	}
	defer h.project.RetainSession(header.ID)()
	host, s, opened, err := h.findOrOpenSession(ctx, target, header, id == "")
	if err != nil {
		return err
	}
	if opened {
		host.initializeSession(ctx, s)
	}
	if target.Latest && id == "" {
		s.Notify(sdk.Notification{Level: sdk.LevelInfo, Text: "This project has no earlier session, so this is a new one."})
	}
	return callback(host, s)
}

// findOrOpenSession returns the open session with header.ID, or else creates or loads it and reports opened.
// It blocks only other attempts to open or release that ID.
func (h *Host) findOrOpenSession(
	ctx context.Context, target sdk.Target, header sdk.Header, isNew bool,
) (host *Host, s *session.Session, opened bool, err error) {
	unlock, err := h.project.LockSession(ctx, header.ID)
	if err != nil {
		return nil, nil, false, err
	}
	defer unlock()
	if host, s, err := h.project.FindSession(header.ID); err == nil {
		return host, s, false, nil
	}
	var parent *session.Session
	if target.Child != nil {
		h, parent, err = h.project.FindSession(target.Child.Parent)
		if err != nil {
			return nil, nil, false, err
		}
	}
	var finishOpening func()
	bindExecutor := func(header sdk.Header) (session.Executor, error) {
		host, finishOpening, err = h.project.AcquireHost(ctx, h.origin, header.Worktree)
		if err != nil {
			return nil, err
		}
		return host.executor, nil
	}
	if isNew {
		s, err = h.createSession(ctx, target, header, parent, bindExecutor)
	} else {
		s, err = session.Open(h.store, describeProject(h.workspace, h.plugins), header.ID, bindExecutor)
	}
	if err != nil {
		return nil, nil, false, err // bind is the last step that can fail, so no host is acquired
	}
	defer finishOpening()
	if parent != nil {
		s.SetParent(parent, target.Child.Title)
	}
	host.notifier.registerSession(s)
	return host, s, true, nil
}

// resolveTarget returns the ID of the stored session that target refers to, or "" for a new session.
func (h *Host) resolveTarget(ctx context.Context, target sdk.Target) (id string, err error) {
	id = target.Session
	if target.Latest || target.Unseen {
		listings, err := h.store.List(sdk.SessionQuery{Root: h.workspace.Project().Root, Kind: sdk.KindUser, Limit: 1,
			Unseen: target.Unseen})
		if err != nil || len(listings) == 0 {
			return "", err
		}
		id = listings[0].ID
	}
	if id != "" && (target.Copy || target.Worktree) {
		return h.services.repository.DeriveContext(ctx, sdk.DeriveRequest{Session: id, Worktree: target.Worktree,
			Notification: "This is a copy of the session " + id + "."})
	}
	return id, nil
}

func (h *Host) createSession(
	ctx context.Context, target sdk.Target, header sdk.Header, parent *session.Session,
	bindExecutor func(sdk.Header) (session.Executor, error),
) (s *session.Session, err error) {
	if child := target.Child; child != nil {
		if child.Kind == "" || child.Kind == sdk.KindUser {
			return nil, errors.New("create child session: kind must be set and must not be user")
		}
		header.Parent, header.Kind, header.Agent = child.Parent, child.Kind, child.Agent
		header.Worktree = parent.Header().Worktree
		header.NoArtifacts = true
	}
	if target.Worktree {
		header.Worktree, err = h.origin.services.createWorktree(ctx, cmp.Or(header.Worktree, header.Root))
		if err != nil {
			return nil, err
		}
	}
	executor, err := bindExecutor(header)
	if err != nil {
		return nil, err
	}
	return session.New(h.store, executor, header), nil
}

// initializeSession runs plugin code for a newly opened session. No lock is held, so that code may call the host.
func (h *Host) initializeSession(ctx context.Context, s *session.Session) {
	h.Logger().Info("session opened", "session", s.ID(), "kind", s.Header().Kind, "dir", h.workspace.Dir)
	h.models.RestoreChoice(s)
	turn.RunOpenHooks(ctx, s, h.plugins.Hooks())
	h.executor.PublishConfig(s)
	h.observers.publishEvent(observerEvent{session: s, opened: true})
	h.sessions.markInitialized(s)
	h.project.NotifyChanged()
}

// CloseSession waits for pending observer events, runs the close hooks and closes s.
func (h *Host) CloseSession(ctx context.Context, s *session.Session) error {
	defer h.Logger().Info("session closed", "session", s.ID())
	h.observers.drainObservers(ctx)
	turn.RunCloseHooks(ctx, s, h.plugins.Hooks())
	h.sessions.removeSession(s)
	defer h.project.NotifyChanged()
	defer h.observers.publishEvent(observerEvent{session: s, closed: true})
	// s may already be closed if its last client detached while the host was stopping.
	if err := s.Close(); !errors.Is(err, sdk.ErrClosed) {
		return err
	}
	return nil
}
