package protocol

import (
	"strings"
	"testing"
)

const minimalManifest = "id = 'a.b'\nsdk = '^0.1'\nprotocol = 1\ncommand = ['x']\n"

func TestParseNamesManifestErrors(t *testing.T) {
	for text, expected := range map[string]string{
		"":                                                 "id must be",
		minimalManifest + "x = [":                          "line 5",
		minimalManifest + "[[hook]]":                       `no key "hook"`,
		minimalManifest + "concurrency = 'many'":           "concurrency must be of type int",
		minimalManifest + "events = ['turns']":             `not "turns"`,
		minimalManifest + "[[tools]]\nname = 'a b'":        "must be 1 to 64",
		minimalManifest + "[[screens]]\nid='s'\nversion=2": "has version 2",
		minimalManifest + "[[hooks]]\nid = 'h'":            "has no points",
		"protocol = 2\nnovelty = true":                     "speaks protocol 2",
	} {
		if _, err := ParseManifest(text); err == nil || !strings.Contains(err.Error(), expected) {
			t.Errorf("ParseManifest(%q) = %v, expected %q", text, err, expected)
		}
	}
}

func FuzzManifest(f *testing.F) {
	f.Add(minimalManifest + "[[tools]]\nname = 't'\nschema = '{}'\n[[providers]]\nid = 'p'\nmodels = [{id = 'm'}]")
	f.Fuzz(func(t *testing.T, text string) {
		m, err := ParseManifest(text)
		if err != nil {
			return
		}
		if encoded, err := m.TOML(); err == nil {
			reparsed, err := ParseManifest(string(encoded))
			if err != nil || len(reparsed.Provides()) != len(m.Provides()) {
				t.Errorf("the manifest changed in a TOML round trip: %v\n%s", err, encoded)
			}
		}
	})
}
