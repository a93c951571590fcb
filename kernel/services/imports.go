package services

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/base32"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"weft/kernel/registry"
	"weft/kernel/sdk"
	"weft/kernel/session"
)

// importMarkerKey is the key of the saved state that ends an import. Its value is the number of imported
// frames.
const importMarkerKey = "import"

// Imports implements [sdk.Imports].
type Imports struct {
	Store       sdk.Store
	Plugins     *registry.Registry
	ProjectRoot string
}

// deriveSessionID is deterministic, which prevents duplicate imports of one external session.
func (m Imports) deriveSessionID(importer, externalID string) string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%q %q %q", m.ProjectRoot, importer, externalID))
	return strings.ToLower(base32.StdEncoding.EncodeToString(sum[:])[:session.IDLength])
}

// List implements [sdk.Imports].
func (m Imports) List(ctx context.Context) (sessions []sdk.ExternalSession, err error) {
	stored, err := m.Store.List(sdk.SessionQuery{Root: m.ProjectRoot})
	isStored := map[string]bool{}
	for _, s := range stored {
		isStored[s.ID] = true
	}
	for _, importer := range m.Plugins.Importers() {
		listed, listErr := registry.CallWithGrace(ctx, importer.Owner, 0, func() ([]sdk.ExternalSession, error) {
			return importer.Value.List(ctx)
		})
		if listErr != nil {
			err = errors.Join(err, fmt.Errorf("%s: %w", importer.Value.Title, listErr))
		}
		for _, external := range listed {
			external.Importer, external.Program = importer.Value.ID, importer.Value.Title
			external.Session = m.deriveSessionID(importer.Value.ID, external.ID)
			if !isStored[external.Session] {
				external.Session = ""
			}
			sessions = append(sessions, external)
		}
	}
	slices.SortStableFunc(sessions, func(a, b sdk.ExternalSession) int { return b.UpdatedAt.Compare(a.UpdatedAt) })
	return sessions, err
}

// Import implements [sdk.Imports].
func (m Imports) Import(ctx context.Context, importerID, key string) (sdk.ImportResult, error) {
	var titles []string
	for _, importer := range m.Plugins.Importers() {
		if importerID != "" && !strings.EqualFold(importer.Value.ID, importerID) {
			continue
		}
		conversation, err := registry.CallWithGrace(ctx, importer.Owner, 0, func() (sdk.Conversation, error) {
			return importer.Value.Read(ctx, key)
		})
		titles = append(titles, importer.Value.Title)
		switch {
		case errors.Is(err, sdk.ErrDeclined):
		case err != nil:
			return sdk.ImportResult{}, fmt.Errorf("import %s: %w", key, err)
		default:
			return m.storeConversation(importer.Value, conversation)
		}
	}
	if titles == nil {
		return sdk.ImportResult{}, NewNotFoundError("importer", importerID)
	}
	return sdk.ImportResult{}, sdk.WithHint(fmt.Errorf("%s is not in a supported session format", key),
		"the supported formats are "+strings.Join(titles, ", "))
}

func (m Imports) storeConversation(importer sdk.Importer, conversation sdk.Conversation) (sdk.ImportResult, error) {
	result := sdk.ImportResult{Session: m.deriveSessionID(importer.ID, conversation.ID), Program: importer.Title,
		Skipped: conversation.Skipped, Omitted: conversation.Omitted}
	if !slices.ContainsFunc(conversation.Frames, func(f sdk.Frame) bool { return f.Prompt != nil }) {
		return result, fmt.Errorf("the session %s of %s contains no prompt", conversation.ID, importer.Title)
	}
	frameCount, _ := json.Marshal(len(conversation.Frames)) // a number always encodes
	if storedFrames, _, err := session.Read(m.Store, result.Session); !errors.Is(err, sdk.ErrNotFound) {
		if err != nil {
			return result, err
		}
		importedCount, continued := readImportMarker(storedFrames)
		result.AlreadyImported, result.Outdated = true, importedCount < len(conversation.Frames)
		if continued || !result.Outdated {
			return result, nil
		}
		err = m.Store.Delete(result.Session)
		if errors.Is(err, sdk.ErrInUse) {
			return result, nil
		}
		if err != nil {
			return result, err
		}
		result.AlreadyImported, result.Outdated = false, false
	}
	header := session.NewHeader(m.ProjectRoot)
	header.ID, header.Created = result.Session, cmp.Or(conversation.Created, header.Created)
	message := "Imported from " + importer.Title + "."
	if conversation.Skipped > 0 {
		message += fmt.Sprintf(" Records skipped as unknown or damaged: %d.", conversation.Skipped)
	}
	if len(conversation.Omitted) > 0 {
		message += " Not imported: " + strings.Join(conversation.Omitted, ", ") + "."
	}
	return result, session.CreateFromFrames(m.Store, header, conversation.Frames,
		sdk.Frame{Notification: &sdk.Notification{Level: sdk.LevelInfo, Text: message}},
		sdk.Frame{Save: &sdk.SaveState{Plugin: KernelID, Key: importMarkerKey,
			Version: 1, Data: frameCount, Local: true}})
}

// readImportMarker returns the number of imported frames, and whether frames were appended after the import.
func readImportMarker(frames []sdk.Frame) (importedCount int, continued bool) {
	for i, f := range slices.Backward(frames) {
		if f.Save != nil && f.Save.Plugin == KernelID && f.Save.Key == importMarkerKey &&
			json.Unmarshal(f.Save.Data, &importedCount) == nil {
			return importedCount, i < len(frames)-1
		}
	}
	return 0, len(frames) > 0
}
