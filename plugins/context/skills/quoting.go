package skills

import (
	"crypto/rand"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"weft/kernel/sdk"
	"weft/plugins/internal/shellscan"
)

// A quoteContext is the shell quoting that surrounds a placeholder in a command.
type quoteContext int

const (
	unsupportedContext quoteContext = iota // such as a here-document, where no quoting is safe
	wholeWord
	unquoted
	doubleQuoted
	singleQuoted
)

var errArgumentIsCode = sdk.WithHint(
	errors.New("an argument would be executed as code in the embedded command"),
	"pass it to the command as a separate word, as in ./script $ARGUMENTS",
)

// expandCommand substitutes the placeholders of template, quoted so that arguments cannot
// become code. The values are inserted into the command line, not passed in variables, so that
// permission rules and prompts see the command that will run.
func (a *arguments) expandCommand(template string, ws sdk.Workspace) (string, error) {
	var markers []string
	var substitutions []substitution
	prefix := "m" + rand.Text()
	marked := a.replacePlaceholders(template, true, func(f substitution) string {
		if f.isFromFile && (f.words == nil || isShellSafe(f.text)) || len(f.words) == 0 {
			return f.text
		}
		markers, substitutions = append(markers, fmt.Sprintf("%s%dm", prefix, len(markers))), append(substitutions, f)
		return markers[len(markers)-1]
	})
	if markers == nil {
		return marked, nil
	}
	script, err := syntax.NewParser().Parse(strings.NewReader(marked), "")
	if err != nil {
		return "", fmt.Errorf("parse embedded command: %w", err)
	}
	line := shellscan.Scan(marked, ws.Dir, ws.Env)
	var pairs []string
	for i, marker := range markers {
		f := substitutions[i]
		text, ok := f.quoteForContext(findQuoteContext(script, marker))
		if !ok || strings.Contains(marked, `\`+marker) || !f.isFromFile && executesArgument(line, marker, f) {
			return "", errArgumentIsCode
		}
		pairs = append(pairs, marker, text)
	}
	expanded := strings.NewReplacer(pairs...).Replace(marked)
	// Options can start a command too, as in "sh -c" or "find -exec".
	if after := shellscan.Scan(expanded, ws.Dir, ws.Env); after.MayRunUnlisted &&
		!line.MayRunUnlisted || len(after.Parts) > len(line.Parts) {
		return "", errArgumentIsCode
	}
	return expanded, nil
}

func (f substitution) quoteForContext(s quoteContext) (string, bool) {
	if s == wholeWord {
		words := slices.Clone(f.words)
		for i, word := range words {
			words[i] = quoteWord(word)
		}
		return strings.Join(words, " "), true
	}
	quoteChar := map[quoteContext]string{doubleQuoted: `"`, singleQuoted: `'`}[s]
	if isShellSafe(f.text) {
		return f.text, true
	}
	return quoteChar + quoteWord(f.text) + quoteChar, s != unsupportedContext
}

// isShellSafe reports whether text is a single word without shell metacharacters.
func isShellSafe(text string) bool {
	return text != "" && strings.Trim(text, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_./:@+-") == ""
}

func quoteWord(word string) string {
	if isShellSafe(word) {
		return word
	}
	return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
}

// findQuoteContext returns the quoting around marker. It supports only the
// arguments of simple commands and the targets of redirections.
func findQuoteContext(script *syntax.File, marker string) (found quoteContext) {
	syntax.Walk(script, func(node syntax.Node) bool {
		switch n := node.(type) {
		case *syntax.CmdSubst:
			return !n.Backquotes // these have a second layer of quoting
		case *syntax.ArithmExp, *syntax.ArithmCmd, *syntax.ParamExp, *syntax.TestClause:
			return false
		case *syntax.Redirect:
			if n.Hdoc != nil || n.Op == syntax.DplOut { // bash expands the word after >& twice
				return false
			}
			found = max(found, findQuoteContextInWord(n.Word, marker))
		case *syntax.CallExpr:
			for _, word := range n.Args {
				found = max(found, findQuoteContextInWord(word, marker))
				if word.Lit() == marker {
					found = wholeWord
				}
			}
		}
		return true
	})
	return found
}

func findQuoteContextInWord(word *syntax.Word, marker string) quoteContext {
	containsMarker := func(part syntax.WordPart) bool {
		lit, ok := part.(*syntax.Lit)
		return ok && strings.Contains(lit.Value, marker)
	}
	for _, part := range word.Parts {
		switch p := part.(type) {
		case *syntax.SglQuoted:
			if !p.Dollar && strings.Contains(p.Value, marker) {
				return singleQuoted
			}
		case *syntax.DblQuoted:
			if slices.ContainsFunc(p.Parts, containsMarker) {
				return doubleQuoted
			}
		}
		if containsMarker(part) {
			return unquoted
		}
	}
	return unsupportedContext
}

// executesArgument reports whether line would execute the argument at marker despite quoting: as a
// command name, in a script for another shell, or in an interpreter's program text.
func executesArgument(line shellscan.Line, marker string, f substitution) bool {
	return line.MayRunUnlisted || slices.ContainsFunc(line.Parts, func(part shellscan.Part) bool {
		return slices.ContainsFunc(part.Forms, func(form shellscan.Form) bool {
			name, rest, _ := strings.Cut(form.Text, " ")
			inCode := strings.Contains(rest, marker) && (part.Inner || acceptsCodeArgument(path.Base(name), rest))
			return strings.Contains(name, marker) || inCode && !isShellSafe(f.text)
		})
	})
}

func acceptsCodeArgument(name, args string) bool {
	switch strings.TrimRight(name, "0123456789.") {
	case "awk", "gawk", "sed", "ssh", "su", "trap", "let", "read", "alias":
		return true
	case "python", "node", "perl", "ruby", "php", "lua", "deno", "bun", "osascript", "fish", "zsh", "ksh", "pwsh":
		return strings.HasPrefix(args, "-") || strings.HasPrefix(args, "eval ")
	}
	return false
}
