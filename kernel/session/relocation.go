package session

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"weft/kernel/sdk"
)

// RelocateFrames rewrites the saved keys and values that move.SavedPaths declares as paths.
func RelocateFrames(frames []sdk.Frame, move sdk.Move) {
	for i, f := range frames {
		if f.Save == nil {
			continue
		}
		save, declared := *f.Save, move.SavedPaths[f.Save.Plugin]
		var path string
		if slices.Contains(declared.ValueKeys, save.Key) && json.Unmarshal(save.Data, &path) == nil {
			save.Data, _ = json.Marshal(move.RelocatePath(path)) // a string always encodes
		}
		for _, prefix := range declared.KeyPrefixes {
			if path, found := strings.CutPrefix(f.Save.Key, prefix); found && move.RelocatePath(path) != path {
				save.Key = prefix + move.RelocatePath(path)
			}
		}
		frames[i].Save = &save
	}
}

// A Project is where stored sessions are opened.
type Project struct {
	Root       string
	SavedPaths map[string]sdk.SavedPaths // by plugin ID
}

// PlanMove returns the move that brings a stored session to the project, or nil
// if it is there already. It fails for a session of another project that still
// exists, since its paths and its permissions would mean something else here.
func (p Project) PlanMove(store sdk.Store, header sdk.Header) (*sdk.Move, error) {
	storedRoot := cmp.Or(store.FindProjectRoot(header.ID), header.Root)
	switch {
	case storedRoot != "" && storedRoot != p.Root && fileExists(storedRoot):
		return nil, sdk.WithHint(fmt.Errorf("the session %s belongs to %s", header.ID, storedRoot),
			"start weft there to resume it")
	case header.Root == "" || header.Root == p.Root:
		return nil, nil
	}
	return &sdk.Move{From: header.Root, To: p.Root, SavedPaths: p.SavedPaths}, nil
}

// DescribeMove returns the frames that notify the user and the model of a move.
func DescribeMove(move sdk.Move) []sdk.Frame {
	text := fmt.Sprintf("The project has moved from %s to %s.", move.From, move.To)
	return []sdk.Frame{
		{Notification: &sdk.Notification{Level: sdk.LevelInfo, Text: text}},
		{
			ContextMessage: &sdk.ContextMessage{
				Source: string(sdk.SessionRepositoryService), Text: text + " Use paths under the new root from here on.",
			},
		},
	}
}
