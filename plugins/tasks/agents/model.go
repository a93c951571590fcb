package agents

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"weft/kernel/sdk"
)

// resolveModel returns the model that agentProfile selects. Fields that
// the profile does not set come from inherited.
func (p *Plugin) resolveModel(agentProfile profile, inherited sdk.ModelChoice) (sdk.ModelChoice, error) {
	choice := sdk.ModelChoice{Model: inherited.Model, Effort: cmp.Or(agentProfile.effort, inherited.Effort)}
	provider, _, _ := strings.Cut(inherited.Model, "/")
	name := strings.TrimSuffix(agentProfile.model, "[1m]")
	switch alias := strings.ToLower(name); {
	case alias == "" || alias == "inherit" || alias == "default":
		return choice, nil
	case slices.Contains([]string{"haiku", "sonnet", "opus", "fable"}, alias):
		// An alias never switches to another provider.
		if newest := findNewestModel("claude-"+alias, p.listModelIDs(provider)); newest != "" &&
			!strings.Contains(inherited.Model, "claude-"+alias) {
			choice.Model = provider + "/" + newest
		}
		return choice, nil
	case !strings.Contains(name, "/"):
		name = p.findProvider(name, provider) + "/" + name
	}
	model, err := p.models.Resolve(name)
	choice.Model = model.ID
	if err != nil {
		return choice, fmt.Errorf("the model of the profile %s cannot be used: %w", agentProfile.name, err)
	}
	return choice, nil
}

func (p *Plugin) listModelIDs(provider string) (ids []string) {
	models, _ := p.models.List(context.Background(), provider, false) // a provider without a catalog has no models
	for _, m := range models {
		ids = append(ids, m.ID)
	}
	return ids
}

// findProvider returns preferred, unless only another configured provider lists the model id.
func (p *Plugin) findProvider(id, preferred string) string {
	if slices.Contains(p.listModelIDs(preferred), id) {
		return preferred
	}
	for _, other := range p.models.Providers() {
		if other.ModelError == nil && slices.Contains(p.listModelIDs(other.ID), id) {
			return other.ID
		}
	}
	return preferred
}

// findNewestModel returns the element of ids with the highest version after family, or "".
func findNewestModel(family string, ids []string) (newest string) {
	var highest []int
	for _, id := range ids {
		_, rest, ok := strings.Cut(id, family+"-")
		if version := parseVersion(rest); ok && slices.Compare(version, highest) > 0 {
			newest, highest = id, version
		}
	}
	return newest
}

// parseVersion parses "4.5" or "4-5-20251001". It returns nil for a variant such as "4.5:batch".
func parseVersion(text string) (version []int) {
	const minDateValue = 1e7
	for part := range strings.SplitSeq(strings.ReplaceAll(text, ".", "-"), "-") {
		n, err := strconv.Atoi(part)
		if err != nil {
			return nil
		}
		if n < minDateValue {
			version = append(version, n)
		}
	}
	return version
}
