package view

import (
	"cmp"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"unicode"
)

// encodedKey matches a key as CSI u (code, modifiers) or as modifyOtherKeys (modifiers, code).
var encodedKey = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\x1b\[(?:(\d+)[:\d]*(?:;(\d+)(?::[12])?)?u|27;(\d+);(\d+)~)`)
})

// DecodePaste replaces each encoded key in pasted text with its character. A
// multiplexer encodes line breaks and tabs that way while extended keys are on.
func DecodePaste(text string) string {
	const ctrlModifier, controlMask = 4, 0x1f
	if !strings.Contains(text, "\x1b[") {
		return text
	}
	return encodedKey().ReplaceAllStringFunc(text, func(sequence string) string {
		groups := encodedKey().FindStringSubmatch(sequence)
		code, err := strconv.ParseInt(cmp.Or(groups[1], groups[4]), 10, 32)
		modifiers, _ := strconv.Atoi(cmp.Or(groups[2], groups[3], "1")) // the pattern admits only digits
		character := rune(code)
		if modifiers > 0 && (modifiers-1)&ctrlModifier != 0 && character <= unicode.MaxASCII {
			character &= controlMask
		}
		if err != nil || !unicode.IsGraphic(character) && !strings.ContainsRune("\r\n\t", character) {
			return ""
		}
		return string(character)
	})
}
