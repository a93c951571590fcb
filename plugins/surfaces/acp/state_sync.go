package acp

import (
	"reflect"
	"slices"

	acpsdk "github.com/coder/acp-go-sdk"

	"weft/kernel/sdk"
	"weft/plugins/internal/services"
)

// sentState contains the last values sent of the state that each update replaces entirely. A value is sent
// again only if it differs.
type sentState struct {
	mode     acpsdk.SessionModeId
	title    string
	usage    usage
	plan     []acpsdk.PlanEntry
	commands []acpsdk.AvailableCommand
}

type usage struct {
	contextTokens, contextWindow int
	costUSD                      float64
}

// syncAfterUpdate sends the state that update changed. It queries other plugins only if a frame indicates
// that their result may have changed.
func (s *session) syncAfterUpdate(update sdk.Update) {
	mayContain := func(match func(sdk.Frame) bool) bool {
		return update.Snapshot != nil || slices.ContainsFunc(update.Frames, match)
	}
	if mayContain(func(f sdk.Frame) bool { return f.Save != nil && f.Save.Plugin == services.BoardPluginID }) {
		s.syncPlan()
	}
	if mayContain(func(f sdk.Frame) bool { return f.Status != nil || f.Config != nil }) {
		s.syncMode()
	}
	if mayContain(func(f sdk.Frame) bool { return f.Config != nil }) {
		s.syncCommands()
	}
	s.syncState()
}

func (s *session) syncState() {
	s.sendCallProgress()
	s.forwardQuestions()
	if s.tracker.Title != s.lastSent.title {
		s.lastSent.title = s.tracker.Title
		s.sendUpdate(acpsdk.SessionUpdate{
			SessionInfoUpdate: &acpsdk.SessionSessionInfoUpdate{Title: acpsdk.PatchSet(s.tracker.Title)},
		})
	}
	current := usage{s.tracker.ContextTokens, s.tracker.Config.ContextWindow, s.tracker.Cost}
	if current != s.lastSent.usage && current.contextTokens > 0 {
		s.lastSent.usage = current
		s.sendUpdate(acpsdk.SessionUpdate{UsageUpdate: &acpsdk.SessionUsageUpdate{
			Used: int64(current.contextTokens),
			Size: int64(current.contextWindow),
			Cost: &acpsdk.Cost{Amount: current.costUSD, Currency: "USD"},
		}})
	}
}

func (s *session) syncPlan() {
	if plan := s.fetchPlan(); !slices.EqualFunc(plan, s.lastSent.plan, isDeepEqual) {
		s.lastSent.plan = plan
		s.sendUpdate(acpsdk.UpdatePlan(plan...))
	}
}

func (s *session) syncMode() {
	if modes := s.fetchModes(); modes != nil && modes.CurrentModeId != s.lastSent.mode {
		s.lastSent.mode = modes.CurrentModeId
		s.sendUpdate(acpsdk.SessionUpdate{
			CurrentModeUpdate: &acpsdk.SessionCurrentModeUpdate{CurrentModeId: modes.CurrentModeId},
		})
	}
}

func (s *session) syncCommands() {
	menu, err := s.client.Menu(s.lifetimeCtx)
	if err != nil {
		s.logIfFailed("list commands", err)
		return
	}
	commands := make([]acpsdk.AvailableCommand, len(menu.Commands))
	for i, spec := range menu.Commands {
		commands[i] = acpsdk.AvailableCommand{Name: spec.Name, Description: spec.Summary}
		if spec.Args != "" {
			commands[i].Input = &acpsdk.AvailableCommandInput{Unstructured: &acpsdk.UnstructuredCommandInput{Hint: spec.Args}}
		}
	}
	if !slices.EqualFunc(commands, s.lastSent.commands, isDeepEqual) {
		s.lastSent.commands = commands
		s.sendUpdate(acpsdk.SessionUpdate{
			AvailableCommandsUpdate: &acpsdk.SessionAvailableCommandsUpdate{AvailableCommands: commands},
		})
	}
}

// isDeepEqual compares acpsdk values, whose metadata maps rule out the == operator.
func isDeepEqual[T any](a, b T) bool { return reflect.DeepEqual(a, b) }
