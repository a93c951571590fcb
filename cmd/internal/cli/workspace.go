package cli

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"weft/kernel/sdk"
)

// LocateWorkspace returns the workspace for the working directory dir, with the user directories that env
// specifies.
func LocateWorkspace(dir string, env sdk.Env) (sdk.Workspace, error) {
	dir, err := filepath.Abs(dir)
	if err == nil {
		dir, err = filepath.EvalSymlinks(dir + "/.")
	}
	if err != nil {
		return sdk.Workspace{}, sdk.WithHint(fmt.Errorf("find the working directory: %w", err),
			"cd to a directory that exists")
	}
	home := env.Get("HOME")
	if home == "" {
		return sdk.Workspace{}, sdk.WithHint(errors.New("$HOME is not defined"), "set HOME to your home directory")
	}
	return sdk.Workspace{
		Root: findProjectRoot(dir), Dir: dir, Home: home, Env: env, ProductVersion: formatVersion(),
		ConfigDir: resolveXDGDir(env.Get("XDG_CONFIG_HOME"), filepath.Join(home, ".config")),
		DataDir:   resolveXDGDir(env.Get("XDG_DATA_HOME"), filepath.Join(home, ".local", "share")),
	}, nil
}

// findProjectRoot returns the nearest ancestor of dir that contains ".git", or dir if there is none. It avoids
// running git, which would add milliseconds to startup.
func findProjectRoot(dir string) string {
	for current := dir; ; current = filepath.Dir(current) {
		if _, err := os.Lstat(filepath.Join(current, ".git")); err == nil {
			return current
		}
		if current == filepath.Dir(current) {
			return dir
		}
	}
}

func resolveXDGDir(dir, defaultDir string) string {
	if filepath.IsAbs(dir) {
		defaultDir = dir
	}
	return filepath.Join(defaultDir, "weft")
}

// executableDir returns "" if the path of the executable is unavailable.
func executableDir() string {
	executable, err := os.Executable()
	if err != nil {
		return ""
	}
	return filepath.Dir(executable)
}
