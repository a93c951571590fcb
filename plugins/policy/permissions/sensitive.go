package permissions

import (
	"path/filepath"
	"slices"
	"strings"

	"weft/plugins/internal/paths"
)

// listProtectedNames returns the names of files and directories that git, weft or another agent
// executes or loads without approval.
func listProtectedNames() []string {
	return []string{".git", ".weft", ".claude", ".agents", ".opencode", ".pi", ".mcp.json"}
}

// isProtectedName reports whether any component of path is protected. It ignores case, as macOS does.
func isProtectedName(path string) bool {
	for part := range strings.SplitSeq(strings.ToLower(path), "/") {
		switch part {
		case ".husky", ".githooks", ".gitconfig", ".claude.json", ".envrc", ".ripgreprc",
			".bashrc", ".bash_profile", ".bash_login", ".profile", ".zshrc", ".zshenv", ".zprofile", ".zlogin":
			return true
		}
		if slices.Contains(listProtectedNames(), part) {
			return true
		}
	}
	return false
}

// getRelativePath strips the project directory from path, because that directory's name is irrelevant
// to whether the file is sensitive.
func (p *Plugin) getRelativePath(path string) string { return path[len(p.findProjectDir(path)):] }

// isProtected reports whether writing f could run code or grant permissions.
func (p *Plugin) isProtected(f file) bool {
	root := p.workspace.Root
	if f.matchesAnyPath(func(path string) bool { return isProtectedName(p.getRelativePath(path)) }) ||
		p.trust != nil && p.trust.Covers(paths.Rebase(f.resolvedPath, root, p.workspace.Project().Root)) {
		return true
	}
	protectedPaths := p.getWeftDirs()
	for _, name := range listProtectedNames() {
		if protectedPath := root + "/" + name; isSymlink(protectedPath) {
			protectedPaths = append(slices.Clip(protectedPaths), resolvePath(protectedPath))
		}
	}
	return slices.ContainsFunc(protectedPaths, func(protectedPath string) bool {
		// A project may be located in weft's data directory.
		isProjectFile := paths.IsWithin(protectedPath, root) && paths.IsWithin(root, f.resolvedPath)
		return !isProjectFile && paths.IsWithin(strings.ToLower(protectedPath), strings.ToLower(f.resolvedPath))
	})
}

// isSecretName reports whether a path is of a kind that usually contains keys or passwords.
func isSecretName(path string) bool {
	dir, name := filepath.Split(strings.ToLower(path))
	stem, extension := name, ""
	if i := strings.LastIndexByte(name, '.'); i >= 0 {
		stem, extension = name[:i], name[i:]
	}
	switch extension {
	case ".example", ".sample", ".template", ".tmpl", ".dist", ".defaults", ".schema", ".pub", ".md":
		return false
	case ".env":
		return !slices.Contains([]string{"example", "sample", "template", ".example", ".sample"}, stem)
	case ".pem":
		return stem != "cacert" // the public CA bundle in Python packages
	case ".key", ".p12", ".pfx", ".p8", ".jks", ".keystore", ".ppk", ".kdbx", ".tfstate", ".tfvars",
		".envrc", ".netrc", ".npmrc", ".pypirc", ".pgpass", ".git-credentials", ".htpasswd", ".vault-token", ".secrets":
		return true
	case "", ".json", ".yaml", ".yml", ".toml", ".ini", ".txt", ".csv":
		if slices.Contains([]string{"credentials", ".credentials", "secrets", ".secrets"}, stem) ||
			extension == ".json" && hasAnyPrefix(stem, "service-account", "service_account", "client_secret") {
			return true
		}
	}
	return name == ".dev.vars" ||
		hasAnyPrefix(name, ".env.", ".env-", ".env_", "id_rsa", "id_dsa", "id_ecdsa", "id_ed25519") ||
		strings.Contains(dir, "/.") && isSecretDirectory(dir, name)
}

func isSecretDirectory(dir, name string) bool {
	return strings.Contains(dir, "/.ssh/") || strings.Contains(dir, "/.gnupg/") || strings.Contains(dir, "/.aws/") ||
		strings.HasSuffix(dir, "/.kube/") && name == "config" ||
		strings.HasSuffix(dir, "/.docker/") && name == "config.json" ||
		strings.HasSuffix(dir, "/.config/gh/") && name == "hosts.yml"
}

func hasAnyPrefix(text string, prefixes ...string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(text, prefix) })
}
