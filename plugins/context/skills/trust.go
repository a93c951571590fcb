package skills

import (
	"errors"
	"slices"
	"strings"

	"weft/kernel/sdk"
	"weft/kernel/sdk/textfile"
)

// TrustItems implements [sdk.TrustSource]. It lists only the files that grant tools or run commands.
func (*Plugin) TrustItems(ws sdk.Workspace) (items []sdk.TrustItem) {
	roots := slices.DeleteFunc(listRoots(ws), func(r searchRoot) bool { return !r.inProject })
	for _, location := range findLocations(ws, roots, unlimited) {
		if location.err != nil {
			continue
		}
		text, err := textfile.Read(location.target, maxFileBytes)
		if err != nil || !mayNeedTrust(text) {
			continue
		}
		if f, err := parseFile(location, text); err == nil {
			if item := f.buildTrustItem(); item.Text != "" {
				items = append(items, item)
			}
		}
	}
	return items
}

// mayNeedTrust is a fast filter that avoids parsing most files before the first frame.
func mayNeedTrust(text string) bool {
	return slices.ContainsFunc(
		[]string{"!`", "```!", "llowed", "LLOWED"}, func(marker string) bool { return strings.Contains(text, marker) },
	)
}

func (f skillFile) buildTrustItem() sdk.TrustItem {
	var descriptions, lines []string
	if len(f.allow) > 0 {
		// The space lets the host identify the script that a rule names.
		descriptions, lines = append(descriptions, "allowed tools"), append(
			lines, "allowed-tools: "+strings.ReplaceAll(strings.Join(f.allow, ", "), ":*)", " *)"),
		)
	}
	for _, e := range f.findEmbeds() {
		if e.command != "" {
			descriptions, lines = append(descriptions, "shell commands"), append(lines, "! "+e.command)
		}
	}
	return sdk.TrustItem{
		Path: f.path, Description: strings.Join(slices.Compact(descriptions), " and "), Text: strings.Join(lines, "\n"),
	}
}

func (p *Plugin) checkTrust(r searchRoot) error {
	switch {
	case !r.inProject:
		return nil
	case r.isNested:
		return sdk.WithHint(errors.New("trust does not cover skills below the working directory"), "start weft in that directory")
	}
	trust, err := sdk.TrustService.Lookup(p.host)
	if err != nil {
		return err
	}
	return trust.Check()
}
