package codex

import (
	"testing"

	"weft/plugins/sessions/importers/internal/importtest"
)

func TestImportMatchesArchives(t *testing.T) { importtest.Run(t, New()) }

func FuzzRead(f *testing.F) { importtest.Fuzz(f, New()) }
