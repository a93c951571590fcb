package e2e

import (
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"weft/cmd/internal/testenv"

	"github.com/rogpeppe/go-internal/testscript"
)

// TestScripts runs testdata/*.txtar. A script's steps.json contains the mock model's replies, and the
// "request" command prints the last request that the model received.
func TestScripts(t *testing.T) {
	t.Parallel()
	type modelKey struct{}
	testscript.Run(t, testscript.Params{
		Dir: "testdata",
		Setup: func(env *testscript.Env) error {
			var replies []testenv.Reply
			data, err := os.ReadFile(filepath.Join(env.WorkDir, "steps.json"))
			if err == nil {
				err = json.Unmarshal(data, &replies)
			}
			if err != nil && !errors.Is(err, fs.ErrNotExist) {
				return err
			}
			m := testenv.NewMockModel(t.Errorf, replies...)
			env.Defer(m.Close)
			env.Values[modelKey{}] = m
			env.Vars = append(env.Vars, m.EnvVars()...)
			env.Setenv("HOME", filepath.Join(env.WorkDir, "home"))
			env.Setenv("PATH", strings.Join([]string{binDir, env.Getenv("PATH")}, string(os.PathListSeparator)))
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"request": func(ts *testscript.TestScript, _ bool, _ []string) {
				_, err := ts.Stdout().Write([]byte(ts.Value(modelKey{}).(*testenv.MockModel).LastRequest()))
				ts.Check(err)
			},
		},
	})
}
