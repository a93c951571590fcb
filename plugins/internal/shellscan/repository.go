package shellscan

import (
	"os"
	"path/filepath"
	"strings"

	"weft/kernel/sdk/textfile"
)

const maxConfigBytes = 1 << 20

// findRepository returns the top level of the repository that contains dir. isSafe is true if git would
// run no program that the repository configures.
func findRepository(dir string) (top string, isSafe bool) {
	if dir == "" {
		return "", false
	}
	for top = dir; ; top += "/.." { // like git, follow symbolic links instead of cleaning the path
		if info, err := os.Stat(top + "/.git"); err == nil {
			if top != dir || strings.Contains(top, "..") {
				top, _ = filepath.EvalSymlinks(top)
			}
			return top, top != "" && isSafeRepository(top, info.IsDir())
		}
		// Any directory with a HEAD may be a bare repository, whose settings are ordinary files.
		if _, err := os.Lstat(top + "/HEAD"); err == nil || len(top) > len(dir)+len("/..")*maxParentDirs {
			return "", false
		}
	}
}

// maxParentDirs is the maximum number of parent directories to search for a repository.
const maxParentDirs = 40

func isSafeRepository(top string, hasGitDir bool) bool {
	commonDir := top + "/.git"
	if !hasGitDir { // a worktree or a submodule
		gitDir := readPathFile(top, commonDir)
		commonDir = readPathFile(gitDir, gitDir+"/commondir")
		if commonDir == "" {
			commonDir = gitDir
		}
		worktreeConfig, _ := textfile.Read(gitDir+"/config.worktree", maxConfigBytes)
		if configuresProgram(worktreeConfig, top) {
			return false
		}
	}
	config, err := textfile.Read(commonDir+"/config", maxConfigBytes)
	return err == nil && !configuresProgram(config, top) && !hasIndexHook(commonDir+"/hooks")
}

// readPathFile returns the path stored in a git metadata file, or "".
func readPathFile(dir, file string) string {
	text, err := textfile.Read(file, maxConfigBytes)
	if err != nil {
		return ""
	}
	return shellState{dir: dir}.resolvePath(Word{Text: strings.TrimSpace(strings.TrimPrefix(text, "gitdir:"))})
}

// hasIndexHook reports whether dir has the hook that "git status" can trigger.
func hasIndexHook(dir string) bool {
	_, err := os.Lstat(dir + "/post-index-change")
	return err == nil
}

// configuresProgram reports whether a repository's configuration makes a read-only command run a program or
// read other files.
func configuresProgram(config, top string) bool {
	for line := range strings.Lines(strings.ToLower(config)) {
		key, value, _ := strings.Cut(line, "=")
		key, value = strings.TrimSpace(key[strings.LastIndexByte(key, ']')+1:]), strings.TrimSpace(value)
		switch key {
		case "fsmonitor":
			if !isOneOf(value, "true false") {
				return true
			}
		case "clean", "smudge", "process":
			if !strings.HasPrefix(value, "git-lfs ") || strings.ContainsAny(value, ";&|$`<>\\") {
				return true
			}
		case "hookspath":
			if value != "" && hasIndexHook(shellState{dir: top}.resolvePath(Word{Text: value})) {
				return true
			}
		case "external", "command", "textconv", "program", "path", "uploadpack", "sshcommand", "showsignature":
			return true
		}
	}
	return false
}
