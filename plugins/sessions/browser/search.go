package browser

import (
	"context"
	"sync"

	"weft/kernel/sdk"
	"weft/plugins/sessions/internal/sessionlist"
)

const (
	// firstPageSize exceeds the number of rows that any terminal shows.
	firstPageSize = 100
	// maxHits keeps the picker within the size limits of a view.
	maxHits = 20_000
)

// A sessionSearch collects, in the background, the sessions that contain text.
type sessionSearch struct {
	text   string
	cancel context.CancelFunc

	mu   sync.Mutex
	hits []sessionlist.Hit // append-only
	done bool
	err  error
	// external lists the sessions of other programs. It is set together with done.
	external []sdk.ExternalSession
}

// startSearch starts a background search for text, and calls onUpdate when its results change. If text
// is empty, the first page is loaded before it returns.
func (p *Plugin) startSearch(ctx context.Context, text string, onUpdate func()) *sessionSearch {
	f := &sessionSearch{text: text}
	ctx, f.cancel = context.WithCancel(ctx)
	listedIDs := map[string]bool{}
	hasMore := true
	if text == "" {
		page, err := p.listSessions(firstPageSize)
		for _, l := range page {
			f.hits, listedIDs[l.ID] = append(f.hits, sessionlist.Hit{SessionListing: l}), true
		}
		f.err, hasMore = err, len(page) == firstPageSize
	}
	p.host.Go(func(hostCtx context.Context) {
		defer context.AfterFunc(hostCtx, f.cancel)()
		if hasMore {
			p.searchStoredSessions(ctx, f, listedIDs, onUpdate)
		}
		external := p.listImportableSessions(ctx, text)
		f.mu.Lock()
		f.done, f.external = true, external[:min(len(external), maxHits-len(f.hits))]
		f.mu.Unlock()
		onUpdate()
	})
	return f
}

func (p *Plugin) searchStoredSessions(ctx context.Context, f *sessionSearch, listedIDs map[string]bool, onUpdate func()) {
	stored, err := p.listSessions(0)
	for hit := range sessionlist.Search(ctx, p.repository, stored, f.text) {
		if !listedIDs[hit.ID] && !f.addHit(hit) {
			break
		}
		onUpdate()
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	f.err = err
}

// addHit appends hit, and reports whether the result count is still below maxHits.
func (f *sessionSearch) addHit(hit sessionlist.Hit) bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.hits = append(f.hits, hit)
	return len(f.hits) < maxHits
}

func (f *sessionSearch) getResults() (hits []sessionlist.Hit, external []sdk.ExternalSession, done bool, err error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.hits, f.external, f.done, f.err
}
