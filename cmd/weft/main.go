// Command weft is a coding agent for the terminal.
package main

import (
	"os"

	"weft/cmd/internal/cli"
)

func main() { os.Exit(cli.Run(cli.BundledPlugins)) }
