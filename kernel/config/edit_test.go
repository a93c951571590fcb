package config

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"weft/kernel/sdk"
	"weft/kernel/sdk/textfile"
)

func TestEditsPreserveSurroundingText(t *testing.T) {
	for _, test := range []struct{ before, added, removed string }{
		{"", "[a]\nb = [\"x\"]\n", "[a]\nb = []\n"},
		{"[A] # c", "[A] # c\nb = [\"x\"]\n", "[A] # c\nb = []\n"},
		{"[a]\nb = [ # why\n 'p', # so\n]\n", "[a]\nb = [ # why\n 'p', \"x\", # so\n]\n",
			"[a]\nb = [ # why\n 'p', # so\n]\n"},
		{"a.b = 'p'\n", "a.b = ['p', \"x\"]\n", "a.b = ['p']\n"},
		{"a.c = 1\n", "a.b = [\"x\"]\na.c = 1\n", "a.b = []\na.c = 1\n"},
		{"a = {b = []}\n", "a = {b = [\"x\"]}\n", "a = {b = []}\n"},
		{"a.b = ['x' # c\n, 'p']\n", "a.b = ['x' # c\n, 'p']\n", "a.b = [ # c\n'p']\n"},
	} {
		added := document(test.before).withElement("a.b", "x")
		if removed := added.withoutElement("a.b", "x"); string(added) != test.added || string(removed) != test.removed {
			t.Errorf("%q became %q and then %q", test.before, added, removed)
		}
	}
}

func TestQuoteStringEscapesOnlyWhatTOMLRequires(t *testing.T) {
	for value, expected := range map[string]string{
		"Bash(a && b > c)": `"Bash(a && b > c)"`,
		"\"é\"\\\n\t\x01":  `"\"é\"\\\n\t\u0001"`,
		"a\xffb":           "\"a\ufffdb\"",
	} {
		if actual := quoteString(value); actual != expected {
			t.Errorf("quoteString(%q) = %s, expected %s", value, actual, expected)
		}
	}
}

func TestConcurrentEditsAreAllApplied(t *testing.T) {
	files := Files{sdk.Workspace{ConfigDir: t.TempDir(), DataDir: t.TempDir()}}
	path := filepath.Join(files.ConfigDir, "config.toml")
	if err := os.WriteFile(path, []byte("\ufeff# mine\r\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	var group sync.WaitGroup
	for i := range 10 {
		group.Go(func() {
			_, err := files.Add(sdk.LayerUser, "a.b", fmt.Sprint("v", i))
			_, tableErr := files.AddTable(sdk.LayerUser, "h.E", []byte(`{"command": "it's", "timeout": 5}`))
			if err != nil || tableErr != nil {
				t.Error(err, tableErr)
			}
		})
	}
	group.Wait()
	text, _ := textfile.Read(path, maxFileBytes)
	values, _ := document(text).lookupValue("a.b").([]any)
	if len(values) != 10 || strings.Count(text, "[[h.E]]\r\n") != 1 || !strings.Contains(text, "timeout = 5\r\n") ||
		!strings.HasPrefix(text, "# mine\r\n") {
		t.Errorf("file content = %q", text)
	}
}

func FuzzEdit(f *testing.F) {
	f.Add("[a]\nb = ['p', # c\n]", "x")
	f.Fuzz(func(t *testing.T, text, value string) {
		if !document(text).isValid() || value != strings.TrimSpace(strings.ToValidUTF8(value, "")) {
			return
		}
		if added := document(text).withElement("a.b", value); added.isValid() &&
			!added.withoutElement("a.b", value).isValid() {
			t.Errorf("removing %q from %q produced invalid TOML", value, added)
		}
	})
}

func TestProjectEditDoesNotRecreateMovedRoot(t *testing.T) {
	root := filepath.Join(t.TempDir(), "moved")
	files := Files{sdk.Workspace{Root: root, ConfigDir: t.TempDir(), DataDir: t.TempDir()}}
	if _, err := files.Add(sdk.LayerLocal, "a.b", "value"); !errors.Is(err, fs.ErrNotExist) {
		t.Fatalf("Add returned %v, expected a not-exist error", err)
	}
	if _, err := os.Stat(root); err == nil {
		t.Fatalf("%s was recreated", root)
	}
}
