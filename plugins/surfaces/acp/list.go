package acp

import (
	"cmp"
	"context"
	"strconv"
	"time"

	acpsdk "github.com/coder/acp-go-sdk"

	"weft/kernel/sdk"
	"weft/plugins/internal/services"
)

const pageSize = 100

// listSessions returns one page. A cursor is the decimal offset of the page's first session.
func (a *agent) listSessions(ctx context.Context, request acpsdk.ListSessionsRequest) (acpsdk.ListSessionsResponse, error) {
	cursor, dir := valueOrZero(request.Cursor), valueOrZero(request.Cwd)
	offset, err := strconv.ParseUint(cmp.Or(cursor, "0"), 10, 24)
	if err != nil {
		return acpsdk.ListSessionsResponse{}, newInvalidParamsError("invalid cursor %.40q", cursor)
	}
	end := int(offset) + pageSize
	listings, err := a.querySessions(ctx, dir, sdk.SessionQuery{Kind: sdk.KindUser, Limit: end + 1})
	page := acpsdk.ListSessionsResponse{Sessions: []acpsdk.SessionInfo{}}
	if len(listings) > end {
		listings, page.NextCursor = listings[:end], new(strconv.Itoa(end))
	}
	for _, listing := range listings[min(int(offset), len(listings)):] {
		info := acpsdk.SessionInfo{
			SessionId: acpsdk.SessionId(listing.ID),
			Cwd:       cmp.Or(dir, listing.Root),
			Title:     nilIfZero(listing.Title),
		}
		if !listing.UpdatedAt.IsZero() {
			info.UpdatedAt = new(listing.UpdatedAt.Format(time.RFC3339Nano))
		}
		page.Sessions = append(page.Sessions, info)
	}
	return page, err
}

// querySessions lists the sessions of the project that contains dir, or of all projects if dir is empty.
func (a *agent) querySessions(ctx context.Context, dir string, query sdk.SessionQuery) ([]sdk.SessionListing, error) {
	if dir == "" {
		client, release := a.sessions.Connect()
		defer release()
		return services.ListAllSessions.Call(ctx, client, query)
	}
	client, release, err := a.connectToProject(dir)
	if err != nil {
		return nil, err
	}
	defer release()
	return services.ListProjectSessions.Call(ctx, client, query)
}
