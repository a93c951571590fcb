package shellscan

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// maxTransferFiles is the maximum number of files to list for a directory that is copied or moved.
const maxTransferFiles = 500

// recordWrite records that the line writes path. It returns false for a name that a later glob could
// expand to an option, or that makes git treat a directory as a repository.
func (s *scanner) recordWrite(path string) bool {
	s.mayHaveChangedFiles, s.writtenPaths = true, append(s.writtenPaths, filepath.Clean(path))
	name := filepath.Base(path)
	return !strings.HasPrefix(name, "-") && !strings.EqualFold(name, "HEAD")
}

func (inv *invocation) recordWrites(words ...Word) bool {
	isSafe := true
	for _, w := range words {
		if path := inv.state.resolvePath(w); !isExemptPath(path, true) {
			isSafe = inv.recordWrite(path) && isSafe
			inv.part.Files = append(inv.part.Files, Access{Path: path, Write: true})
		}
	}
	return isSafe
}

func toWriteEffect(isSafe bool) Effect {
	if isSafe {
		return EffectWrite
	}
	return EffectUnknown
}

// analyzeCreate analyzes mkdir, touch and tee.
func (inv *invocation) analyzeCreate() Effect {
	options := optionGrammar("-acm --no-create")
	switch inv.name {
	case "mkdir":
		options = "-pv --parents --verbose"
	case "tee":
		options = "-a --append"
	}
	parsed := inv.parsePortableOptions(options)
	// "mkdir -p ../x/../project/y" also creates x.
	hasInnerDotDot := func(w Word) bool { return strings.Contains(strings.TrimLeft(w.Text, "./"), "..") }
	createsOtherDirs := inv.name == "mkdir" && slices.ContainsFunc(parsed.operands, hasInnerDotDot)
	return toWriteEffect(inv.recordWrites(parsed.operands...) && !parsed.hasUnknownOption && !createsOtherDirs)
}

// analyzeTransfer analyzes cp and mv, and records every source and destination file.
func (inv *invocation) analyzeTransfer() Effect {
	parsed := inv.parsePortableOptions("-afinprRuv --archive --force --no-clobber --recursive --update --verbose")
	if len(parsed.operands) < 2 {
		inv.recordReads(parsed.operands...)
		return EffectUnknown
	}
	sources, destination := parsed.operands[:len(parsed.operands)-1], parsed.operands[len(parsed.operands)-1]
	destinationPath, isSafe := inv.state.resolvePath(destination), !parsed.hasUnknownOption
	for _, source := range sources {
		sourcePath := inv.state.resolvePath(source)
		suffixes, isComplete := inv.listDescendants(sourcePath)
		isSafe = isSafe && isComplete && destinationPath != ""
		if !isComplete {
			inv.recordTreeReads(&Tree{}, source)
		}
		targets := inv.listDestinations(destinationPath, filepath.Base(source.Text))
		for _, suffix := range suffixes {
			file := Word{Text: sourcePath + suffix, Unknown: sourcePath == ""}
			inv.recordReads(file)
			if inv.name == "mv" {
				inv.recordWrites(file)
			}
			for _, target := range targets {
				isSafe = inv.recordWrites(Word{Text: target + suffix, Unknown: destinationPath == ""}) && isSafe
			}
		}
	}
	return toWriteEffect(isSafe)
}

// listDestinations returns the possible new paths of a source: the destination itself, or an entry in
// it.
func (inv *invocation) listDestinations(destinationPath, name string) []string {
	childPath := strings.TrimSuffix(destinationPath, "/") + "/" + name
	info, err := os.Stat(destinationPath)
	switch {
	case slices.Contains(inv.writtenPaths, filepath.Clean(destinationPath)):
		return []string{destinationPath, childPath}
	case err == nil && info.IsDir():
		return []string{childPath}
	}
	return []string{destinationPath}
}

// listDescendants returns root and its descendants as suffixes of root, including paths that earlier
// parts write. isComplete is true if they are within the limit and none is a symbolic link.
func (inv *invocation) listDescendants(root string) (suffixes []string, isComplete bool) {
	suffixes = []string{""}
	if root == "" || strings.Contains(root+"/", "/../") && !hasNoSymlinks(root) {
		return suffixes, false
	}
	root = filepath.Clean(root)
	err := filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case len(suffixes) > maxTransferFiles || !entry.IsDir() && !entry.Type().IsRegular():
			return errors.ErrUnsupported
		case path != root:
			suffixes = append(suffixes, strings.TrimPrefix(path, root))
		}
		return nil
	})
	for _, path := range inv.writtenPaths {
		if suffix, isDescendant := strings.CutPrefix(path, root+"/"); isDescendant && len(suffixes) <= maxTransferFiles {
			suffixes = append(suffixes, "/"+suffix)
		}
	}
	isCreatedByLine := errors.Is(err, fs.ErrNotExist) && (len(suffixes) > 1 || slices.Contains(inv.writtenPaths, root))
	return suffixes, inv.consumeSteps(len(suffixes)) && len(suffixes) <= maxTransferFiles && (err == nil || isCreatedByLine)
}

// hasNoSymlinks reports whether path and its cleaned form refer to the same file.
func hasNoSymlinks(path string) bool {
	originalInfo, err := os.Lstat(path)
	if err != nil {
		return false
	}
	cleanedInfo, err := os.Lstat(filepath.Clean(path))
	return err == nil && os.SameFile(originalInfo, cleanedInfo)
}

func (inv *invocation) analyzeDd() {
	for _, w := range inv.args {
		var key string
		key, w.Text, _ = strings.Cut(w.Text, "=")
		switch key {
		case "if":
			inv.recordReads(w)
		case "of":
			inv.recordWrites(w)
		}
	}
}
