package registry

import (
	"strings"
	"testing"

	"weft/kernel/sdk"
)

type authPlugin struct{ id, provider string }

func (p authPlugin) Manifest() sdk.Manifest { return sdk.Manifest{ID: p.id, SDK: "^0.1"} }

func (p authPlugin) Register(r *sdk.Registrar) error {
	r.Auth(sdk.Auth{Provider: p.provider})
	return nil
}

func TestDuplicateAuthProviderIsReportedOnce(t *testing.T) {
	var notifications []string
	r := New(sdk.Workspace{}, func(n sdk.Notification) { notifications = append(notifications, n.Text) })
	var candidates []Candidate
	for _, p := range []authPlugin{{"test.a", "acme"}, {"test.b", "ACME"}, {"test.c", "other"}} {
		candidates = append(candidates, Candidate{Plugin: p, Manifest: p.Manifest()})
		added, _ := r.Load(candidates, "")
		r.Start(added, nil)
	}
	if len(notifications) != 1 ||
		!strings.Contains(notifications[0], "test.a and test.b both declare the auth provider acme") {
		t.Errorf("notifications = %q", notifications)
	}
}
