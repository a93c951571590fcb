// Package importtest tests an importer with the txtar archives in its testdata directory. An archive's
// comment lists environment variables. Its files are written to the home directory, with $ROOT
// replaced by the project root. The file "expected" describes each listed session, and then each file
// in "standalone/".
package importtest

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/klauspost/compress/zstd"
	"github.com/rogpeppe/go-internal/txtar"

	"weft/kernel/sdk"
	"weft/plugins/sessions/internal/journalfmt"
)

// projectRoot is constant, so that archives can contain directory names derived from it. It need not
// exist.
const projectRoot = "/src/my.app"

func loadImporter(t testing.TB, plugin sdk.Plugin, home string, env ...string) sdk.Importer {
	r := sdk.Registrar{Workspace: sdk.Workspace{Root: projectRoot, Dir: projectRoot, Home: home, Env: env}}
	requireNoError(t, plugin.Register(&r))
	return r.Importers[0]
}

func requireNoError(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func loadArchives(t testing.TB) map[string]*txtar.Archive {
	paths, _ := filepath.Glob("testdata/*.txtar")
	found := map[string]*txtar.Archive{}
	for _, path := range paths {
		data, err := os.ReadFile(path)
		requireNoError(t, err)
		found[filepath.Base(path)] = txtar.Parse([]byte(strings.ReplaceAll(string(data), "$ROOT", projectRoot)))
	}
	if len(found) == 0 {
		t.Fatal("testdata has no archives")
	}
	return found
}

// Run compares each archive with its "expected".
func Run(t *testing.T, plugin sdk.Plugin) {
	for name, archive := range loadArchives(t) {
		t.Run(name, func(t *testing.T) {
			home, expected := t.TempDir(), ""
			for _, f := range archive.Files {
				if f.Name == "expected" {
					expected = string(f.Data)
				} else if filepath.Ext(f.Name) == ".zst" {
					f.Data = zstd.EncodeTo(nil, f.Data)
				}
				path := filepath.Join(home, f.Name)
				requireNoError(t, os.MkdirAll(filepath.Dir(path), 0o700))
				requireNoError(t, os.WriteFile(path, f.Data, 0o400))
			}
			if actual := Describe(t, plugin, home, strings.Fields(string(archive.Comment))...); actual != expected {
				t.Errorf("actual:\n%s\nexpected:\n%s", actual, expected)
			}
		})
	}
}

// Describe returns an outline of every session that plugin finds in the directory home.
func Describe(t *testing.T, plugin sdk.Plugin, home string, env ...string) string {
	importer := loadImporter(t, plugin, home, env...)
	found, err := importer.List(t.Context())
	requireNoError(t, err)
	standaloneFiles, _ := filepath.Glob(filepath.Join(home, "standalone", "*"))
	for _, path := range standaloneFiles {
		found = append(found, sdk.ExternalSession{Key: path, Title: filepath.Base(path)})
	}
	var out strings.Builder
	for _, f := range found {
		fmt.Fprintf(&out, "# %s\n", f.Title)
		c, err := importer.Read(t.Context(), f.Key)
		if err != nil {
			fmt.Fprintf(&out, "error: %v\n", err)
			continue
		}
		if f.ID != "" && f.ID != c.ID {
			t.Errorf("%s was listed as %s", c.ID, f.ID)
		}
		writeOutline(&out, c)
	}
	return out.String()
}

// writeOutline writes one line for each item of c, in brackets if the item is not in the model's
// context.
func writeOutline(out *strings.Builder, c sdk.Conversation) {
	for i := range c.Frames {
		c.Frames[i].At = time.Unix(1, 0) // the host sets any missing timestamp
	}
	state := sdk.Fold(c.Frames)
	fmt.Fprintf(out, "%s %q, skipped %d\n", c.ID, state.Title, c.Skipped)
	for _, item := range state.Items {
		var line string
		switch {
		case item.Prompt != nil:
			line = "> " + item.Prompt.Command + " " + item.Prompt.Text + strings.Repeat(" <image>", len(item.Prompt.Images))
		case item.ContextMessage != nil:
			line = fmt.Sprintf("note %.32s", item.ContextMessage.Text)
		case item.Record != nil:
			line = item.Record.Title + " " + item.Record.Display.PlainText()
		case item.Reply != nil:
			line = "reply"
			for _, b := range item.Reply.Blocks {
				line += " " + string(b.Kind) + ":" + b.Text + string(b.Native)
			}
		case item.Call != nil && item.Call.Result != nil:
			r := item.Call.Result
			line = fmt.Sprintf("%s(%s) failed=%t %.32s %s", item.Call.Tool, item.Call.Title, r.IsError, r.Text, r.Summary)
		case item.Compaction != nil:
			line = "summary " + item.Compaction.Summary
		case item.End != nil:
			line = string(item.End.Outcome)
		}
		line = strings.Join(strings.Fields(line), " ")
		if !state.InModelContext(item) {
			line = "[" + line + "]"
		}
		fmt.Fprintln(out, line)
	}
}

// Fuzz checks that the frames that plugin imports from any file can be stored, decoded and sent to a
// model.
func Fuzz(f *testing.F, plugin sdk.Plugin) {
	for _, archive := range loadArchives(f) {
		for _, file := range archive.Files {
			f.Add(file.Data)
		}
	}
	home := f.TempDir()
	importer, path := loadImporter(f, plugin, home), filepath.Join(home, "session")
	f.Fuzz(func(t *testing.T, data []byte) {
		requireNoError(t, os.WriteFile(path, data, 0o600))
		c, err := importer.Read(t.Context(), path)
		if err != nil {
			return
		}
		stored, err := journalfmt.AppendFrames(nil, c.Frames)
		requireNoError(t, err)
		for line := range strings.Lines(string(stored)) {
			_, err := journalfmt.DecodeFrame([]byte(line))
			requireNoError(t, err)
		}
		state, pendingCallCount := sdk.Fold(c.Frames), 0
		for _, m := range state.Request().Messages {
			for _, b := range m.Blocks {
				pendingCallCount += map[sdk.BlockKind]int{sdk.BlockCall: 1, sdk.BlockResult: -1}[b.Kind]
			}
			if m.Role != sdk.RoleAssistant && pendingCallCount != 0 {
				t.Fatalf("%d calls have no result", pendingCallCount)
			}
		}
	})
}
