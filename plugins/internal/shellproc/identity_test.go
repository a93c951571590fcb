package shellproc

import (
	"encoding/json"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"
)

func TestBackgroundChildrenOutliveShell(t *testing.T) {
	r := startOnPTY(t, `trap '' HUP; sleep 60 & echo $!`)
	r.waitUntil("command exit", r.hasEnded)
	child, err := strconv.Atoi(strings.TrimSpace(r.outputText()))
	if err != nil {
		t.Fatal(err)
	}
	if !r.Orphans() {
		t.Error("Orphans() = false, expected true")
	}
	var id Identity
	saved, err := json.Marshal(r.Identity())
	if err != nil || json.Unmarshal(saved, &id) != nil {
		t.Fatalf("%s: %v", saved, err)
	}
	older := id
	older.Start -= time.Hour
	if actual := older.RunningPIDs(); actual != nil {
		t.Errorf("a later leader with the same id gave %v", actual)
	}

	r.releaseResources() // simulates weft's exit
	r.waitUntil("the child's environment marker", func() bool { return older.matchesProcess(child) })
	otherMarker, rebooted := older, id
	otherMarker.EnvMarker, rebooted.Boot = "another", "another"
	for name, test := range map[string]struct {
		id       Identity
		expected []int
	}{
		"the same session":         {id, []int{child}},
		"a late child with a mark": {older, []int{child}},
		"a later session":          {otherMarker, nil},
		"another boot":             {rebooted, nil},
		"no identity":              {Identity{}, nil},
	} {
		if actual := test.id.RunningPIDs(); !slices.Equal(actual, test.expected) {
			t.Errorf("%s: got %v, expected %v", name, actual, test.expected)
		}
	}

	r.Terminate()
	if actual := id.RunningPIDs(); actual != nil || r.Orphans() {
		t.Errorf("after Terminate, running PIDs = %v and Orphans() = %v", actual, r.Orphans())
	}
}

func TestSimpleCommandLeavesNoProcesses(t *testing.T) {
	r := startOnPTY(t, "sleep 60 & read -r; kill -9 $!; wait")
	if r.Orphans() {
		t.Error("Orphans() = true before exit")
	}
	r.sendKeys("\r")
	r.waitUntil("command exit", r.hasEnded)
	if r.Orphans() {
		t.Error("Orphans() = true after exit")
	}
}
