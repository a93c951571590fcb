package files

import (
	"context"

	"weft/kernel/sdk"
	"weft/plugins/internal/services"
	"weft/plugins/tools/internal/charset"
)

// fileReader implements [services.FileReader]. Its methods look up this plugin's handle for the session, because
// saved state is private to each plugin.
type fileReader struct{ *Plugin }

var _ services.FileReader = fileReader{}

// Start implements [sdk.Starter].
func (p *Plugin) Start(_ context.Context, host sdk.Host) error {
	p.host = host
	return nil
}

func (v fileReader) Read(ctx context.Context, s sdk.Session, path string, offset, limit int) (sdk.ToolResult, error) {
	pluginSession, err := v.host.Session(s.ID())
	if err != nil {
		return sdk.ToolResult{}, err
	}
	call := sdk.Call{Session: pluginSession, MayRead: func(string) bool { return false }} // errors must not name sibling files
	return v.readFile(ctx, call, readInput{Path: path, Offset: offset, Limit: limit})
}

func (v fileReader) RecordChange(s sdk.Session, path string, before []byte, displayed bool) error {
	pluginSession, err := v.host.Session(s.ID())
	if err != nil {
		return err
	}
	f, err := v.loadFile(sdk.Call{}, path)
	if err != nil {
		return err
	}
	state, err := v.readTracker.loadState(pluginSession, f.path)
	if err != nil || state.Hash != hashContent(before) {
		return err
	}
	if charset.IsUTF8(f.data) {
		state.Encoding = ""
	}
	return v.readTracker.saveState(
		pluginSession,
		f.path,
		readState{Hash: f.hash, IsComplete: state.IsComplete && displayed, Encoding: state.Encoding},
	)
}

func (v fileReader) Encoding(s sdk.Session, path string, data []byte) string {
	pluginSession, err := v.host.Session(s.ID())
	if err != nil {
		return ""
	}
	state, err := v.readTracker.loadState(pluginSession, path)
	if err != nil {
		v.logger.Warn("load read state", "path", path, "error", err)
		return ""
	}
	if state.Encoding == "" {
		return ""
	}
	return state.encodingFor(hashContent(data))
}
