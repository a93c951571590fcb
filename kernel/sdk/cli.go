package sdk

import (
	"context"
	"io"
)

// A Flag is a global command-line flag that sets the setting Key, which the plugin reads from [Settings]. Flags
// are declared in the manifest because they are parsed before any plugin is loaded. For a flag that a single
// subcommand reads directly, use [SubcommandFlag].
type Flag struct {
	Name  string
	Short string
	Usage string // a `quoted` word names the argument
	Key   string
	// Value, if set, makes the flag boolean: passing it sets Key to Value.
	Value string
}

// A FailureReporter is a bundled plugin that receives the error with which weft exits, even one that precedes
// plugin registration. The main goroutine calls ReportFailure.
type FailureReporter interface {
	ReportFailure(args []string, stdio Stdio, err error)
}

// A SubcommandSpec declares "weft NAME" in a manifest.
type SubcommandSpec struct {
	Name    string
	Args    string // such as "FILE"
	Summary string
	Flags   []SubcommandFlag
}

// A SubcommandFlag is a flag of one subcommand. Unlike a [Flag], it changes no setting: the subcommand reads it
// from [SubcommandContext].Flags.
type SubcommandFlag struct {
	Name   string
	Short  string
	Usage  string // a `quoted` word names the value
	Switch bool   // a boolean flag, which takes no argument
}

// A Subcommand implements a [SubcommandSpec]. The host calls Run on the main goroutine after the plugins have
// started, instead of running a surface. If Run returns an error, weft exits with it.
type Subcommand struct {
	Name string
	Run  func(ctx context.Context, call SubcommandContext) error
}

// SubcommandContext holds the arguments, flags and streams of one run of a subcommand.
type SubcommandContext struct {
	Stdio
	Args  []string
	Flags FlagValues
	// Show runs one screen on the terminal, and returns when it closes.
	Show func(ref ScreenRef) error
}

// FlagValues maps the name of each [SubcommandFlag] on the command line to its values, in order.
type FlagValues map[string][]string

// Get returns the last value of the flag name, or "" if it is absent.
func (v FlagValues) Get(name string) string {
	if values := v[name]; len(values) > 0 {
		return values[len(values)-1]
	}
	return ""
}

// IsSet reports whether the boolean flag name is true.
func (v FlagValues) IsSet(name string) bool { return v.Get(name) == "true" }

// Stdio is the standard streams of a surface or a subcommand. They are
// [os.File] values when weft runs as a program.
type Stdio struct {
	In       io.Reader
	Out, Err io.Writer
}
