package trust

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// Space-separated lists of the extensions of scripts, and of the commands that execute their argument.
const (
	scriptExtensions = ".sh .bash .zsh .fish .py .js .mjs .cjs .ts .mts .rb .pl .php .lua .go .jar .awk .mk .ps1"
	interpreters     = "source sh bash zsh dash ksh fish python node deno bun tsx ruby perl php lua run"
)

// wordPattern splits a command into approximate words, in any file format. A false match causes only an
// extra stat call.
var wordPattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile("\\$\\{[^}]*\\}|[^\\s\"'`;&|()<>=,\\[\\]{}]+|>")
})

var quotePattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`"[^"\n]* [^"\n]*"|'[^'\n]* [^'\n]*'`)
})

// findScripts returns the scripts under root that text names. It omits data files, since each run would
// otherwise invalidate the trust record.
func findScripts(text, root string, dirs ...string) (scripts []string) {
	const escapedSpace = "\x00"
	words := wordPattern().FindAllString(strings.ReplaceAll(text, `\ `, escapedSpace), -1)
	for _, quoted := range quotePattern().FindAllString(text, -1) {
		words = append(words, quoted[1:len(quoted)-1])
	}
	isExecuted := false
	for i, word := range words {
		word = strings.TrimRight(strings.ReplaceAll(word, escapedSpace, " "), `\`)
		if _, rest, ok := strings.Cut(word, "/"); ok && strings.HasPrefix(word, "$") {
			word = rest // assume that the variable expands to the project root
		}
		for _, dir := range append([]string{root, "/"}, dirs...) {
			for _, name := range append(listTaskFiles(word), word) {
				path := filepath.Join(dir, name)
				isRedirectTarget := i > 0 && words[i-1] == ">"
				if strings.HasPrefix(path, strings.TrimSuffix(root, "/")+"/") && !isRedirectTarget &&
					isScript(path, isExecuted || name != word) {
					scripts = append(scripts, path)
				}
			}
		}
		isExecuted = isInterpreter(word) || isExecuted &&
			(strings.HasPrefix(word, "-") || strings.HasPrefix(word, "$") || word == "args" || word == ":")
	}
	slices.Sort(scripts)
	return slices.Compact(scripts)
}

func isScript(path string, isExecuted bool) bool {
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() {
		return false
	}
	extensions := strings.Fields(scriptExtensions)
	return isExecuted || info.Mode()&0o111 != 0 || slices.Contains(extensions, strings.ToLower(filepath.Ext(path)))
}

func isInterpreter(word string) bool {
	name := strings.TrimRight(filepath.Base(word), "0123456789.")
	return word == "." || slices.Contains(strings.Fields(interpreters), name)
}

// listTaskFiles returns the files that define the commands of the task runner word, or nil for any other word.
func listTaskFiles(word string) []string {
	switch word {
	case "make":
		return []string{"GNUmakefile", "makefile", "Makefile"}
	case "npm", "pnpm", "yarn", "bun":
		return []string{"package.json"}
	case "just":
		return []string{"justfile", "Justfile"}
	case "task":
		return []string{"Taskfile.yml", "Taskfile.yaml"}
	}
	return nil
}
