package markdown

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"

	glamour "charm.land/glamour/v2/ansi"
	"charm.land/glamour/v2/styles"
	"charm.land/lipgloss/v2"

	"weft/adapters/highlight"
	"weft/adapters/styled"
	"weft/kernel/sdk/textfile"
	"weft/themes"
)

const (
	maxStyleFileBytes = 64 << 10
	maxStyleIndent    = 16
)

// styleSample has every element that a style can affect.
const styleSample = "# a\n## b\n### c\n#### d\n##### e\n###### f\n" +
	"*g* **h** ~~i~~ `j` [k](https://example.com)\n\n> l\n\n- m\n- [x] n\n\n1. o\n\n---\n\np | q\n--|--\nr | s\n"

// A Style is a validated Glamour style. The properties that it sets override
// those derived from the theme.
type Style struct{ json []byte }

// LoadStyle loads a built-in Glamour style by name, or else the JSON file at
// resolvePath(nameOrPath). It returns nil for "" and "auto".
func LoadStyle(nameOrPath string, resolvePath func(string) string) (*Style, error) {
	if nameOrPath == "" || nameOrPath == "auto" {
		return nil, nil
	}
	if builtin, ok := styles.DefaultStyles[nameOrPath]; ok {
		data, _ := json.Marshal(builtin) // plain data
		return parseStyle(data)
	}
	path := resolvePath(nameOrPath)
	content, err := textfile.Read(path, maxStyleFileBytes)
	if errors.Is(err, fs.ErrNotExist) {
		names := strings.Join(slices.Sorted(maps.Keys(styles.DefaultStyles)), ", ")
		return nil, fmt.Errorf("file %s does not exist, and %q is not a built-in style (%s)", path, nameOrPath, names)
	}
	if err != nil {
		return nil, err
	}
	style, err := parseStyle([]byte(content))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return style, nil
}

func parseStyle(data []byte) (*Style, error) {
	if err := json.Unmarshal(data, new(glamour.StyleConfig)); err != nil {
		return nil, describeJSONError(err, data)
	}
	var properties map[string]any
	if err := json.Unmarshal(data, &properties); err != nil {
		return nil, err
	}
	if properties == nil {
		return nil, errors.New("the style must be a JSON object")
	}
	if err := normalizeProperties(properties, ""); err != nil {
		return nil, err
	}
	normalized, _ := json.Marshal(properties) // decoded from JSON
	style := &Style{normalized}
	// Only rendering reveals an invalid "format" template.
	if _, err := NewRenderer(&themes.Theme{}, style, highlight.New()).renderProse(styleSample, 80); err != nil {
		return nil, err
	}
	return style, nil
}

func describeJSONError(err error, data []byte) error {
	if syntaxErr, ok := errors.AsType[*json.SyntaxError](err); ok {
		line := 1 + strings.Count(string(data[:min(int(syntaxErr.Offset), len(data))]), "\n")
		return fmt.Errorf("invalid JSON on line %d: %w", line, err)
	}
	if typeErr, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return fmt.Errorf("%s cannot be a JSON %s", cmp.Or(typeErr.Field, "the style"), typeErr.Value)
	}
	return err
}

// normalizeProperties validates the JSON object at keyPrefix recursively, removes
// its nulls and control sequences, and encodes faint as [toGlamourStyle] does.
func normalizeProperties(object map[string]any, keyPrefix string) error {
	object["blink"] = object["faint"]
	for _, key := range slices.Sorted(maps.Keys(object)) {
		switch value := object[key].(type) {
		case nil:
			delete(object, key)
		case map[string]any:
			if err := normalizeProperties(value, keyPrefix+key+"."); err != nil {
				return err
			}
		case float64:
			if value > maxStyleIndent {
				return fmt.Errorf("%s%s is %v; the maximum is %d", keyPrefix, key, value, maxStyleIndent)
			}
		case string:
			object[key] = replaceSentinels(styled.Sanitize(value), isSentinel)
			if !strings.HasSuffix(key, "color") {
				continue
			}
			if value == "" {
				delete(object, key)
			} else if lipgloss.Color(value) == (lipgloss.NoColor{}) {
				return fmt.Errorf("%s%s is %q; expected #rrggbb or a palette index from 0 to 255", keyPrefix, key, value)
			}
		}
	}
	return nil
}
