package headless

import (
	"fmt"

	"weft/kernel/sdk"
)

const (
	maxTurnsKey = "run.max_turns"
	budgetKey   = "run.max_budget_usd"
)

// runLimits are the request and cost limits of a run, on any surface. A limit of 0 means unlimited.
type runLimits struct {
	maxTurns   int
	maxCostUSD float64
	// configErr reports an invalid limit or an unreadable system prompt file. It fails every turn, since
	// ignoring the setting would make the run less restricted than the user requested.
	configErr error
	host      sdk.Host
}

// registerResolver reads the limits, and registers a profile resolver if there is anything to enforce.
// hasPromptFile is true if the plugin's Start reads a file, which can set configErr.
func (l *runLimits) registerResolver(r *sdk.Registrar, hasPromptFile bool) {
	l.maxTurns, l.maxCostUSD = r.Settings.Get(maxTurnsKey, 0), r.Settings.Get(budgetKey, 0.0)
	for _, s := range r.Settings {
		if (s.Key == maxTurnsKey || s.Key == budgetKey) && s.Decode[float64]() <= 0 {
			err := fmt.Errorf("%s sets %s to %s, but the value must be above 0", s.Origin, s.Key, s.Value)
			l.configErr = sdk.WithHint(err, "omit the setting for no limit")
		}
	}
	if l.maxTurns > 0 || l.maxCostUSD > 0 || hasPromptFile || l.configErr != nil {
		r.ProfileResolver(l.resolveProfile)
	}
}

// resolveProfile applies maxCostUSD to every session. The kernel includes the cost of a session's descendants,
// so the root session reaches the limit first. A workflow session has no turns, so configErr always applies to it.
func (l *runLimits) resolveProfile(s sdk.Session) (sdk.Profile, error) {
	profile := sdk.Profile{MaxCost: max(0, l.maxCostUSD)}
	state, err := s.State()
	switch {
	case err != nil || state.Turn == nil && state.Header.Kind != sdk.KindWorkflow:
		return profile, err
	case l.configErr != nil:
		return profile, l.configErr
	case state.Header.Kind == sdk.KindUser:
		profile.MaxRounds = l.maxTurns
	}
	if l.maxCostUSD > 0 && state.Turn != nil {
		l.warnIfUnpriced(state.Config.Model)
	}
	return profile, nil
}

func (l *runLimits) warnIfUnpriced(modelName string) {
	if model, ok := resolveModel(l.host, modelName); ok && model.Price == (sdk.Price{}) {
		l.host.NotifyOnce(sdk.Notification{
			Level: sdk.LevelWarning,
			Text:  modelName + " has no known price, so --max-budget-usd applies only to costs that its provider reports.",
			Hint:  "set its price under [providers] in the settings, or limit the run with --max-turns",
		})
	}
}

func resolveModel(host sdk.Host, name string) (model sdk.ListedModel, ok bool) {
	models, err := sdk.ModelsService.Lookup(host)
	if err == nil {
		model, err = models.Resolve(name)
	}
	return model, err == nil
}
