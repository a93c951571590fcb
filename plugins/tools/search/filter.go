package search

import (
	"path"
	"slices"
	"strings"
)

// A fileFilter selects the files that Grep searches.
type fileFilter struct {
	include, exclude []string
	extensions       []string
}

func newFileFilter(globs, fileType string) (fileFilter, error) {
	f := fileFilter{extensions: lookupExtensions(fileType)}
	for _, glob := range splitGlobs(globs) {
		glob, negated := strings.CutPrefix(strings.TrimSpace(glob), "!")
		if err := checkGlob(glob); err != nil {
			return f, err
		}
		// As in an ignore file, a glob without a slash matches at any depth.
		if !strings.Contains(strings.TrimSuffix(glob, "/"), "/") {
			glob = "**/" + glob
		}
		glob = normalizeGlob(path.Clean(glob))
		if negated {
			f.exclude = append(f.exclude, glob, glob+"/**")
		} else {
			f.include = append(f.include, glob)
		}
	}
	return f, nil
}

// splitGlobs splits a list at commas outside braces, and at spaces before "*" or "!".
func splitGlobs(list string) []string {
	var globs []string
	depth, start := 0, 0
	for i, c := range list {
		switch {
		case c == '{':
			depth++
		case c == '}':
			depth--
		case depth == 0 && (c == ',' || strings.HasPrefix(list[i:], " *") || strings.HasPrefix(list[i:], " !")):
			globs, start = append(globs, list[start:i]), i+1
		}
	}
	return slices.DeleteFunc(append(globs, list[start:]), func(glob string) bool { return strings.TrimSpace(glob) == "" })
}

// matchesAny reports whether a file passes the filter. names are the file's path relative to each base directory
// that a glob may use.
func (f fileFilter) matchesAny(names ...string) bool {
	matches := func(glob string) bool {
		return slices.ContainsFunc(names, func(name string) bool { return matchGlob(glob, name) })
	}
	return (f.extensions == nil || slices.Contains(f.extensions, strings.TrimPrefix(path.Ext(names[0]), "."))) &&
		(f.include == nil || slices.ContainsFunc(f.include, matches)) && !slices.ContainsFunc(f.exclude, matches)
}

// lookupExtensions returns the extensions for one of ripgrep's common type names. It treats any other fileType
// as an extension.
func lookupExtensions(fileType string) []string {
	fileType = strings.TrimPrefix(fileType, ".")
	switch fileType {
	case "":
		return nil
	case "c":
		return []string{"c", "h"}
	case "cpp":
		return []string{"cpp", "cc", "cxx", "hpp", "hh", "hxx", "h"}
	case "csharp":
		return []string{"cs"}
	case "css":
		return []string{"css", "scss"}
	case "elixir":
		return []string{"ex", "exs"}
	case "haskell":
		return []string{"hs", "lhs"}
	case "html":
		return []string{"html", "htm"}
	case "js", "javascript":
		return []string{"js", "jsx", "mjs", "cjs", "vue"}
	case "kotlin":
		return []string{"kt", "kts"}
	case "md", "markdown":
		return []string{"md", "mdx", "markdown"}
	case "protobuf":
		return []string{"proto"}
	case "py", "python":
		return []string{"py", "pyi"}
	case "ruby":
		return []string{"rb", "rake", "gemspec"}
	case "rust":
		return []string{"rs"}
	case "sh":
		return []string{"sh", "bash", "zsh"}
	case "ts", "typescript":
		return []string{"ts", "tsx", "mts", "cts"}
	case "yaml":
		return []string{"yaml", "yml"}
	}
	return []string{fileType}
}
