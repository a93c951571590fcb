// Package protocol defines the manifest of a process plugin, and the JSON-RPC methods between weft, process
// plugins and remote clients.
package protocol

import (
	"encoding/json"

	"weft/kernel/sdk"
)

const (
	// Version is the version of the protocol, and of each contribution's contract.
	Version = 1
	// ManifestName is the file that makes a directory a plugin.
	ManifestName = "weft-plugin.toml"
)

// A Manifest declares a plugin's command and contributions, so that weft can register them without starting the
// process.
type Manifest struct {
	ID       string `json:"id"`
	Version  string `json:"version"`
	SDK      string `json:"sdk"`
	Protocol int    `json:"protocol"`
	Summary  string `json:"summary,omitempty"`
	// Command runs in the manifest's directory, with no shell.
	Command []string `json:"command"`
	// Concurrency is how many calls may run at once.
	Concurrency int `json:"concurrency,omitempty"`
	// TimeoutMS is the maximum time during a call without a message from the plugin.
	TimeoutMS int `json:"timeout_ms,omitempty"`
	// StartTimeoutMS is how long the plugin may take to answer the handshake.
	StartTimeoutMS int `json:"start_timeout_ms,omitempty"`

	Requires   []string          `json:"requires,omitempty"`
	Settings   []sdk.SettingSpec `json:"settings,omitempty"`
	SecretVars []string          `json:"secret_vars,omitempty"`
	SavedPaths sdk.SavedPaths    `json:"saved_paths,omitzero"`
	Events     []EventKind       `json:"events,omitempty"`

	Tools       []Tool         `json:"tools,omitempty"`
	ToolSources []Named        `json:"tool_sources,omitempty"`
	Commands    []Command      `json:"commands,omitempty"`
	Hooks       []Hook         `json:"hooks,omitempty"`
	Contexts    []Context      `json:"contexts,omitempty"`
	Providers   []Provider     `json:"providers,omitempty"`
	Compactors  []Named        `json:"compactors,omitempty"`
	Auths       []Auth         `json:"auths,omitempty"`
	Adapters    []Adapter      `json:"adapters,omitempty"`
	Screens     []Named        `json:"screens,omitempty"`
	Services    []Service      `json:"services,omitempty"`
	Blocks      []Block        `json:"blocks,omitempty"`
	Templates   []sdk.Template `json:"templates,omitempty"`
	Importers   []Importer     `json:"importers,omitempty"`
	Bindings    []sdk.Binding  `json:"bindings,omitempty"`
}

// Versioned gives the version of a contribution's contract. Unless set, it is the protocol's.
type Versioned struct {
	Version int `json:"version,omitempty"`
}

// Named is a contribution that needs only an id.
type Named struct {
	Versioned
	ID string `json:"id"`
}

// A Tool has fixed Traits, unless it serves tool/inspect.
type Tool struct {
	Versioned
	Name        string          `json:"name"`
	Description string          `json:"description"`
	Schema      json.RawMessage `json:"schema,omitempty"`
	OptIn       bool            `json:"opt_in,omitempty"`
	Traits      sdk.Traits      `json:"traits,omitzero"`
	Inspect     bool            `json:"inspect,omitempty"`
	Preview     bool            `json:"preview,omitempty"`
}

// A Command may also serve command/complete.
type Command struct {
	Versioned
	sdk.CommandSpec
	Complete bool `json:"complete,omitempty"`
}

// A HookPoint is a stage of a turn at which a hook returns a verdict.
type HookPoint string

// The points.
const (
	AtSubmit     HookPoint = "submit"
	AtBeforeTool HookPoint = "before_tool"
	AtAfterTool  HookPoint = "after_tool"
	AtStop       HookPoint = "stop"
)

// A Hook returns verdicts at its Points. To observe without deciding, list Events in the manifest instead.
type Hook struct {
	Named
	Points    []HookPoint `json:"points"`
	Match     []string    `json:"match,omitempty"`
	TimeoutMS int         `json:"timeout_ms,omitempty"`
}

// An EventKind is a type of event that a plugin can subscribe to.
type EventKind string

// The kinds of event.
const (
	OnSession    EventKind = "session"
	OnTurn       EventKind = "turn"
	OnCompaction EventKind = "compaction"
	OnFrame      EventKind = "frame"
)

// A Context declares a context contributor, which adds text for the model.
type Context struct {
	Named
	Placement sdk.Placement `json:"placement"`
	Order     int           `json:"order,omitempty"`
}

// A Provider lists its models, the default first. An unlisted model has the capabilities of the default.
type Provider struct {
	Named
	Family string            `json:"family,omitempty"`
	Models []sdk.ListedModel `json:"models"`
	// Auth is the provider whose credential is required.
	Auth  string `json:"auth,omitempty"`
	List  bool   `json:"list,omitempty"`
	Count bool   `json:"count,omitempty"`
}

// An Auth is a service to sign in to.
type Auth struct {
	Versioned
	Provider string          `json:"provider"`
	Title    string          `json:"title,omitempty"`
	Vars     []string        `json:"vars,omitempty"`
	Methods  []sdk.MethodRef `json:"methods"`
	Refresh  bool            `json:"refresh,omitempty"`
	Verify   bool            `json:"verify,omitempty"`
	Revoke   bool            `json:"revoke,omitempty"`
}

// An Adapter draws views of some schemas.
type Adapter struct {
	Named
	Schemas  []string `json:"schemas"`
	Priority int      `json:"priority,omitempty"`
}

// A Service offers JSON operations under a versioned key.
type Service struct {
	Versioned
	Key        string   `json:"key"`
	Operations []string `json:"operations"`
}

// A Block is a kind of step for workflows.
type Block struct {
	Versioned
	sdk.WorkflowBlockSpec
}

// An Importer reads another program's sessions.
type Importer struct {
	Named
	Title string `json:"title,omitempty"`
}

// Provides returns a "kind:name" entry for each contribution.
func (m Manifest) Provides() (entries []string) {
	m.forEachContribution(func(kind, name string, _ Versioned) { entries = append(entries, kind+":"+name) })
	return entries
}

func (m Manifest) forEachContribution(visit func(kind, name string, v Versioned)) {
	visitNamed := func(kind string, all ...Named) {
		for _, n := range all {
			visit(kind, n.ID, n.Versioned)
		}
	}
	for _, t := range m.Tools {
		visit("tool", t.Name, t.Versioned)
	}
	visitNamed("tool_source", m.ToolSources...)
	for _, c := range m.Commands {
		visit("command", c.Name, c.Versioned)
	}
	for _, h := range m.Hooks {
		visitNamed("hook", h.Named)
	}
	for _, c := range m.Contexts {
		visitNamed("context", c.Named)
	}
	for _, p := range m.Providers {
		visitNamed("provider", p.Named)
	}
	visitNamed("compactor", m.Compactors...)
	for _, a := range m.Auths {
		visit("auth", a.Provider, a.Versioned)
	}
	for _, a := range m.Adapters {
		visitNamed("adapter", a.Named)
	}
	visitNamed("screen", m.Screens...)
	for _, b := range m.Blocks {
		visit("block", b.ID, b.Versioned)
	}
	for _, t := range m.Templates {
		visit("template", t.Name, Versioned{})
	}
	for _, i := range m.Importers {
		visitNamed("importer", i.Named)
	}
	for _, s := range m.Services {
		visit("service", s.Key, s.Versioned)
	}
}
