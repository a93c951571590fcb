package cli

import "github.com/spf13/cobra"

// NewCommandTree returns the root command with the flags and subcommands of the
// bundled plugins, for generating documentation. It must not be executed.
func NewCommandTree() *cobra.Command {
	return newRootCommand(&invocation{plugins: BundledPlugins()})
}
