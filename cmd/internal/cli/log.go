package cli

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strconv"

	"weft/kernel/debuglog"
	"weft/kernel/sdk"
)

const logEnvVar = "WEFT_LOG"

// openLog opens the debug log if --debug or WEFT_LOG enables it, and prints its path.
// The log is unbuffered and remains open until the process exits.
func (in *invocation) openLog() error {
	path := os.Getenv(logEnvVar)
	isEnabled, parseErr := strconv.ParseBool(cmp.Or(path, "0"))
	if parseErr == nil { // the value is a boolean, not a path
		if !isEnabled && !in.debug {
			return nil
		}
		ws, err := LocateWorkspace("/", os.Environ())
		if err != nil {
			return err
		}
		path = filepath.Join(ws.DataDir, "debug.log")
	}
	path, err := filepath.Abs(path)
	if err != nil {
		return err
	}
	in.log, err = debuglog.Open(path)
	if err != nil {
		return sdk.WithHint(err, "set "+logEnvVar+" to the path of a writable file")
	}
	in.logPath = path
	in.log.Logger().Info("weft started", "version", formatVersion())
	fmt.Fprintln(os.Stderr, "weft: writing the debug log to", path)
	return nil
}
