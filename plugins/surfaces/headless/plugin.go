// Package headless implements "weft -p", the surface for scripts. It writes the answer or JSON to standard output,
// and everything else to standard error.
package headless

import (
	"context"
	"errors"
	"io/fs"
	"slices"
	"strings"

	"weft/kernel/sdk"
	"weft/plugins/internal/services"
)

const (
	outputFormatKey    = "print.output_format"
	inputFormatKey     = "print.input_format"
	partialMessagesKey = "print.include_partial_messages"
	verboseKey         = "print.verbose"

	outputFormatFlag = "output-format"

	formatText       = "text"
	formatJSON       = "json"
	formatStreamJSON = "stream-json"
)

// Plugin provides the surface "headless". It also applies the run limits and the appended system prompt, on every
// surface.
type Plugin struct {
	settings       sdk.Settings
	host           sdk.Host
	limits         runLimits
	appendedPrompt appendedPrompt
	hasRun         bool
}

// New returns the plugin.
func New() *Plugin { return &Plugin{} }

// Manifest implements [sdk.Plugin].
func (*Plugin) Manifest() sdk.Manifest {
	return sdk.Manifest{
		ID: "weft.headless", Version: "0.1.0", SDK: "^0.1", Summary: "Non-interactive runs, for scripts",
		Provides: []string{"surface:headless"},
		Uses:     []string{sdk.ModelsService.ManifestEntry(), services.PermissionsKey.ManifestEntry()},
		Settings: []sdk.SettingSpec{
			{
				Key: outputFormatKey, Type: sdk.String, OneOf: []string{formatText, formatJSON, formatStreamJSON},
				Summary: "output format of -p",
			},
			{Key: inputFormatKey, Type: sdk.String, OneOf: []string{formatText, formatStreamJSON}, Summary: "input format of -p"},
			{Key: partialMessagesKey, Type: sdk.Bool, Summary: "include streaming events in stream-json output"},
			{Key: verboseKey, Type: sdk.Bool, Summary: "with -p, print every tool call to standard error"},
			{Key: maxTurnsKey, Type: sdk.Int, Summary: "maximum number of model requests per prompt"},
			{Key: budgetKey, Type: sdk.Float, Summary: "maximum cost of a session in one run, in US dollars"},
			{Key: appendKey, Type: sdk.String, Summary: "text to append to the system prompt"},
			{Key: appendFileKey, Type: sdk.String, Summary: "file whose text is appended to the system prompt"},
		},
		Flags: []sdk.Flag{
			{Name: "print", Short: "p", Key: "surface", Value: "headless", Usage: "answer the prompt and exit"},
			{Name: outputFormatFlag, Key: outputFormatKey, Usage: "output `format` of -p: text, json or stream-json"},
			{
				Name: "input-format", Key: inputFormatKey,
				Usage: "input `format` of -p: text, or stream-json for one prompt per line",
			},
			{
				Name: "include-partial-messages", Key: partialMessagesKey, Value: "true",
				Usage: "with stream-json, also print text as it arrives",
			},
			{Name: "verbose", Key: verboseKey, Value: "true", Usage: "with -p, print every tool call to standard error"},
			{Name: "max-turns", Key: maxTurnsKey, Usage: "stop after this `number` of model requests for one prompt"},
			{Name: "max-budget-usd", Key: budgetKey, Usage: "stop once this many `dollars` are spent"},
			{Name: "append-system-prompt", Key: appendKey, Usage: "append this `text` to the system prompt"},
			{Name: "append-system-prompt-file", Key: appendFileKey, Usage: "append this `file` to the system prompt"},
		},
	}
}

// Register implements [sdk.Plugin].
func (p *Plugin) Register(r *sdk.Registrar) error {
	p.settings = r.Settings
	p.appendedPrompt.registerContributor(r)
	p.limits.registerResolver(r, p.appendedPrompt.path != "")
	r.Surface(sdk.Surface{ID: "headless", Kind: sdk.Headless, SupportsLaunch: p.supportsLaunch, Run: p.runSurface})
	return nil
}

// Start implements [sdk.Starter].
func (p *Plugin) Start(_ context.Context, host sdk.Host) error {
	p.host = host
	p.limits.host = host
	if err := p.appendedPrompt.loadFile(); err != nil {
		p.limits.configErr = errors.Join(p.limits.configErr, err)
	}
	return nil
}

// supportsLaunch accepts a launch without -p if it has piped input or a format flag.
func (p *Plugin) supportsLaunch(launch sdk.Launch) bool {
	mode := statMode(launch.In)
	isFormatFlag := func(s sdk.Setting) bool {
		return s.Layer == sdk.LayerFlag && (s.Key == outputFormatKey || s.Key == inputFormatKey)
	}
	isPiped := mode.IsRegular() || mode&fs.ModeNamedPipe != 0
	return launch.Screen == nil && (isPiped || slices.ContainsFunc(p.settings, isFormatFlag))
}

// ReportFailure implements [sdk.FailureReporter], so that a script that requested JSON receives a result even if
// the flags or settings are invalid.
func (p *Plugin) ReportFailure(args []string, stdio sdk.Stdio, err error) {
	format := findFlagValue(args, outputFormatFlag)
	if !p.hasRun && (format == formatJSON || format == formatStreamJSON) {
		result := newPromptStats(&sdk.State{}).newResult(&sdk.State{}, "", err)
		_ = writeJSON(stdio.Out, result) // err is also printed to standard error
	}
}

// findFlagValue returns the last value of the flag name in args, which may be an invalid command line.
func findFlagValue(args []string, name string) (value string) {
	for i, arg := range args {
		rest, hasInlineValue := strings.CutPrefix(arg, "--"+name+"=")
		switch {
		case arg == "--":
			return value
		case hasInlineValue:
			value = strings.ToLower(rest)
		case arg == "--"+name && i+1 < len(args):
			value = strings.ToLower(args[i+1])
		}
	}
	return value
}
