package checks

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/bmatcuk/doublestar/v4"

	"weft/kernel/sdk"
)

const (
	filePlaceholder = "{file}"
	dirPlaceholder  = "{dir}"

	defaultTimeout = 30 * time.Second
	maxTimeout     = 10 * time.Minute
)

// A rule is one [[checks]] table.
type rule struct {
	Files          patterns `json:"files"`
	Format         command  `json:"format"`
	Check          command  `json:"check"`
	TimeoutSeconds float64  `json:"timeout"`

	inProject bool
}

type (
	patterns []string
	command  []string
)

func (p *patterns) UnmarshalJSON(data []byte) error {
	var pattern string
	if json.Unmarshal(data, &pattern) == nil {
		*p = patterns{pattern}
	} else if json.Unmarshal(data, (*[]string)(p)) != nil {
		return errors.New("files must be a pattern or a list of them")
	}
	return nil
}

func (c *command) UnmarshalJSON(data []byte) error {
	var line string
	if json.Unmarshal(data, &line) != nil {
		if json.Unmarshal(data, (*[]string)(c)) != nil {
			return errors.New("a command must be text or a list of words")
		}
		return nil
	}
	if strings.ContainsAny(line, "|&;<>$`'\"\\\n") {
		return sdk.WithHint(
			fmt.Errorf("%q needs a shell, and none is used", line),
			`write its words as a list, such as ["sh", "-c", "a \"$1\" | b", "sh", "{file}"]`,
		)
	}
	*c = strings.Fields(line)
	return nil
}

func hasPlaceholder(word string) bool {
	return strings.Contains(word, filePlaceholder) || strings.Contains(word, dirPlaceholder)
}

// expandPlaceholders substitutes relativePath for {file} and its directory for {dir}. The "./" prefix
// prevents a file name from being parsed as an option.
func (c command) expandPlaceholders(relativePath string) command {
	replacer := strings.NewReplacer(
		filePlaceholder,
		"./"+relativePath,
		dirPlaceholder,
		strings.TrimSuffix("./"+path.Dir(relativePath), "/."),
	)
	expanded := slices.Clone(c)
	for i, word := range c {
		expanded[i] = replacer.Replace(word)
	}
	return expanded
}

func (c command) String() string { return "`" + strings.Join(c, " ") + "`" }

// validatePlaceholders accepts a placeholder only as a whole argument or an option's value, so that a
// file name is never part of a script.
func (c command) validatePlaceholders() error {
	for i, word := range c {
		before, _, _ := strings.Cut(word, "{")
		isOptionValue := strings.HasPrefix(before, "-") && strings.HasSuffix(before, "=")
		isScript := strings.ContainsAny(word, " \t\n|&;<>$`'\"(") || i > 0 && c[i-1] == "-c" && strings.HasSuffix(c[0], "sh")
		if hasPlaceholder(word) && (i == 0 || isScript || before != "" && !isOptionValue) {
			return sdk.WithHint(
				fmt.Errorf("argument %q would execute a file name as code", word),
				"pass "+filePlaceholder+` as a separate argument, and use "$1" in a script`,
			)
		}
	}
	return nil
}

func (r rule) validateFields() error {
	switch {
	case len(r.Files) == 0:
		return sdk.WithHint(errors.New("the files key is missing"), `add a line such as files = "*.go"`)
	case len(r.Format) == 0 && len(r.Check) == 0:
		return errors.New("the table has neither format nor check")
	case r.TimeoutSeconds < 0 || r.TimeoutSeconds > maxTimeout.Seconds():
		return fmt.Errorf("timeout must be from 0 to %v seconds", maxTimeout.Seconds())
	}
	for _, pattern := range r.Files {
		if !doublestar.ValidatePattern(pattern) {
			return fmt.Errorf("%q is not a valid pattern", pattern)
		}
	}
	if err := r.Format.validatePlaceholders(); err != nil {
		return err
	}
	return r.Check.validatePlaceholders()
}

func (r rule) timeout() time.Duration {
	return cmp.Or(time.Duration(r.TimeoutSeconds*float64(time.Second)), defaultTimeout)
}

// matchesPath reports whether relativePath matches r.Files. A pattern without a slash matches a name
// at any depth.
func (r rule) matchesPath(relativePath string) bool {
	return slices.ContainsFunc(r.Files, func(pattern string) bool {
		if !strings.Contains(pattern, "/") {
			pattern = "**/" + pattern
		} else if strings.HasSuffix(pattern, "/") {
			pattern += "**"
		}
		return doublestar.MatchUnvalidated(strings.TrimPrefix(strings.TrimPrefix(pattern, "./"), "/"), relativePath)
	})
}

// readRules parses the [[checks]] tables, and returns a warning for each invalid table that it skips.
func readRules(settings sdk.Settings) (rules []rule, notifications []sdk.Notification) {
	for _, setting := range settings.Entries(settingsKey) {
		var tables []json.RawMessage
		_ = json.Unmarshal(setting.Value, &tables) // the kernel has checked the type
		for i, table := range tables {
			r := rule{inProject: setting.InProject()}
			decoder := json.NewDecoder(bytes.NewReader(table))
			decoder.DisallowUnknownFields()
			err := decoder.Decode(&r)
			if err != nil && strings.HasPrefix(err.Error(), "json: ") {
				err = sdk.WithHint(
					errors.New(strings.TrimPrefix(err.Error(), "json: ")),
					"the keys are files, format, check and timeout, in seconds",
				)
			}
			if err == nil {
				err = r.validateFields()
			}
			if err != nil {
				notifications = append(
					notifications,
					sdk.NewErrorNotification(
						sdk.LevelWarning,
						fmt.Errorf("%s: [[checks]] number %d does not run: %w", setting.Origin, i+1, err),
					),
				)
				continue
			}
			rules = append(rules, r)
		}
	}
	return rules, notifications
}
