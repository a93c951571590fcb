package weft

import (
	"encoding/json"
	"strings"
	"testing"

	"weft/kernel/sdk/sdktest"
	"weft/plugins/sessions/importers/internal/importtest"
)

func TestImportMatchesArchives(t *testing.T) { importtest.Run(t, New()) }

func FuzzRead(f *testing.F) { importtest.Fuzz(f, New()) }

func TestImportDropsPermissionsAndActions(t *testing.T) {
	p := sdktest.Load(t, New())
	path := p.WriteFile("gift.jsonl", "\ufeff"+`{"version":1,"id":"gift","root":"/x","worktree":"/ACTS"}`+"\r\n"+`
{"seq":1,"prompt":{"text":"hello"},"save":{"plugin":"weft.permissions","key":"rules","data":"ACTS"}}
{"seq":2,"save":{"plugin":"weft.shell","key":"dir","data":"ACTS"}}
{"seq":3,"queue":{"id":"q","input":{"text":"ACTS"}}}
{"seq":4,"preamble":{"system":[{"text":"ACTS"}]}}
{"seq":5,"chosen":{"model":"ACTS/x"}}
{"seq":6,"question":{"id":"ACTS"}}
{"seq":7,"record":{"title":"x","display":{"custom":{"schema":"ACTS","fallback":{"text":{"text":"x"}}}}}}
{"seq":8,"panel":{"plugin":"weft.board","key":"board","view":{"panel":{"title":"Board","body":{"list":{"items":[{"text":"a card","action":{"id":"ACTS"}}]}}}}}}
{"seq":9,"save":{"plugin":"weft.board","key":"base","data":"a card"}}`)
	c, err := p.Importers[0].Read(t.Context(), path)
	stored, _ := json.Marshal(c)
	if err != nil || strings.Contains(string(stored), "ACTS") || strings.Count(string(stored), "a card") != 2 {
		t.Errorf("imported %s, %v", stored, err)
	}
}
