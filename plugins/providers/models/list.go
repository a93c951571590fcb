package models

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"

	"weft/kernel/sdk"
	"weft/kernel/sdk/view"
)

// listQualifiedModels returns a provider's models with IDs of the form "provider/model".
func (p *Plugin) listQualifiedModels(ctx context.Context, provider string, live bool) ([]sdk.ListedModel, error) {
	models, err := p.models.List(ctx, provider, live)
	if err != nil {
		p.logger.Debug("list models", "provider", provider, "live", live, "error", err)
	}
	for i := range models {
		models[i].ID = strings.ToLower(provider) + "/" + models[i].ID
	}
	return models, err
}

// listCatalogModels returns the catalog models of the usable providers, and the IDs of those providers.
func (p *Plugin) listCatalogModels(ctx context.Context) (models []sdk.ListedModel, usable []string) {
	for _, provider := range p.models.Providers() {
		if provider.ModelError != nil {
			continue
		}
		listed, _ := p.listQualifiedModels(ctx, provider.ID, false) // after an error, only the default model is listed
		name := provider.ID + "/" + provider.DefaultModel
		if provider.DefaultModel != "" && !slices.ContainsFunc(listed, func(m sdk.ListedModel) bool { return m.ID == name }) {
			if model, err := p.models.Resolve(name); err == nil {
				models = append(models, model)
			}
		}
		models, usable = append(models, listed...), append(usable, provider.ID)
	}
	return models, usable
}

func formatTokenCount(n int) string {
	switch {
	case n >= 1_000_000:
		return strconv.FormatFloat(float64(n/100_000)/10, 'f', -1, 64) + "M"
	case n >= 10_000:
		return fmt.Sprint(n/1000, "k")
	}
	return strconv.Itoa(n)
}

func formatPrice(p sdk.Price) string {
	if p == (sdk.Price{}) {
		return "-"
	}
	return fmt.Sprintf("$%.4g / $%.4g", p.Input, p.Output)
}

func formatCapabilities(m sdk.Model) string {
	var capabilities []string
	if m.Reasoning {
		capabilities = append(capabilities, "reasoning")
	}
	if m.Images {
		capabilities = append(capabilities, "images")
	}
	return strings.Join(capabilities, ", ")
}

func (p *Plugin) runModelsSubcommand(ctx context.Context, call sdk.SubcommandContext) (err error) {
	var models []sdk.ListedModel
	from := call.Flags.Get("from")
	live := from == "server"
	switch {
	case len(call.Args) > 1, from != "" && from != "catalogue" && !live, live && len(call.Args) == 0:
		return sdk.WithHint(errors.New("weft models takes one provider at most"),
			"as in weft models groq, or weft models ollama --from server")
	case len(call.Args) == 1:
		models, err = p.listQualifiedModels(ctx, call.Args[0], live)
		if err == nil && len(models) == 0 && !live {
			models, err = p.listQualifiedModels(ctx, call.Args[0], true)
		}
	default:
		models, _ = p.listCatalogModels(ctx)
		fmt.Fprintln(call.Err, "These are the providers that have a key. weft models PROVIDER lists any other.")
	}
	if err != nil {
		return err
	}
	table := tabwriter.NewWriter(call.Out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "MODEL\tWINDOW\tPER 1M IN / OUT\tCAPABILITIES")
	for _, m := range models {
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\n", strings.Join(strings.Fields(view.StripControls(m.ID)), " "),
			formatTokenCount(m.ContextWindow), formatPrice(m.Price), formatCapabilities(m.Model))
	}
	return table.Flush()
}
