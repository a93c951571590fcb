package checks

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"weft/kernel/sdk"
	"weft/plugins/internal/services"
	"weft/plugins/internal/textutil"
)

const (
	maxFormattedBytes = 4 << 20
	maxDiffBytes      = 6 << 10
	// maxFindings is how many checks of one reply may fail before the rest are skipped.
	maxFindings = 5
)

// runFormatters runs the formatters that match relativePath, and returns reports for the model.
func (p *Plugin) runFormatters(ctx context.Context, s sdk.Session, relativePath string) (reports []string) {
	path := filepath.Join(p.workspace.Root, relativePath)
	before, ok := readRegularFile(path)
	for _, r := range p.rules {
		if ok && len(r.Format) > 0 && r.matchesPath(relativePath) {
			if finding := p.runAndReport(ctx, s, r, r.Format, relativePath); finding != "" {
				reports = append(reports, finding)
			}
		}
	}
	after, _ := readRegularFile(path)
	if !ok || bytes.Equal(before, after) {
		return reports
	}
	name := textutil.ReplaceInvalidBytes(p.workspace.DisplayPath(path))
	diff := udiff.Unified(name, name, string(before), string(after))
	includesDiff := len(diff) <= maxDiffBytes
	report := fmt.Sprintf(
		"The formatter then changed %s. Base further edits on this:\n%s",
		name,
		strings.ToValidUTF8(diff, "\ufffd"),
	)
	if !includesDiff {
		report = fmt.Sprintf("The formatter then changed much of %s. Read the lines that you mean to edit next.", name)
	}
	if files, err := services.FileReaderKey.Lookup(p.host); err == nil {
		// After an error, the model only has to read the file again.
		if err := files.RecordChange(s, path, before, includesDiff); err != nil {
			p.logger.Warn("record formatter change", "path", path, "error", err)
		}
	}
	s.Notify(sdk.Notification{Level: sdk.LevelInfo, Text: "Formatted " + name})
	return append(reports, report)
}

func readRegularFile(path string) (data []byte, ok bool) {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() || info.Size() > maxFormattedBytes {
		return nil, false
	}
	data, err := os.ReadFile(path)
	return data, err == nil
}

// runChecks runs each distinct command once, and returns the findings.
func (p *Plugin) runChecks(ctx context.Context, s sdk.Session, edits []edit) (findings []string) {
	executed := map[string]bool{}
	for _, r := range p.rules {
		for _, e := range edits {
			key := strings.Join(r.Check.expandPlaceholders(e.relativePath), "\x00")
			if len(r.Check) == 0 || !r.matchesPath(e.relativePath) || executed[key] {
				continue
			}
			if len(findings) == maxFindings {
				return append(findings, "The remaining checks were not run.")
			}
			executed[key] = true
			if finding := p.runAndReport(ctx, s, r, r.Check, e.relativePath); finding != "" {
				findings = append(findings, finding)
			}
		}
	}
	return findings
}
