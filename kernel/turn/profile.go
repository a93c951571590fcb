package turn

import (
	"cmp"
	"fmt"
	"slices"

	"weft/kernel/registry"
	"weft/kernel/sdk"
	"weft/kernel/session"
)

// ResolveProfile merges the results of all profile resolvers for s. The strictest value of each limit applies.
func ResolveProfile(s *session.Session, plugins *registry.Registry) (sdk.Profile, error) {
	profile, _, err := resolveProfile(listLineage(s), plugins)
	return profile, err
}

// resolveProfile returns the profile of lineage[0], which has no tool that an
// ancestor lacks, and the budgets of all sessions in lineage.
func resolveProfile(
	lineage []*session.Session, plugins *registry.Registry,
) (profile sdk.Profile, budgets []budget, err error) {
	for _, s := range slices.Backward(lineage) {
		profile, err = applyProfileResolvers(sdk.Profile{AllowsTool: profile.AllowsTool}, s, plugins)
		if err != nil {
			return profile, nil, err
		}
		if profile.MaxCost > 0 {
			budgets = append(budgets, budget{s, profile.MaxCost})
		}
	}
	return profile, budgets, nil
}

// applyProfileResolvers restricts merged by each resolver's result for s.
func applyProfileResolvers(merged sdk.Profile, s *session.Session, plugins *registry.Registry) (sdk.Profile, error) {
	for _, resolver := range plugins.ProfileResolvers() {
		var p sdk.Profile
		err := resolver.Owner.Do(func() (err error) {
			p, err = resolver.Value(s.PluginHandle(resolver.Owner.ID))
			return err
		})
		if err != nil {
			return merged, err
		}
		merged.Model = cmp.Or(merged.Model, p.Model)
		merged.MaxRounds, merged.MaxCost = minLimit(merged.MaxRounds, p.MaxRounds), minLimit(merged.MaxCost, p.MaxCost)
		if p.AllowsTool != nil {
			previousFilter := merged.AllowsTool
			merged.AllowsTool = func(tool string) (isAllowed bool) {
				// After a panic, isAllowed stays false.
				_ = resolver.Owner.Do(func() error { isAllowed = p.AllowsTool(tool); return nil })
				return isAllowed && (previousFilter == nil || previousFilter(tool))
			}
		}
	}
	return merged, nil
}

// minLimit returns the smaller of a and b, where 0 means unlimited.
func minLimit[T int | float64](a, b T) T { return min(cmp.Or(a, b), cmp.Or(b, a)) }

// checkLimits counts a round, and fails if the profile allows no more.
func (t *turn) checkLimits() error {
	t.roundCount++
	if limit := t.profile.MaxRounds; limit > 0 && t.roundCount > limit {
		return fmt.Errorf("%w, which is %d", sdk.ErrMaxRounds, limit)
	}
	return t.checkBudgets()
}
