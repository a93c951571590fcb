// Package sdk defines the contracts between weft's kernel, its plugins and its surfaces. Start with [Plugin]
// to extend weft, [Client] to build a surface, and [Frame] for the contents of a session.
//
// # Lifecycle
//
//  1. The host reads each [Manifest] and sorts the enabled plugins by their dependencies.
//  2. It calls each plugin's Register, and then each [Starter].
//  3. A session opens: [Hook].AfterOpen.
//  4. The user submits a prompt: Submit. The turn starts: BeforeTurn, then each [Discovery].
//  5. Each round runs the [ContextContributor] values and sends one request to the [Provider].
//  6. Each call in the reply passes through [Tool].Inspect, BeforeTool, every [Policy], a permission prompt if
//     one is required, BeforeRun, [Tool].Call, AfterTool and AfterRun. AfterRound follows the last call.
//  7. A reply without calls ends the turn: Stop, then AfterTurn.
//  8. The session closes: BeforeClose, and then [Session.Context] is canceled.
//  9. The host calls each [Stopper], in reverse order.
//
// Sessions run concurrently, so every contribution must be safe for concurrent use. A turn "waits for" a
// function if it calls that function on a separate goroutine, so that it can abandon it after a timeout or an
// interrupt.
package sdk

import (
	"context"
)

// Version is the SDK version, which [Manifest].SDK must include.
const Version = "0.1.0"

// A Plugin adds behavior to weft. It may also implement [Starter] and [Stopper].
//
// The host calls Register and Start for one plugin at a time. An error from either, or a panic in any
// contribution, disables the plugin and those that require it. The host continues and shows a notification.
type Plugin interface {
	Manifest() Manifest
	// Register adds contributions. It runs in dependency order, before the
	// first paint, and must do no I/O.
	Register(r *Registrar) error
}

// A Starter is a plugin that receives the [Host] once every plugin has registered. Start may do I/O and spawn
// processes; slow work belongs in [Host.Go].
type Starter interface {
	Start(ctx context.Context, host Host) error
}

// A Stopper releases the resources that Start acquired. The host stops plugins in reverse order, also after a
// Start that failed halfway.
type Stopper interface {
	Stop(ctx context.Context) error
}

// A Manifest describes a plugin without loading it.
type Manifest struct {
	ID      string // dotted, such as "weft.shell"
	Version string
	SDK     string // a semver range that must include [Version]
	Summary string
	OptIn   bool // off until the settings enable it

	// Provides and Requires hold "kind:name" entries, such as "tool:Read" or
	// "service:weft.derivation/v1". A plugin loads after those it requires.
	Provides []string
	Requires []string
	// Uses lists optional dependencies in the same form. The plugin loads without them.
	Uses []string

	Settings    []SettingSpec
	Flags       []Flag
	Subcommands []SubcommandSpec
	// SecretVars names environment variables that commands must not inherit.
	SecretVars []string
	// SavedPaths declares the saved state that holds paths in the project.
	SavedPaths SavedPaths
}
