package sdk

// TrustService is the key of the host's [Trust].
const TrustService ServiceKey[Trust] = "weft.trust/v1"

// A TrustSource is a plugin that reads project files which run code or grant permissions. It must ignore those
// files unless [Workspace.Trusted] is set.
type TrustSource interface {
	// TrustItems lists those files in ws. The host calls it synchronously before Register at every start, so it
	// must be fast.
	TrustItems(ws Workspace) []TrustItem
}

// A TrustItem is project configuration that applies only after the user has trusted its content.
type TrustItem struct {
	Path        string `json:"path"` // a file, or a directory with all its contents
	Description string `json:"what"` // such as "MCP servers"
	// Text is shown to the user. Project files that it mentions, such as scripts, are trusted with it.
	Text string `json:"text"`

	// The host sets Scripts to those files, and Changed if the content differs from what was trusted.
	Scripts []string `json:"scripts,omitempty"`
	Changed bool     `json:"changed,omitempty"`
}

// Trust records the user's approval of the exact content of a project's configuration.
type Trust interface {
	// Pending returns the items that are ignored because at least one of them is new or has changed.
	Pending() []TrustItem
	// Grant trusts the content that the host read at startup. It takes effect at the next start.
	Grant() error
	// Revoke deletes the user's approval.
	Revoke() error
	// Check fails if something has changed since it was trusted. A plugin calls it
	// before it runs anything that the project names.
	Check() error
	// Covers reports whether a file, by its resolved path, is part of what needs trust.
	Covers(path string) bool
}
