package acp

import (
	"encoding/json"
	"testing"
)

func TestParseMCPServerAcceptsOmittedLists(t *testing.T) {
	for entry, expected := range map[string]string{
		`{"name":"ide","command":"server"}`:                     `{"command":"server"}`,
		`{"name":"ide","type":"sse","url":"https://a.example"}`: `{"type":"sse","url":"https://a.example"}`,
	} {
		name, server, err := parseMCPServer(json.RawMessage(entry))
		if err != nil {
			t.Fatalf("parse %s: %v", entry, err)
		}
		actual, err := json.Marshal(server)
		if err != nil || name != "ide" || string(actual) != expected {
			t.Errorf("parse %s: name %q, server %s, error %v; expected server %s", entry, name, actual, err, expected)
		}
	}
}
