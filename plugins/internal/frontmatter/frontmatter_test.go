package frontmatter

import (
	"slices"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"
	"pgregory.net/rapid"
)

func mustParse(t rapid.TB, text string) Document {
	t.Helper()
	doc, err := Parse(text)
	if err != nil {
		t.Fatalf("%q: %v", text, err)
	}
	return doc
}

func TestTextAcceptsInvalidYAML(t *testing.T) {
	for raw, expected := range map[string]string{
		`about: "Makes jam: any fruit"`:       "Makes jam: any fruit",
		"about: Makes jam: any fruit":         "Makes jam: any fruit",
		"about: Use when:\n  jam: is wanted":  "Use when: jam: is wanted",
		"about:\n  Use when: jam is wanted":   "Use when: jam is wanted",
		"about: >-\n  one\n  two":             "one two",
		"about: one\nhttps://two":             "one https://two",
		"about: [file]":                       "[file]",
		"about: [file] [line]":                "[file] [line]",
		"about: fixes issue #12 at once":      "fixes issue #12 at once",
		"about: jam # a comment":              "jam",
		"about: a: b\n# a comment":            "a: b",
		"about: !important thing":             "!important thing",
		"about: **bold** start":               "**bold** start",
		"about: 'it's jam'":                   "it's jam",
		"\x1b[31mabout: jam\x1b[0m":           "jam",
		"about: 1.10":                         "1.10",
		"about:":                              "",
		"About:jam":                           "jam",
		"about:\u00a0jam":                     "jam",
		"about: old\nabout: new":              "new",
		"meta:\n  about: inner\nabout: outer": "outer",
	} {
		for _, otherField := range []string{"fine: yes", "broken: a: b"} {
			text := "---\n" + otherField + "\n" + raw + "\nlast_one: here\n---\nBody\n"
			for _, saved := range []string{text, "\ufeff\r\n" + strings.ReplaceAll(text, "\n", "\r\n")} {
				if doc := mustParse(t, saved); doc.Text("about") != expected ||
					doc.Text("last-one") != "here" || doc.Body != "Body" {
					t.Errorf("%q gives %q, %q and %q", saved, doc.Text("about"), doc.Text("last-one"), doc.Body)
				}
			}
		}
	}
}

func TestListAcceptsEverySyntax(t *testing.T) {
	expected := []string{"Read", "Bash(git add: a, b)"}
	for _, raw := range []string{
		"Read Bash(git add: a, b)", `"Read,Bash(git add: a, b)"`,
		"[Read, Bash(git add: a, b)]", `["Read", 'Bash(git add: a, b)']`,
		"\n  - Read\n  - Bash(git add: a, b)", "\n- Read # to look\n- 'Bash(git add: a, b)'",
		"\n\t- Read\n\t- Bash(git add: a, b)",
	} {
		if actual := mustParse(t, "---\ntools: "+raw+"\n---").List("tools"); !slices.Equal(actual, expected) {
			t.Errorf("%q gives %q", raw, actual)
		}
	}
}

func TestDashesWithoutFieldsParseAsBody(t *testing.T) {
	for _, text := range []string{
		"Plain\n---\na: b\n---", "---\nA rule, then text\n---\nMore",
		"---\nNo end", "# Title\n---\nNote: b\n---", "<!-- a -->\nText",
	} {
		if doc := mustParse(t, text); doc.Body != text {
			t.Errorf("%q gives %q", text, doc.Body)
		}
	}
}

func TestParseErrorsNameCause(t *testing.T) {
	for text, expected := range map[string]string{
		"---\na: b\nBody": "does not end", "caf\xe9": "UTF-8", "a\x00b\x00": "UTF-8",
		"---\na: " + strings.Repeat("[", maxHeaderBytes) + "\n---": "over 64 KiB",
	} {
		if _, err := Parse(text); err == nil || !strings.Contains(err.Error(), expected) {
			t.Errorf("%.20q gives %v", text, err)
		}
	}
	if _, err := mustParse(t, "---\nhide: ture\n---").Bool("hide", false); err == nil {
		t.Error("a misspelled boolean was accepted")
	}
}

func TestValidYAMLRoundTrips(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		value := rapid.StringMatching(`[a-z][ -~\né]{0,30}`).Draw(t, "value")
		header, err := yaml.Marshal(map[string]string{"about": value})
		if err != nil {
			t.Fatal(err)
		}
		if actual := mustParse(t, "---\n"+string(header)+"---\nBody").Text("about"); actual != strings.TrimSpace(value) {
			t.Fatalf("%q gives %q", header, actual)
		}
	})
}

func FuzzParse(f *testing.F) {
	f.Add("---\na: [b, c]\nd: &x e: f\ng: *x\n---\nBody")
	f.Fuzz(func(t *testing.T, text string) {
		doc, _ := Parse(text)
		_ = doc.ValidateKeys("tools")
		for key := range doc.fields {
			if slices.Contains(doc.List(key), "") || strings.Contains(doc.Body, "\r") {
				t.Errorf("%q gives %q and %q", text, doc.List(key), doc.Body)
			}
		}
	})
}
