package permissions

import (
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"weft/kernel/sdk/view"
	"weft/plugins/internal/paths"
	"weft/plugins/internal/shellscan"
)

// maxSuggestedRuleBytes limits the length of a suggested rule, so that the user can review it quickly.
const maxSuggestedRuleBytes = 100

// routineCommands lists non-destructive commands that are often repeated with different arguments.
// NAME is a placeholder for a script or target name.
const routineCommands = "go test,go build,go vet,go fmt,go list,go doc,go mod tidy,go mod download,gofmt,goimports," +
	"golangci-lint run,staticcheck,cargo test,cargo build,cargo check,cargo clippy,cargo fmt,cargo doc,cargo bench," +
	"cargo tree,cargo nextest,npm test,npm ls,npm run NAME,pnpm test,pnpm build,pnpm lint,pnpm run NAME,yarn test," +
	"yarn build,yarn lint,yarn run NAME,bun test,deno test,deno check,deno lint,deno fmt,npx tsc,npx eslint," +
	"npx prettier,npx jest,npx vitest,tsc,eslint,prettier,jest,vitest,pytest,mypy,pyright,ruff check,ruff format," +
	"black,flake8,tox,uv run pytest,uv run mypy,uv run ruff,poetry run pytest,python -m pytest,python3 -m pytest," +
	"python -m unittest,python3 -m unittest,python -m mypy,python3 -m mypy,make NAME,just NAME,cmake --build,ctest," +
	"bazel build,bazel test,mvn test,mvn compile,./gradlew test,./gradlew build,dotnet build,dotnet test," +
	"swift build,swift test,zig build,mix test,bundle exec rspec,rspec,rubocop,shellcheck,git add,git commit," +
	"gh pr view,gh pr list,gh pr diff,gh pr checks,gh issue view,gh issue list,gh run view,gh run list,docker ps," +
	"docker images,docker logs"

// suggestCommandRule returns a narrow rule that allows a command, or "".
func (c *call) suggestCommandRule(part *shellscan.Part) string {
	text := part.Spellings[len(part.Spellings)-1]
	for routine := range strings.SplitSeq(routineCommands, ",") {
		if prefix, hasPlaceholder := strings.CutSuffix(routine, "NAME"); hasPlaceholder && strings.HasPrefix(text, prefix) {
			name, _, _ := strings.Cut(text[len(prefix):], " ")
			routine = prefix + name
			if name == "" || name[0] == '-' || strings.ContainsFunc(name, isInvalidNameRune) || strings.Contains(name, "*") {
				continue
			}
		}
		if (text == routine || strings.HasPrefix(text, routine+" ")) && !part.PrefixIsAmbiguous {
			return c.suggestRule(c.listAllowNames()[0], routine+" *")
		}
	}
	if !part.IsConstant || executesStdin(part) {
		return ""
	}
	return c.suggestExactRule(text)
}

// executesStdin reports whether a command would run whatever is piped into it.
func executesStdin(part *shellscan.Part) bool {
	interpreters := strings.Fields("sh bash dash zsh ksh fish python node deno bun ruby irb perl php lua psql " +
		"mysql sqlite redis-cli ssh su sudo ed ex patch")
	for i, w := range part.Words {
		name := strings.TrimRight(path.Base(w.Text), "0123456789.")
		if name == "xargs" {
			return true
		}
		rest := part.Words[i+1:]
		hasOperand := slices.ContainsFunc(rest, func(w shellscan.Word) bool { return !strings.HasPrefix(w.Text, "-") })
		readsStdin := slices.ContainsFunc(rest, func(w shellscan.Word) bool {
			return w.Text == "-" || w.Text == "-s" || w.Text == "/dev/stdin"
		})
		if slices.Contains(interpreters, name) && (!hasOperand || readsStdin) {
			return true
		}
	}
	return false
}

func (c *call) suggestExactRule(text string) string {
	if strings.Contains(text, "*") {
		return ""
	}
	return c.suggestRule(c.listAllowNames()[0], text)
}

func (c *call) suggestToolRule() string {
	name := c.listAllowNames()[0]
	r, err := c.parseRule(name, ruleSource{isAllow: true})
	if err != nil || r.toolGlob != name || strings.Contains(name, "*") {
		return ""
	}
	return name
}

func (c *call) suggestDomainRule(host string) string {
	if host == "" || strings.Contains(host, "*") {
		return ""
	}
	return c.suggestRule(c.listAllowNames()[0], domainPrefix+host)
}

// suggestDirectoryRule returns a rule for the directory of fileAccess, or for the file alone if that directory
// contains the home directory or the project.
func (c *call) suggestDirectoryRule(fileAccess access) string {
	tool, dir, globSuffix := toolRead, filepath.Dir(fileAccess.resolvedPath), "/**"
	if fileAccess.isWrite {
		tool = toolEdit
	}
	info, err := os.Stat(fileAccess.resolvedPath)
	isDir := err == nil && info.IsDir()
	if isDir {
		dir = fileAccess.resolvedPath
	}
	root, home := c.workspace.Root, resolvePath(c.workspace.Home)
	if dir != root && (paths.IsWithin(dir, root) || paths.IsWithin(dir, home)) {
		if isDir {
			return ""
		}
		dir, globSuffix = fileAccess.resolvedPath, ""
	}
	if !paths.IsWithin(dir, fileAccess.lexicalPath) || strings.ContainsAny(dir, globMetacharacters) {
		return "" // the path traverses a symbolic link, or contains glob metacharacters
	}
	switch {
	case paths.IsWithin(root, dir) && c.workspace.Dir == root:
		dir = "." + strings.TrimPrefix(dir, root)
	case paths.IsWithin(home, dir):
		dir = "~" + strings.TrimPrefix(dir, home)
	default:
		dir = "/" + dir
	}
	return c.suggestRule(tool, dir+globSuffix)
}

// suggestRule returns "tool(pattern)" if it is short, has no control characters and parses to pattern;
// otherwise "".
func (c *call) suggestRule(tool, pattern string) string {
	text := tool + "(" + pattern + ")"
	r, err := c.parseRule(text, c.newPromptSource(""))
	if err != nil || r.pattern != pattern || r.describeIneffective() != "" || len(text) > maxSuggestedRuleBytes ||
		view.EscapeControls(text) != text || strings.ContainsAny(text, "\n\t") {
		return ""
	}
	return text
}
