package config

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"weft/kernel/sdk"
)

var testSpecs = []sdk.SettingSpec{
	{Key: "model", Type: sdk.String, Env: "WEFT_MODEL"},
	{Key: "rules.mode", Type: sdk.String, OneOf: []string{"acceptEdits", "plan"}},
	{Key: "rules.allow", Type: sdk.Strings, Accumulate: true},
	{Key: "rules.deny", Type: sdk.Strings, Accumulate: true, AllowUntrusted: true},
	{Key: "servers.*.max_tries", Type: sdk.Int},
}

// loadFiles writes files as the user, project and local settings, in that order, and loads them.
func loadFiles(t *testing.T, ws sdk.Workspace, flags []Flag, files ...string) (*Merged, error) {
	t.Helper()
	ws.Root, ws.ConfigDir = t.TempDir(), t.TempDir()
	paths := []string{ws.ConfigDir + "/config.toml", ws.Root + "/.weft/config.toml", ws.Root + "/.weft/config.local.toml"}
	for i, content := range files {
		if err := os.MkdirAll(filepath.Dir(paths[i]), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(paths[i], []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return Load(ws, testSpecs, flags)
}

func TestLaterLayersOverrideEarlierOnes(t *testing.T) {
	files := []string{
		"model = 'user'\nrules.allow = ['a']\nrules.deny = ['x']",
		"model = 'project'\n[rules]\nallow = ['b']\ndeny = 'y'",
		"model = 'local'",
	}
	flags := []Flag{{"--model", "model", "flag"}, {"--allow", "rules.allow", "c"}}
	for _, test := range []struct {
		ws                sdk.Workspace
		flags             []Flag
		model, allow      string
		notificationCount int
	}{
		{sdk.Workspace{}, nil, "user", "a", 0},
		{sdk.Workspace{Trusted: true}, nil, "local", "a b", 0},
		{sdk.Workspace{Trusted: true, Env: sdk.Env{"WEFT_MODEL=env"}}, nil, "env", "a b", 0},
		{sdk.Workspace{Trusted: true, Env: sdk.Env{"WEFT_MODEL=env"}}, flags, "flag", "a b c", 0},
	} {
		merged, err := loadFiles(t, test.ws, test.flags, files...)
		if err != nil {
			t.Fatal(err)
		}
		settings := merged.For(testSpecs)
		if settings.Get("model", "") != test.model || strings.Join(settings.List("rules.allow"), " ") != test.allow ||
			!slices.Equal(settings.List("rules.deny"), []string{"x", "y"}) ||
			len(merged.Notifications) != test.notificationCount {
			t.Errorf("%+v: settings = %v, notifications = %v", test, settings, merged.Notifications)
		}
		if specs := merged.For(testSpecs[:1]); len(specs) != 1 {
			t.Errorf("a plugin got more settings than it declares: %v", specs)
		}
	}
}

func TestLoadAcceptsEncodingAndCaseVariants(t *testing.T) {
	const canonical = "[rules]\nmode = 'acceptEdits'\n[servers.Local]\nmax_tries = 3\n"
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(canonical)
	for _, file := range []string{
		canonical, "\ufeff" + canonical, utf16, strings.ReplaceAll(canonical, "\n", "\r\n\r\n"),
		"[Rules]\nMODE = 'acceptedits '\n[servers]\nLocal = { max-tries = 3 }",
	} {
		merged, err := loadFiles(t, sdk.Workspace{}, nil, file)
		if err != nil {
			t.Fatalf("%q: %v", file, err)
		}
		settings := merged.For(testSpecs)
		if settings.Get("rules.mode", "") != "acceptEdits" || settings.Get("servers.Local.max_tries", 0) != 3 {
			t.Errorf("%q: settings = %v", file, settings)
		}
	}
}

func TestErrorsIncludeLineNumber(t *testing.T) {
	for file, expected := range map[string]string{
		"\nmodel = sonnet":             "config.toml:2: ",
		"model = 'a'\n\nmodel = 'b'":   "config.toml:3: ",
		"[rules]\n\nallow = [1]":       "config.toml:3: rules.allow must be a list",
		"[rules]\nmode = 'yolo'":       "config.toml:2: rules.mode must be one of acceptEdits, plan",
		"[servers.a]\nmax_tries = '3'": "config.toml:2: servers.a.max_tries must be an integer",
		"\n[rules]\ndney = ['x']": "config.toml:3: unknown setting rules.dney. " +
			"the nearest known key is rules.deny",
		"[[rules]]\ndeny = ['x']":               "config.toml:1: rules must be a table",
		"[rules]\nmodel = 'a'":                  "belongs above the table [rules]",
		strings.Repeat("#", maxFileBytes+1):     "larger than",
		"a = " + strings.Repeat("[", 1<<17):     "config.toml:1: ",
		strings.Repeat("a.", 100_000) + "a = 1": "config.toml:1: ",
	} {
		merged, err := loadFiles(t, sdk.Workspace{}, nil, file)
		actual := ""
		if err != nil {
			actual = err.Error()
		} else if len(merged.Notifications) == 1 {
			actual = merged.Notifications[0].Text + " " + merged.Notifications[0].Hint
		}
		if !strings.Contains(actual, expected) {
			t.Errorf("%.40q: message = %.200q, expected %q", file, actual, expected)
		}
	}
}

func FuzzDecode(f *testing.F) {
	f.Add("model = 'a'\n[rules]\nallow = ['x']\n[[hooks.Stop]]\n\"a.b\".c = {d = 1}\n")
	f.Fuzz(func(t *testing.T, doc string) {
		entries, _, _ := decodeEntries([]byte(doc), testSpecs)
		for _, entry := range entries {
			if entry.line < 1 || entry.line > strings.Count(doc, "\n")+1 {
				t.Errorf("%v is on line %d", entry.path, entry.line)
			}
		}
	})
}
