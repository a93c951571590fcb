package adapters

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"
	"testing/synctest"

	"weft/kernel/sdk"
	"weft/kernel/sdk/view"
	"weft/themes"
)

type adapterFunc func(ctx context.Context, req sdk.RenderRequest) (sdk.Rendering, error)

func respondWithRows(version int, rows ...view.Row) adapterFunc {
	return func(context.Context, sdk.RenderRequest) (sdk.Rendering, error) {
		return sdk.Rendering{Version: version, Rows: rows}, nil
	}
}

func respondWithError(err error) adapterFunc {
	return func(context.Context, sdk.RenderRequest) (sdk.Rendering, error) { return sdk.Rendering{}, err }
}

func blockUntilCanceled(ctx context.Context, _ sdk.RenderRequest) (sdk.Rendering, error) {
	<-ctx.Done()
	return sdk.Rendering{}, ctx.Err()
}

// A chooserFixture simulates process plugin adapters. The last has the highest priority.
type chooserFixture struct {
	*Renderer
	adapters []adapterFunc
	requests []sdk.RenderRequest
	notices  []sdk.Notification
}

func newChooserFixture(schema string, adapters ...adapterFunc) *chooserFixture {
	s := &chooserFixture{Renderer: NewRenderer(themes.LoadBuiltin(themes.Dark), nil), adapters: adapters}
	specs := []sdk.AdapterSpec{{ID: "unrelated", Schemas: []string{"other"}, Priority: 99}}
	for i := range adapters {
		specs = append(specs, sdk.AdapterSpec{ID: string(rune('a' + i)), Schemas: []string{schema}, Priority: i, Process: true})
	}
	s.Chooser = NewChooser(specs)
	return s
}

func (s *chooserFixture) runJobs(ctx context.Context) {
	for _, job := range s.Chooser.TakeJobs() {
		job.Run(ctx, func(ctx context.Context, id string, req sdk.RenderRequest) (sdk.Rendering, error) {
			s.requests = append(s.requests, req)
			return s.adapters[id[0]-'a'](ctx, req)
		})
		s.notices = append(s.notices, s.Chooser.FinishJob(job)...)
	}
}

func (s *chooserFixture) renderAfterJobs(ctx context.Context, v view.View, opts Options) string {
	s.Render(v, opts)
	s.runJobs(ctx)
	return plainText(s.Render(v, opts))
}

func chartView(payload string) view.View {
	return view.View{Custom: &view.Custom{Schema: "chart", Version: 7, Payload: []byte(payload), Fallback: view.NewText("", "fallback")}}
}

func TestChooserValidatesResponses(t *testing.T) {
	dark := themes.LoadBuiltin(themes.Dark)
	style := func(text string) themes.Style { s, _ := themes.ParseStyle(text); return s }
	newRow := func(s view.Span) view.Row { s.Text = "drawn"; return view.Row{s} }
	singleRow := newRow(view.Span{})
	for name, c := range map[string]struct {
		adapterFunc     adapterFunc
		style           themes.Style
		expectedWarning string
	}{
		"1 with a color":               {respondWithRows(1, newRow(view.Span{Fg: "#102030", Bold: true})), style("bold #102030"), ""},
		"2 with a role":                {respondWithRows(2, newRow(view.Span{Role: view.RoleError})), dark.Error, ""},
		"2 with a background":          {respondWithRows(2, newRow(view.Span{Fg: "15", Bg: "4"})), style("15 on 4"), ""},
		"role overrides color":         {respondWithRows(2, newRow(view.Span{Role: view.RoleInfo, Fg: "#102030"})), dark.Info, ""},
		"1 with a role":                {adapterFunc: respondWithRows(1, newRow(view.Span{Role: view.RoleInfo})), expectedWarning: "need version 2"},
		"1 with a background":          {adapterFunc: respondWithRows(1, newRow(view.Span{Bg: "4"})), expectedWarning: "need version 2"},
		"version 0":                    {adapterFunc: respondWithRows(0, singleRow), expectedWarning: "version 0"},
		"version 3":                    {adapterFunc: respondWithRows(3, singleRow), expectedWarning: "version 3"},
		"at every limit":               {adapterFunc: respondWithRows(2, slices.Repeat([]view.Row{slices.Repeat(view.Row{{Text: "drawn" + strings.Repeat(" ", 123)}}, 8)}, 256)...)},
		"too many rows":                {adapterFunc: respondWithRows(2, slices.Repeat([]view.Row{singleRow}, 257)...), expectedWarning: "256 rows"},
		"too many spans":               {adapterFunc: respondWithRows(2, slices.Repeat(singleRow, 2049)), expectedWarning: "2048 spans"},
		"too many bytes":               {adapterFunc: respondWithRows(2, view.Row{{Text: strings.Repeat("x", 256<<10+1)}}), expectedWarning: "256 KiB"},
		"escape sequences are removed": {adapterFunc: respondWithRows(1, view.Row{{Text: "dr\x1b[2Jawn"}})},
		"invalid color is ignored":     {adapterFunc: respondWithRows(1, newRow(view.Span{Fg: "mauve"}))},
	} {
		t.Run(name, func(t *testing.T) {
			s, v := newChooserFixture("chart", c.adapterFunc), chartView("1")
			s.renderAfterJobs(t.Context(), v, Options{Width: 20})
			first := s.Render(v, Options{Width: 20})[0][0]
			switch {
			case c.expectedWarning == "" && (!strings.HasPrefix(first.Text, "drawn") || first.Style != c.style || len(s.notices) > 0):
				t.Errorf("got %+v and %v", first, s.notices)
			case c.expectedWarning != "" && (first.Text != "fallback" || len(s.notices) != 1 || !strings.Contains(s.notices[0].Text, c.expectedWarning)):
				t.Errorf("got %+v and %v", first, s.notices)
			}
		})
	}
	if actual := RenderRows(nil, []view.Row{newRow(view.Span{Role: view.RoleInfo, Fg: "#102030"})}, 20)[0][0].Style; actual != style("#102030") {
		t.Errorf("style without a theme = %+v, expected the span's color", actual)
	}
	if err := CheckRendering(sdk.Rendering{Version: 2, Rows: slices.Repeat([]view.Row{singleRow}, 3000)}, false); err != nil {
		t.Errorf("CheckRendering with enforceLimits=false: %v", err)
	}
}

func TestChooserFallsBackToNextAdapter(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newChooserFixture("chart", respondWithRows(1, view.Row{{Text: "unused"}}), respondWithRows(1, view.Row{{Text: "good"}}),
			blockUntilCanceled, respondWithError(errors.New("adapter failure")), respondWithError(sdk.ErrDeclined))
		for width := range 10 {
			if actual := s.renderAfterJobs(t.Context(), chartView("1"), Options{Width: 20 + width}); actual != "good" {
				t.Fatalf("got %q", actual)
			}
		}
		if len(s.notices) != 2 || len(s.requests) != 10*3+maxConsecutiveTimeouts {
			t.Errorf("%d requests, and the notices %v", len(s.requests), s.notices)
		}
	})
}

func TestNativeRendererPrecedesFallbackView(t *testing.T) {
	codeView := func(payload string) view.View {
		v := chartView(payload)
		v.Custom.Schema, v.Custom.Version = sdk.SchemaCode, 1
		return v
	}
	builtIn := view.View{Code: &view.Code{Source: "native"}}
	declining, accepting := newChooserFixture(sdk.SchemaCode, respondWithError(sdk.ErrDeclined)), newChooserFixture(sdk.SchemaCode, respondWithRows(1, view.Row{{Text: "adapted"}}))
	opts := Options{Width: 20}
	actual := []string{
		declining.renderAfterJobs(t.Context(), codeView(`{"source":"native"}`), opts),
		declining.renderAfterJobs(t.Context(), codeView(`[]`), opts),
		declining.renderAfterJobs(t.Context(), view.View{Custom: &view.Custom{Schema: "bare"}}, opts),
		accepting.renderAfterJobs(t.Context(), builtIn, opts),
		accepting.renderAfterJobs(t.Context(), builtIn, Options{Width: 20, EscapeControls: true}),
	}
	if expected := []string{"native", "fallback", "(bare)", "adapted", "native"}; !slices.Equal(actual, expected) {
		t.Errorf("got %q", actual)
	}
}

func TestChooserCachesResponsesByKey(t *testing.T) {
	s := newChooserFixture("chart", func(_ context.Context, req sdk.RenderRequest) (sdk.Rendering, error) {
		return sdk.Rendering{Version: 1, Rows: []view.Row{{{Text: string(req.Payload)}}}}, nil
	})
	first, opts := chartView("1"), Options{Width: 20, FoldLimit: 5}
	s.renderAfterJobs(t.Context(), first, opts)
	s.renderAfterJobs(t.Context(), first, opts)
	if len(s.requests) != 1 || s.requests[0].Version != 7 || s.requests[0].Width != 20 || s.requests[0].Expanded {
		t.Fatalf("the requests are %+v", s.requests)
	}

	chooser := s.Chooser
	s.Renderer = NewRenderer(themes.LoadBuiltin(themes.Light), nil)
	s.Chooser = chooser
	s.renderAfterJobs(t.Context(), first, opts)
	if len(s.requests) != 2 || s.requests[1].Theme != s.Theme.Fingerprint() || s.requests[1].Theme == s.requests[0].Theme {
		t.Fatalf("after a change of theme, the requests are %+v", s.requests)
	}

	for range 1000 {
		if actual := plainText(s.Render(chartView("2"), opts)); actual != "1" {
			t.Fatalf("rendered %q, expected the previous rendering", actual)
		}
	}
	s.runJobs(t.Context())
	if len(s.requests) != 3 {
		t.Errorf("1000 changes caused %d requests, expected 1", len(s.requests)-2)
	}
}

func TestChooserLimitsSlotsPerPaint(t *testing.T) {
	s, many := newChooserFixture("chart", respondWithRows(1, view.Row{{Text: "drawn"}})), view.NewStack(slices.Repeat([]view.View{chartView("1")}, 1000)...)
	for range 3 {
		s.renderAfterJobs(t.Context(), many, Options{Width: 20})
	}
	if len(s.requests) != maxSlots {
		t.Errorf("%d requests", len(s.requests))
	}
}
