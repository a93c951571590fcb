package permissions

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/google/renameio/v2"

	"weft/kernel/sdk"
	"weft/plugins/internal/lineage"
)

// The version and keys of a session's saved state.
const (
	savedVersion     = 1
	savedModeKey     = "current-mode" // local state, which a rewind does not revert
	legacyModeKey    = "mode"         // the legacy key
	savedRulesKey    = "rules"
	planAnnouncedKey = "planned" // whether plan mode was ever announced to the model
)

// modeFile is the artifact that passes a session's mode to its forks, which inherit no local state.
const modeFile = "permission-mode"

func (p *Plugin) getMode(s sdk.Session) mode {
	p, s = p.findRootSession(s)
	return p.getRootMode(s)
}

// getRootMode returns the mode of s, a root session that this instance manages.
func (p *Plugin) getRootMode(s sdk.Session) mode {
	current := p.currentModes.Get(s)
	if current.Load() == nil {
		initial, ok := p.getRetainedMode(s.ID())
		if !ok {
			initial = p.getInitialMode(s)
		}
		current.CompareAndSwap(nil, &initial)
	}
	return *current.Load()
}

func (p *Plugin) getRetainedMode(sessionID string) (mode, bool) {
	value, _ := p.retainedModes.Load(sessionID)
	retained, ok := value.(mode)
	return retained, ok
}

// getCachedMode returns the mode that this process holds for an open or closed session, if any.
func (p *Plugin) getCachedMode(sessionID string) (mode, bool) {
	if s, err := p.host.Session(sessionID); err == nil {
		if current := p.currentModes.Get(s).Load(); current != nil {
			return *current, true
		}
	}
	return p.getRetainedMode(sessionID)
}

func (p *Plugin) getInitialMode(s sdk.Session) mode {
	state, err := s.State()
	if err != nil {
		return modeDefault
	}
	_, hasSavedMode := s.Load(savedModeKey)
	isFork := !hasSavedMode && state.Header.Parent != ""
	if isFork {
		source, _ := p.findSession(state.Header.Parent) // source.instance is set even if the parent is closed
		if m, ok := source.instance.getCachedMode(state.Header.Parent); ok {
			return m
		}
	}
	if p.isStartModeFromFlag {
		return p.startMode
	}
	saved, err := loadMode(s, isFork)
	switch {
	case err == nil && (saved == "" || saved == modeBypass):
		return p.startMode
	case err == nil && slices.Contains(listSafeModes(), saved):
		return saved
	}
	return modeDefault // the saved mode is unreadable, or from a newer version of weft
}

func loadMode(s sdk.Session, isFork bool) (mode, error) {
	if _, ok := s.Load(savedModeKey); ok {
		return sdk.Load[mode](s, savedModeKey, savedVersion)
	}
	if isFork {
		dir, err := s.ArtifactDir()
		if err != nil {
			return "", err
		}
		if data, err := os.ReadFile(filepath.Join(dir, modeFile)); !errors.Is(err, os.ErrNotExist) {
			return mode(data), err
		}
	}
	return sdk.Load[mode](s, legacyModeKey, savedVersion)
}

func (p *Plugin) setMode(s sdk.Session, generation int64, computeMode func(current mode) mode) error {
	p, s = p.findRootSession(s)
	return p.setRootMode(s, generation, computeMode)
}

func (p *Plugin) setRootMode(s sdk.Session, generation int64, computeMode func(current mode) mode) error {
	defer s.PublishConfig()
	p.updateMu.Lock()
	defer p.updateMu.Unlock()
	m := computeMode(p.getMode(s))
	p.currentModes.Get(s).Store(&m)
	s.SetStatus("mode", m.renderStatus())
	// Saving would persist an empty session, which --continue would then open.
	if generation == 0 {
		return nil
	}
	return p.saveMode(s)
}

func (p *Plugin) saveMode(s sdk.Session) error {
	if lineage.GetParentID(s) != "" {
		return nil
	}
	m := p.getMode(s)
	if saved, _ := sdk.Load[mode](s, savedModeKey, savedVersion); m == saved {
		return nil
	}
	// A mode that came from the settings is not saved, so that later settings changes apply.
	if m == p.startMode && !p.isStartModeFromFlag {
		if saved, err := loadMode(s, s.Header().Parent != ""); err == nil && saved == "" {
			return nil
		}
	}
	if err := errors.Join(writeModeArtifact(s, m), sdk.SaveLocal(s, savedModeKey, savedVersion, m)); err != nil {
		return fmt.Errorf("the mode is %s, but could not be saved: %w", m, err)
	}
	return nil
}

// writeModeArtifact records the file at sequence number 0, so that every fork inherits it.
func writeModeArtifact(s sdk.Session, m mode) error {
	dir, err := s.ArtifactDir()
	if err != nil {
		return err
	}
	path := filepath.Join(dir, modeFile)
	if err := renameio.WriteFile(path, []byte(m), 0o600, renameio.WithTempDir(dir)); err != nil {
		return err
	}
	return s.RecordArtifact(modeFile, 0)
}

func (p *Plugin) afterOpen(_ context.Context, s sdk.Session) error {
	p.updateMu.Lock()
	defer p.updateMu.Unlock()
	s.SetStatus("mode", p.getMode(s).renderStatus())
	return nil
}

// beforeClose retains a mode that reopening would not restore, such as one that /mode selected in a
// process started with --permission-mode.
func (p *Plugin) beforeClose(_ context.Context, s sdk.Session) error {
	p.updateMu.Lock()
	defer p.updateMu.Unlock()
	current := p.currentModes.Get(s).Load()
	switch {
	case current == nil:
	case *current == p.getInitialMode(s):
		p.retainedModes.Delete(s.ID())
	default:
		p.retainedModes.Store(s.ID(), *current)
	}
	return nil
}

func (p *Plugin) beforeTurn(_ context.Context, s sdk.Session) error {
	p.beginTurnRules(s)
	return p.persistMode(s)
}

func (p *Plugin) afterTurn(_ context.Context, s sdk.Session, _ sdk.TurnEnd) error {
	p.endTurnRules(s)
	return p.persistMode(s)
}

func (p *Plugin) persistMode(s sdk.Session) error {
	p.updateMu.Lock()
	defer p.updateMu.Unlock()
	if err := p.saveMode(s); !errors.Is(err, sdk.ErrClosed) {
		return err
	}
	return nil
}
