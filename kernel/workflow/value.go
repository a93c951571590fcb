package workflow

import (
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"weft/kernel/sdk"
)

// maxValueBytes limits the outputs of one step.
const maxValueBytes = 4 << 20

// A value is JSON of one of the types of an [sdk.Port].
type value = json.RawMessage

// values are the inputs or the outputs of a step.
type values map[string]value

func encodeValue[T any](v T) value {
	data, _ := json.Marshal(v) // every value type is encodable
	return data
}

func decodeValue[T any](v value) (decoded T) {
	_ = json.Unmarshal(v, &decoded) // its type has been checked
	return decoded
}

func matchesType(v value, kind sdk.ValueType) bool {
	switch kind {
	case sdk.String:
		return json.Unmarshal(v, new(string)) == nil
	case sdk.Int:
		return json.Unmarshal(v, new(int)) == nil
	case sdk.Bool:
		return json.Unmarshal(v, new(bool)) == nil
	case sdk.Strings:
		return json.Unmarshal(v, new([]string)) == nil
	}
	return false
}

func zeroValue(kind sdk.ValueType) value {
	return value(map[sdk.ValueType]string{sdk.String: `""`, sdk.Int: "0", sdk.Bool: "false", sdk.Strings: "[]"}[kind])
}

func zeroValues(ports []sdk.Port) values {
	all := values{}
	for _, port := range ports {
		all[port.Name] = zeroValue(port.Type)
	}
	return all
}

// formatValue formats v for interpolation. The entries of a list become paragraphs.
func formatValue(v value) string {
	switch {
	case matchesType(v, sdk.String):
		return decodeValue[string](v)
	case matchesType(v, sdk.Strings):
		return strings.Join(decodeValue[[]string](v), "\n\n")
	}
	return string(v)
}

// parseInput converts the user's arguments for one input to a value of kind.
func parseInput(args []string, kind sdk.ValueType) (value, error) {
	last := strings.Join(args[max(0, len(args)-1):], "")
	switch kind {
	case sdk.Strings:
		return encodeValue(args), nil
	case sdk.Int:
		n, err := strconv.Atoi(last)
		return encodeValue(n), wrapTypeError(err, "an integer")
	case sdk.Bool:
		b, err := strconv.ParseBool(last)
		return encodeValue(b), wrapTypeError(err, "true or false")
	}
	return encodeValue(last), nil
}

func wrapTypeError(err error, expected string) error {
	if err != nil {
		return errors.New("must be " + expected)
	}
	return nil
}

// A reference is "${step.output}" or "${inputs.name}".
type reference struct{ stepID, name string }

func (r reference) String() string { return "${" + r.stepID + "." + r.name + "}" }

// An interpolation is text with references. It has one more literal than references.
type interpolation struct {
	literals   []string
	references []reference
}

// parseInterpolation splits source into literals and references. A name without a dot, such as "${HOME}", is
// literal text, and "$${" is the escape for "${".
func parseInterpolation(source string) (p interpolation) {
	var literal strings.Builder
	for {
		before, rest, found := strings.Cut(source, "${")
		end := strings.IndexFunc(rest, func(r rune) bool { return r != '.' && !isNameRune(r) })
		stepID, name, hasDot := strings.Cut(rest[:max(end, 0)], ".")
		literal.WriteString(before)
		source = rest
		switch {
		case !found:
			p.literals = append(p.literals, literal.String())
			return p
		case strings.HasSuffix(before, "$"):
			literal.WriteString("{")
		case hasDot && rest[end] == '}':
			p.literals = append(p.literals, literal.String())
			p.references = append(p.references, reference{stepID, name})
			source = rest[end+1:]
			literal.Reset()
		default:
			literal.WriteString("${")
		}
	}
}

func isNameRune(r rune) bool {
	return r == '_' || r == '-' || r >= '0' && r <= '9' || r >= 'a' && r <= 'z' || r >= 'A' && r <= 'Z'
}

// isSingleReference reports whether p is exactly one reference, whose value then retains its type.
func (p interpolation) isSingleReference() bool {
	return len(p.references) == 1 && p.literals[0]+p.literals[1] == ""
}

func (p interpolation) evaluate(lookup func(reference) value) value {
	if p.isSingleReference() {
		return lookup(p.references[0])
	}
	var b strings.Builder
	for i, r := range p.references {
		b.WriteString(p.literals[i] + formatValue(lookup(r)))
	}
	return encodeValue(b.String() + p.literals[len(p.references)])
}

// evaluateExpr resolves the references in a template value.
func evaluateExpr(expr any, lookup func(reference) value) value {
	switch typedExpr := expr.(type) {
	case string:
		return parseInterpolation(typedExpr).evaluate(lookup)
	case []any:
		entries := []string{}
		for _, entry := range typedExpr {
			entries = append(entries, formatValue(evaluateExpr(entry, lookup)))
		}
		return encodeValue(entries)
	}
	return encodeValue(expr)
}

// validateOutputs checks a block's result against its output ports, and sets omitted optional outputs to zero
// values.
func validateOutputs(result json.RawMessage, ports []sdk.Port) (values, error) {
	var decoded values
	if len(result) > maxValueBytes {
		return nil, fmt.Errorf("block outputs are larger than %d MiB", maxValueBytes>>20)
	}
	if err := json.Unmarshal(result, &decoded); err != nil && len(result) > 0 {
		return nil, fmt.Errorf("block outputs are not a JSON object: %w", err)
	}
	outputs := zeroValues(ports)
	for _, port := range ports {
		v, ok := decoded[port.Name]
		switch {
		case ok && !matchesType(v, port.Type), !ok && !port.Optional:
			return nil, fmt.Errorf("block output %s is not of type %s", port.Name, port.Type)
		case ok && string(v) != "null":
			outputs[port.Name] = v
		}
	}
	return outputs, nil
}
