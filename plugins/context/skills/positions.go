package skills

import (
	"fmt"
	"slices"
	"strings"

	"weft/plugins/internal/textutil"
)

// A bare position such as $2 is either a placeholder or an amount of money. This file
// classifies each occurrence by the text around it.

const (
	// maxPositionGap lets a sequence of placeholders skip one position.
	maxPositionGap = 2
	// contextBytes is how much text on each side of an occurrence is examined.
	contextBytes = 80
	// minTwoDigitPosition is the position from which an isolated $N is more likely an amount.
	minTwoDigitPosition = 10

	priceWords = `(?:costs?|costing|fees?|priced?|prices|pays?|paid|charge[sd]?|spends?|spent|worth|budget|fare|` +
		`refund|discount|surcharge|tip|tax|deposit|salary|wage|bill(?:ed)?|owes?|reimburse[sd]?|allowance|penalty)`
	timeUnits = `(?:minute|hour|hr|day|night|week|month|mo|year|yr)`
)

var (
	barePosition = compileLazily(`^\$(\d+)$`)
	// explicitPosition matches the index in $ARGUMENTS[2], ${2:-default} or ${@:2}.
	explicitPosition = compileLazily(`^\$(?:ARGUMENTS\[|\{|\{@:)(\d+)`)

	// amountSuffix matches the text after the digits in $1,500, $0.45, $2k, $1 million or $5 USD.
	amountSuffix = compileLazily(`^(?:[.,'’]\d|[kKMB]\b| (?:thousand|million|billion|trillion|dollars?|bucks?|USD|CAD|AUD)\b)`)
	// rateSuffix matches the text after the digits in "$1 per page", "$2 each" or "$5/month".
	rateSuffix = compileLazily(
		`^(?: (?:per|each|apiece)\b|(?:/| an? )` + timeUnits + `\b| (?:fee|surcharge|discount|tip|coupon)\b)`,
	)
	// pricePrefix matches text that introduces an amount, as in "the fee is " or "a cost of ".
	// It does not match "the cost of ", which usually introduces an item.
	pricePrefix = compileLazily(`(?i)(?:^|[\s(*])(?:` + priceWords +
		`[:*]*(?: (?:is|are|was|be|at|=|only|just|about|around|from|up to|you|us))*|an? (?:\w+ )?` + priceWords + ` of) $`)
	// thresholdPrefix matches text that introduces a limit, as in "anything over ".
	thresholdPrefix = compileLazily(
		`(?i)\b(?:over|under|above|below|than|exceeds?|up to|at (?:most|least)|(?:limit|cap)(?: is| of|:)?) $`,
	)
	// priceInSentence matches text whose last, unfinished sentence has a price word.
	priceInSentence = compileLazily(`(?i)\b` + priceWords + `\b(?:[^.!?\n]|[.!?]\S)*$`)
	// listGap matches the text between two amounts of one enumeration, as in " per page, ".
	listGap = compileLazily(`^(?:(?:[^.!?\n]|\.\d)*(?:[,;]| and| or| but) |[\d.,]*(?: |[-–/]| [-–] | to ))$`)
	// rangeGap matches the text between the bounds of a range of amounts.
	rangeGap = compileLazily(`^(?:[-–]| (?:[-–]|to|and|or) )$`)
)

// An occurrence is one match of a dialect's placeholder pattern.
type occurrence struct {
	start, end int
	isBare     bool // the match has the form $N
	position   int  // N, if isBare
	isAmount   bool // the match is left as written
	// isAmbiguous reports that isAmount is a guess, which the model must be informed of.
	isAmbiguous bool
}

// findOccurrences returns the classified matches in text. If isCommand is set, text is
// shell code, where words such as "price" are not evidence of an amount.
func (a *arguments) findOccurrences(text string, isCommand bool) (occurrences []occurrence) {
	if a.dialect.placeholders == nil {
		return nil
	}
	var previous occurrence
	for _, span := range a.dialect.placeholders().FindAllStringIndex(text, -1) {
		current := occurrence{start: span[0], end: span[1]}
		current.position, current.isBare = parseBarePosition(text[current.start:current.end])
		switch {
		case !current.isBare:
		case hasAmountFormat(text[current.start:current.end], text[current.end:]):
			current.isAmount = true
		case isCommand:
			current.isAmount = current.position > a.sequenceEnd && !a.hasArgument(current.position)
		default:
			current.isAmount, current.isAmbiguous = a.classifyInProse(text, current, previous)
		}
		isUpperBound := !isCommand && current.isAmount && previous.isBare && !previous.isAmount &&
			rangeGap().MatchString(text[previous.end:current.start])
		if isUpperBound {
			lowerBound := &occurrences[len(occurrences)-1]
			lowerBound.isAmount, lowerBound.isAmbiguous = true, true
		}
		occurrences, previous = append(occurrences, current), current
	}
	return occurrences
}

// classifyInProse applies the first rule that matches, from the strongest evidence to the weakest.
func (a *arguments) classifyInProse(text string, current, previous occurrence) (isAmount, isAmbiguous bool) {
	before := text[max(0, current.start-contextBytes):current.start]
	hasRate := rateSuffix().MatchString(text[current.end:])
	hasPriceWord := priceInSentence().MatchString(before)
	continuesList := previous.isAmount && listGap().MatchString(text[previous.end:current.start])
	isIsolated := current.position > a.sequenceEnd
	isDeclared := a.declaredCount > 0 && current.position < a.declaredCount+a.dialect.firstPosition
	switch {
	case hasRate && (hasPriceWord || continuesList):
		return true, false
	case continuesList:
		return true, true
	case isDeclared:
		return false, hasRate || hasPriceWord
	case hasRate, pricePrefix().MatchString(before):
		return true, true
	case isIsolated:
		return hasPriceWord || current.position >= minTwoDigitPosition || !a.hasArgument(current.position) ||
			thresholdPrefix().MatchString(before), true
	}
	return false, hasPriceWord
}

func (a *arguments) hasArgument(position int) bool {
	index := position - a.dialect.firstPosition
	return index >= 0 && index < len(a.words)
}

// addAmbiguityNote records both interpretations of an ambiguous occurrence in text, whose
// argument is value. It records one note for each position and outcome.
func (a *arguments) addAmbiguityNote(text string, o occurrence, value string) {
	const excerptBytes = 24
	format := "[$%d was replaced with the argument %q. If it is an amount of money, read it as written: "
	if o.isAmount {
		format = "[$%d was left as an amount of money. If it is a placeholder, its argument is %q: "
	}
	prefix := fmt.Sprintf(format, o.position, value)
	if slices.ContainsFunc(a.notes, func(note string) bool { return strings.HasPrefix(note, prefix) }) {
		return
	}
	excerpt := strings.ToValidUTF8(text[max(0, o.start-excerptBytes):min(len(text), o.end+excerptBytes)], "")
	a.notes = append(a.notes, fmt.Sprintf("%s%q]", prefix, textutil.OneLine(excerpt, contextBytes)))
}

// findSequenceEnd returns the highest position that body reaches from $0, $1 or one of the
// declaredCount positions, in steps of at most maxPositionGap. A higher position is isolated.
func findSequenceEnd(d *dialect, body string, declaredCount int) int {
	if d.placeholders == nil {
		return 0
	}
	used := map[int]bool{}
	for _, span := range d.placeholders().FindAllStringIndex(body, -1) {
		written := body[span[0]:span[1]]
		if match := explicitPosition().FindStringSubmatch(written); match != nil {
			used[parseDigits(match[1])] = true
		} else if position, ok := parseBarePosition(written); ok && !hasAmountFormat(written, body[span[1]:]) {
			used[position] = true
		}
	}
	end, limit := 1, max(1, declaredCount)
	for position := 0; position <= limit; position++ {
		if used[position] {
			end, limit = max(end, position), max(limit, position+maxPositionGap)
		}
	}
	return end
}

func parseBarePosition(written string) (position int, ok bool) {
	if !barePosition().MatchString(written) {
		return 0, false
	}
	return parseDigits(written[len("$"):]), true
}

// hasAmountFormat reports whether written, a bare position followed by rest, is formatted as an amount.
func hasAmountFormat(written, rest string) bool {
	return len(written) > len("$0") && written[1] == '0' || amountSuffix().MatchString(rest)
}
