package fork

import (
	"fmt"
	"strings"
	"testing"

	"weft/kernel/sdk"
	"weft/kernel/sdk/sdktest"
	"weft/plugins/internal/services"
)

// A fakeDerivation has its nth prompt at frame 10n. It adds a prompt on each query that specifies no
// generation.
type fakeDerivation struct {
	total   int
	derived []sdk.DeriveRequest
}

func (h *fakeDerivation) Prompts(q sdk.PromptQuery) (sdk.PromptPage, error) {
	if q.Generation == 0 {
		q.Generation = int64(h.total)
		h.total++
	}
	page := sdk.PromptPage{Generation: q.Generation, Total: int(q.Generation)}
	for n := page.Total - q.Skip; n > 0 && len(page.Prompts) < sdk.MaxPromptPage; n-- {
		page.Prompts = append(
			page.Prompts,
			sdk.PromptPreview{Number: n, Seq: int64(10 * n), Cutoff: int64(10*n - 2), Text: "short…"},
		)
	}
	return page, nil
}

func (*fakeDerivation) Prompt(_ string, _, seq int64) (sdk.Input, error) {
	return sdk.Input{Text: fmt.Sprint("the whole of frame ", seq)}, nil
}

func (h *fakeDerivation) Derive(req sdk.DeriveRequest) (string, error) {
	h.derived = append(h.derived, req)
	return "child", nil
}

type fakeChanges services.ChangeSet

func (c fakeChanges) Since(string, int64) (services.ChangeSet, error) {
	return services.ChangeSet(c), nil
}

func TestPickerLoadsEveryPageOfOneGeneration(t *testing.T) {
	h := &fakeDerivation{total: 450}
	p := sdktest.Load(
		t,
		New(),
		sdktest.WithService(string(sdk.DerivationService), h),
		sdktest.WithService(string(services.ChangesKey), fakeChanges{Paths: []string{"/elsewhere/a.go"}}),
	)
	s := p.Open(sdk.ScreenRef{ID: screenID})
	for len(s.Refreshed) > 0 {
		<-s.Refreshed
		s.Send(sdk.ScreenEvent{Tick: true})
	}
	if options := s.Scene.View.Picker.Options; len(options) != 450 || options[0].ID != "450" {
		t.Fatalf("%d options, from %s", len(options), options[0].ID)
	}
	s.Submit("3")
	effects, req := s.Scene.Effects, h.derived[0]
	if effects[1].OpenSession != "child" || *effects[2].SetDraft != "the whole of frame 30" ||
		*req.Cutoff != 28 || !strings.Contains(req.ContextMessage, "/elsewhere/a.go") {
		t.Errorf("derive request = %+v, with the effects %+v", req, effects)
	}
}

func TestForkCommandValidatesPromptNumber(t *testing.T) {
	h := &fakeDerivation{}
	p := sdktest.Load(t, New(), sdktest.WithService(string(sdk.DerivationService), h))
	if _, err := p.Run("/fork", sdk.Capabilities{CanOpenScreens: true}); err == nil {
		t.Error("an empty session was forked")
	}
	for range 3 {
		p.Session.Append(sdk.Frame{Prompt: &sdk.Prompt{}})
	}
	for _, line := range []string{"/fork 0", "/fork 4", "/fork two"} {
		if _, err := p.Run(line, sdk.Capabilities{}); err == nil || !strings.Contains(sdk.ToError(err).Hint, "1 to 3") {
			t.Errorf("%s returned %v", line, err)
		}
	}
	if _, err := p.Run("/fork 2", sdk.Capabilities{}); err != nil || *h.derived[0].Cutoff != 18 ||
		!strings.Contains(h.derived[0].ContextMessage, "may have changed") {
		t.Errorf("derive request = %+v: %v", h.derived, err)
	}
}

func TestForkWarnsModelAboutPartialChangeSet(t *testing.T) {
	for _, paths := range [][]string{nil, {"/a.go"}} {
		h := &fakeDerivation{}
		p := sdktest.Load(
			t,
			New(),
			sdktest.WithService(string(sdk.DerivationService), h),
			sdktest.WithService(string(services.ChangesKey), fakeChanges{Paths: paths, Partial: true}),
		)
		p.Session.Append(sdk.Frame{Prompt: &sdk.Prompt{}})
		if _, err := p.Run("/fork 1", sdk.Capabilities{}); err != nil ||
			!strings.Contains(h.derived[0].ContextMessage, "may have changed") {
			t.Errorf("paths = %q, derive requests = %+v: %v", paths, h.derived, err)
		}
	}
}
