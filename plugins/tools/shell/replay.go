package shell

import (
	"context"
	"errors"
	"os"
	"path/filepath"

	"github.com/charmbracelet/x/term"

	"weft/kernel/sdk"
	"weft/plugins/internal/asciicast"
	"weft/plugins/tools/shell/internal/replay"
)

const (
	replayScreenID = "weft.shell.replay"
	playerScreenID = "weft.shell.player"
	countedKey     = "counted"
)

func (p *Plugin) registerReplay(r *sdk.Registrar) {
	r.Command(sdk.Command{
		Run:  listRecordings,
		Spec: sdk.CommandSpec{Name: "replay", Summary: "Play back a command of this session", Instant: true},
	})
	r.Screen(sdk.Screen{ID: replayScreenID, Open: func(ctx context.Context, call sdk.ScreenContext) (sdk.ScreenHandler, error) {
		dir, err := getRecordingDir(call.Session)
		if err != nil {
			return nil, err
		}
		return replay.Choose(ctx, call, dir, p.workspace)
	}})
	r.Screen(sdk.Screen{ID: playerScreenID, Open: func(ctx context.Context, call sdk.ScreenContext) (sdk.ScreenHandler, error) {
		return replay.Play(ctx, call, call.Args, p.workspace)
	}})
	r.Subcommand(sdk.Subcommand{Name: "replay", Run: p.replayFile})
}

func listRecordings(_ context.Context, call sdk.CommandContext) (sdk.CommandOutcome, error) {
	switch {
	case call.Generation == 0:
		return sdk.CommandOutcome{Message: "No command has run in this session."}, nil
	case call.Capabilities.CanOpenScreens:
		return newOpenScreenOutcome(replayScreenID, ""), nil
	}
	dir, err := getRecordingDir(call.Session)
	if err != nil {
		return sdk.CommandOutcome{}, err
	}
	list, err := replay.List(dir)
	return sdk.CommandOutcome{View: list}, err
}

func (p *Plugin) replayFile(_ context.Context, call sdk.SubcommandContext) error {
	if len(call.Args) != 1 {
		return sdk.WithHint(errors.New("weft replay requires exactly one FILE argument"), "for example: weft replay build.cast")
	}
	path := p.workspace.Abs(call.Args[0])
	if out, ok := call.Out.(*os.File); ok && term.IsTerminal(out.Fd()) {
		return call.Show(sdk.ScreenRef{ID: playerScreenID, Args: path})
	}
	return replay.WriteText(call.Out, path)
}

// addUntrackedRecordings adds to the disk budget the recordings of s that a crash left unfinished, and
// those that a fork inherited.
func (p *Plugin) addUntrackedRecordings(s sdk.Session) {
	state, err := s.State()
	if err != nil || state.Generation == 0 {
		return
	}
	dir, err := getRecordingDir(s)
	if err != nil {
		return
	}
	entries, _ := os.ReadDir(dir) // dir does not exist until a command runs
	_, counted := s.Load(countedKey)
	inherited := state.Header.Parent != "" && !counted && len(entries) > 0
	if inherited {
		p.reportRecordingError(s, sdk.SaveLocal(s, countedKey, 1, true))
	} else {
		entries = entries[max(0, len(entries)-2*maxJobs):] // unfinished recordings are among the newest
	}
	var untracked []string
	for _, entry := range entries {
		if path := filepath.Join(dir, entry.Name()); inherited || isUnfinishedRecording(path) {
			untracked = append(untracked, path)
		}
	}
	p.reportRecordingError(s, p.budget.Add(untracked...))
}

func isUnfinishedRecording(recording string) bool {
	summary, err := asciicast.Summarize(recording)
	return err == nil && summary.Status == ""
}
