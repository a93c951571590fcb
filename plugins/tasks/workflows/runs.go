package workflows

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"weft/kernel/sdk"
)

const maxListedRuns = 20

func newUsageError(message, hint string) error {
	return &sdk.Error{Code: "usage", Message: message, Hint: hint}
}

// parseRunRequest parses a template name followed by NAME=VALUE inputs.
func parseRunRequest(words []string) (sdk.RunRequest, error) {
	if len(words) == 0 {
		return sdk.RunRequest{}, newUsageError("run needs a workflow's name", "weft workflow list names them")
	}
	req := sdk.RunRequest{Template: words[0], Inputs: map[string][]string{}}
	for _, word := range words[1:] {
		name, value, ok := strings.Cut(word, "=")
		if !ok {
			return req, newUsageError(
				fmt.Sprintf("%q is not an input", word),
				`give each as NAME=VALUE, and quote a value with spaces: check="make test"`,
			)
		}
		req.Inputs[name] = append(req.Inputs[name], value)
	}
	return req, nil
}

func isUnfinished(run sdk.Run) bool { return run.State != sdk.RunDone && run.State != sdk.RunCanceled }

// findRun returns the run whose ID is in words or, if words is empty, the only unfinished run.
func (p *Plugin) findRun(words []string) (sdk.Run, error) {
	if len(words) > 1 {
		return sdk.Run{}, newUsageError(
			fmt.Sprintf("unexpected argument %q", words[1]), "the inputs of an existing run cannot be changed",
		)
	}
	if len(words) == 1 {
		return p.workflows.Status(words[0])
	}
	runs, err := p.workflows.Runs(maxListedRuns)
	runs = slices.DeleteFunc(runs, func(run sdk.Run) bool { return !isUnfinished(run) })
	switch {
	case err != nil:
		return sdk.Run{}, err
	case len(runs) != 1:
		return sdk.Run{}, newUsageError(
			fmt.Sprintf("%d runs are unfinished, so a run ID is required", len(runs)), "weft workflow status lists them",
		)
	}
	return runs[0], nil
}

// getRunError returns why run has no result, or nil. command is the
// prefix of the resume command in the hint.
func getRunError(run sdk.Run, command string) error {
	resume := command + " resume " + run.ID + " resumes it"
	switch {
	case run.State == sdk.RunDone || run.State == sdk.RunRunning:
		return nil
	case run.State == sdk.RunCanceled:
		return errors.New("the run was cancelled")
	case run.Error == nil:
		return sdk.WithHint(errors.New("the run was interrupted"), resume)
	}
	return sdk.WithHint(errors.New(run.Error.Message), strings.TrimPrefix(run.Error.Hint+"; "+resume, "; "))
}

// splitWords splits line at whitespace outside quotes, as a shell does, without any expansion.
func splitWords(line string) (words []string, err error) {
	var word strings.Builder
	var quote rune
	inWord := false
	for _, r := range line + " " {
		switch {
		case quote != 0 && r == quote:
			quote = 0
		case quote == 0 && (r == '"' || r == '\''):
			quote, inWord = r, true
		case quote != 0 || !unicode.IsSpace(r):
			word.WriteRune(r)
			inWord = true
		case inWord:
			words, inWord = append(words, word.String()), false
			word.Reset()
		}
	}
	if quote != 0 {
		return nil, sdk.WithHint(fmt.Errorf("quote %c is not closed", quote), "put the value in quotes of the other kind")
	}
	return words, nil
}
