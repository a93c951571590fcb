package services

import (
	"cmp"
	"slices"

	"weft/kernel/registry"
	"weft/kernel/sdk"
	"weft/kernel/workflow"
)

// Blocks implements [sdk.Workflows].
func (w Workflows) Blocks() []sdk.WorkflowBlockSpec {
	return append(listBlockSpecs(w.Plugins), workflow.RepeatSpec())
}

func listBlockSpecs(plugins *registry.Registry) (specs []sdk.WorkflowBlockSpec) {
	for _, b := range plugins.WorkflowBlocks() {
		specs = append(specs, b.Value.Spec)
	}
	return specs
}

// loadTemplates returns user templates before registered ones, and only the first with each name.
func (w Workflows) loadTemplates() (templates []sdk.LoadedTemplate) {
	add := func(owner string, t sdk.LoadedTemplate) {
		t.Origin = cmp.Or(t.Origin, owner)
		if !slices.ContainsFunc(templates, func(first sdk.LoadedTemplate) bool { return first.Name == t.Name }) {
			templates = append(templates, t)
		}
	}
	for _, loader := range w.Plugins.TemplateLoaders() {
		_ = loader.Owner.Do(func() error { // Do reports a panic
			for _, t := range loader.Value() {
				add(loader.Owner.ID, t)
			}
			return nil
		})
	}
	for _, t := range w.Plugins.Templates() {
		add(t.Owner.ID, sdk.LoadedTemplate{Template: t.Value})
	}
	return templates
}

func (w Workflows) checkTemplate(t sdk.LoadedTemplate) (*workflow.Plan, error) {
	plan, err := workflow.Check(t.Template, listBlockSpecs(w.Plugins))
	return plan, cmp.Or(t.Err, err)
}

// Templates implements [sdk.Workflows].
func (w Workflows) Templates() (templates []sdk.TemplateInfo) {
	for _, t := range w.loadTemplates() {
		plan, err := w.checkTemplate(t)
		info := plan.Info()
		if err != nil {
			info.Error = sdk.ToError(err)
		}
		templates = append(templates, info)
	}
	return templates
}

func (w Workflows) findPlan(name string) (*workflow.Plan, error) {
	var names []string
	for _, t := range w.loadTemplates() {
		names = append(names, t.Name)
		if t.Name == name {
			return w.checkTemplate(t)
		}
	}
	if closest := sdk.ClosestMatch(name, names); closest != "" {
		return nil, sdk.WithHint(NewNotFoundError("workflow", name), "the nearest is "+closest)
	}
	return nil, sdk.WithHint(NewNotFoundError("workflow", name), "run weft workflow list to see the available workflows")
}
