// Command hello is an example process plugin with a service, an event hook, a sign-in method, an adapter and a
// command.
//
//	mkdir -p ~/.config/weft/plugins/hello && cd examples/hello
//	go build -o ~/.config/weft/plugins/hello . && cp weft-plugin.toml ~/.config/weft/plugins/hello
//	weft plugin enable example.hello
//
// "./hello manifest" regenerates weft-plugin.toml on standard output.
package main

import (
	"os"

	"weft/kernel/sdk/serve"
)

func main() { os.Exit(serve.Main(&plugin{}, os.Args, os.Environ())) }
