package permissions

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/gofrs/flock"
	"github.com/google/renameio/v2"

	"weft/kernel/sdk"
	"weft/kernel/sdk/textfile"
)

const (
	maxLearnedBytes   = 4 << 20
	lockTimeout       = 10 * time.Second
	lockRetryInterval = 5 * time.Millisecond
)

// projectRules is the stored form of the rules that the user accepted for one project.
type projectRules struct {
	Version int      `json:"version"`
	Root    string   `json:"root"`
	Allow   []string `json:"allow"`
}

// cachedRules holds parsed rules and the stamp of the stored data that they were parsed from.
type cachedRules struct {
	stamp string
	rules rules
}

func (p *Plugin) newPromptSource(scope sdk.RuleScope) ruleSource {
	return ruleSource{origin: "this " + string(scope), anchor: p.workspace.Root, isAllow: true, learnedScope: scope}
}

// listLearnedRules returns the rules that the user accepted in permission prompts. It omits unreadable
// ones.
func (p *Plugin) listLearnedRules(s sdk.Session) rules {
	_, s = p.findRootSession(s)
	var all rules
	if saved, ok := s.Load(savedRulesKey); ok {
		all = p.getCachedRules(sdk.ScopeSession, string(saved.Data), func() ([]string, error) {
			return sdk.Load[[]string](s, savedRulesKey, savedVersion)
		})
	}
	if info, err := os.Stat(p.projectRulesPath); err == nil {
		stamp := fmt.Sprint(info.ModTime().UnixNano(), info.Size())
		all = slices.Concat(all, p.getCachedRules(sdk.ScopeProject, stamp, p.loadProjectRules))
	}
	return all
}

// getCachedRules loads and parses a scope's rules only if they have changed.
func (p *Plugin) getCachedRules(scope sdk.RuleScope, stamp string, load func() ([]string, error)) rules {
	if last, ok := p.ruleCache.Load(scope); ok && last.(cachedRules).stamp == stamp {
		return last.(cachedRules).rules
	}
	texts, err := load()
	if err != nil {
		p.logger.Warn("load saved permission rules", "scope", scope, "error", err)
		return nil
	}
	parsed, err := p.parseRules(texts, p.newPromptSource(scope))
	if err != nil {
		p.logger.Warn("skip malformed saved permission rules", "scope", scope, "error", err)
	}
	p.ruleCache.Store(scope, cachedRules{stamp, parsed})
	return parsed
}

func (p *Plugin) addAllowRules(ctx context.Context, s sdk.Session, texts []string, scope sdk.RuleScope) error {
	if _, err := p.parseRules(texts, p.newPromptSource(scope)); err != nil {
		return err
	}
	return p.updateRules(ctx, s, scope, func(existing []string) []string {
		for _, text := range texts {
			if !slices.Contains(existing, text) {
				existing = append(existing, text)
			}
		}
		return existing
	})
}

func (p *Plugin) removeRule(ctx context.Context, s sdk.Session, r *rule) error {
	return p.updateRules(ctx, s, r.learnedScope, func(existing []string) []string {
		return slices.DeleteFunc(existing, func(text string) bool { return text == r.text })
	})
}

func (p *Plugin) updateRules(
	ctx context.Context, s sdk.Session, scope sdk.RuleScope, change func([]string) []string,
) error {
	instance, s := p.findRootSession(s)
	defer s.PublishConfig()
	if scope == sdk.ScopeProject {
		return p.updateProjectRules(ctx, change)
	}
	return instance.updateSessionRules(s, change)
}

// updateSessionRules applies change to the saved rules of s, a root session that this instance manages.
func (p *Plugin) updateSessionRules(s sdk.Session, change func([]string) []string) error {
	p.updateMu.Lock()
	defer p.updateMu.Unlock()
	texts, err := sdk.Load[[]string](s, savedRulesKey, savedVersion)
	if err != nil {
		return err
	}
	return sdk.Save(s, savedRulesKey, savedVersion, change(texts))
}

// getProjectRulesPath returns a path outside the repository, so that a checkout cannot add allow
// rules.
func getProjectRulesPath(w sdk.Workspace) string {
	key := sha256.Sum256([]byte(w.Project().Root))
	return filepath.Join(w.DataDir, "permissions", fmt.Sprintf("%x.json", key[:16]))
}

func (p *Plugin) loadProjectRules() ([]string, error) {
	text, err := textfile.Read(p.projectRulesPath, maxLearnedBytes)
	if isNotExist(err) {
		return nil, nil
	}
	var stored projectRules
	if err == nil {
		err = json.Unmarshal([]byte(text), &stored)
	}
	if err == nil && stored.Version != savedVersion {
		err = fmt.Errorf("the file has format %d, but this version of weft reads format %d", stored.Version, savedVersion)
	}
	if err != nil {
		return nil, sdk.WithHint(fmt.Errorf("the project rules in %s cannot be read: %w", p.projectRulesPath, err),
			"fix or delete that file")
	}
	return stored.Allow, nil
}

// updateProjectRules rereads the file under its lock, because other processes also update it.
func (p *Plugin) updateProjectRules(ctx context.Context, change func([]string) []string) error {
	dir := filepath.Dir(p.projectRulesPath)
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, lockTimeout)
	defer cancel()
	lock := flock.New(p.projectRulesPath+".lock", flock.SetPermissions(0o600))
	if _, err := lock.TryLockContext(ctx, lockRetryInterval); err != nil {
		return fmt.Errorf("lock %s: %w", p.projectRulesPath, err)
	}
	defer lock.Close()
	texts, err := p.loadProjectRules()
	if err != nil {
		return err
	}
	data, err := json.MarshalIndent(projectRules{savedVersion, p.workspace.Project().Root, change(texts)}, "", "  ")
	if err != nil {
		return err
	}
	defer p.ruleCache.Delete(sdk.ScopeProject)
	return renameio.WriteFile(p.projectRulesPath, append(data, '\n'), 0o600, renameio.WithTempDir(dir))
}
