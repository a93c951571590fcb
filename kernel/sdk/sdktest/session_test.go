package sdktest

import (
	"testing"

	"weft/kernel/sdk"
)

type emptyPlugin struct{}

func (emptyPlugin) Manifest() sdk.Manifest        { return sdk.Manifest{ID: "test.empty"} }
func (emptyPlugin) Register(*sdk.Registrar) error { return nil }

func TestSessionMapHasOneValuePerSession(t *testing.T) {
	sessions := []*Session{Load(t, emptyPlugin{}).Session, Load(t, emptyPlugin{}).Session, {}, {}}
	cleaned := make(chan *int, len(sessions))
	values := sdk.SessionMap[int]{Cleanup: func(value *int) { cleaned <- value }}
	for _, s := range sessions {
		values.Get(s)
	}
	if actual := len(values.Values()); actual != len(sessions) {
		t.Fatalf("value count = %d, expected %d", actual, len(sessions))
	}
	for i, s := range sessions {
		expected := values.Get(s)
		s.Close()
		if <-cleaned != expected {
			t.Errorf("closing session %d cleaned up another session's value", i)
		}
	}
}
