package cli

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestOpenLogSelectsPathFromFlagAndEnvironment(t *testing.T) {
	dir := t.TempDir()
	t.Setenv("HOME", dir)
	t.Setenv("XDG_DATA_HOME", dir)
	defaultPath, customPath := filepath.Join(dir, "weft", "debug.log"), filepath.Join(dir, "custom.log")
	for _, test := range []struct {
		debug                  bool
		variable, expectedPath string
	}{
		{false, "", ""},
		{false, "0", ""},
		{false, "1", defaultPath},
		{true, "", defaultPath},
		{false, customPath, customPath},
	} {
		t.Setenv(logEnvVar, test.variable)
		in := &invocation{debug: test.debug}
		if err := in.openLog(); err != nil || in.logPath != test.expectedPath {
			t.Fatalf("%+v: path = %q, error = %v", test, in.logPath, err)
		}
		in.log.Close()
		if data, _ := os.ReadFile(in.logPath); in.logPath != "" && !strings.Contains(string(data), "weft started") {
			t.Errorf("%+v: log = %q", test, data)
		}
	}
}
