package files

import (
	"fmt"
	"io/fs"
	"os"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"weft/kernel/sdk"
	"weft/plugins/internal/atomicfile"
)

// A patchStep is an operation that has been validated against its file.
type patchStep struct {
	plannedChange
	kind        operationKind
	destination fileSnapshot // zero unless the file is moved
}

func (op patchOperation) targetPath() string { return op.file }

func (op patchOperation) canCreate() bool { return op.kind == addFile }

func (op patchOperation) computeEdits(call sdk.Call, t targetFile) ([]udiff.Edit, error) {
	if op.kind == updateFile {
		return computeChunkEdits(call, t, op.chunks)
	}
	// Adding or deleting replaces the entire content, so Write's checks apply.
	fullWrite := writeInput{Path: op.file}
	if len(op.addedLines) > 0 {
		fullWrite.Content = strings.Join(op.addedLines, "\n") + "\n"
	}
	return fullWrite.computeEdits(call, t)
}

// planPatch validates every operation without writing, and returns the version of each file involved.
func (p *Plugin) planPatch(call sdk.Call, ops []patchOperation) (steps []patchStep, versions []fileVersion, err error) {
	for _, op := range ops {
		s, err := p.planStep(call, op)
		if err != nil {
			return nil, nil, err
		}
		for _, f := range []fileSnapshot{s.fileSnapshot, s.destination} {
			if f.path == "" {
				continue
			}
			for _, previous := range versions {
				if strings.HasPrefix(f.path+"/", previous.path+"/") || strings.HasPrefix(previous.path, f.path+"/") {
					return nil, nil, newHintedError(
						"Put all of a file's chunks under one header. To replace a file, only add it.",
						"the patch uses %s twice",
						f.name,
					)
				}
			}
			versions = append(versions, fileVersion{f.path, f.hash})
		}
		steps = append(steps, s)
	}
	return steps, versions, nil
}

func (p *Plugin) planStep(call sdk.Call, op patchOperation) (s patchStep, err error) {
	s.kind = op.kind
	s.plannedChange, err = p.planChange(call, op)
	if err != nil {
		return s, err
	}
	isMove := op.destination != "" && p.resolvePath(call, op.destination) != p.resolvePath(call, op.file)
	if !isMove && op.kind != deleteFile {
		return s, nil
	}
	// The preview shows the link's target, but a move or delete names the link, so reject the ambiguity.
	if info, err := os.Lstat(p.resolvePath(call, op.file)); err == nil && info.Mode()&fs.ModeSymlink != 0 {
		return s, newHintedError("Use a shell command to move or delete it.", "%s is a symbolic link", s.name)
	}
	if isMove {
		s.destination, err = p.loadFile(call, op.destination)
		if err == nil && s.destination.info != nil {
			err = newHintedError("Delete it first, or choose another name.", "%s exists already", s.destination.name)
		}
	}
	return s, err
}

// executeSteps applies all of steps, or rolls back the earlier ones if one fails.
func (p *Plugin) executeSteps(session sdk.Session, steps []patchStep) error {
	transaction := &atomicfile.Transaction{Workspace: p.workspace, BackupDir: session.ArtifactDir}
	for _, s := range steps {
		err := s.applyTo(transaction)
		if err == nil {
			continue
		}
		if rollbackErr := transaction.Rollback(); rollbackErr != nil {
			return newHintedError(
				"The other files were rolled back. Read these again before you retry.", "%w\n%w", err, rollbackErr,
			)
		}
		return fmt.Errorf("the patch was rolled back: %w", err)
	}
	transaction.Commit()
	return nil
}

func (s patchStep) applyTo(transaction *atomicfile.Transaction) error {
	if s.kind == deleteFile {
		if err := transaction.Remove(s.toSnapshot()); err != nil {
			return fmt.Errorf("delete %s: %w", s.name, err)
		}
		return nil
	}
	// Move before writing, because the lock is on the inode, which a write by rename replaces.
	if s.destination.path != "" {
		if err := transaction.Move(s.toSnapshot(), s.destination.path); err != nil {
			return fmt.Errorf("move %s to %s: %w", s.name, s.destination.name, err)
		}
	}
	change := s.getChangeAfterMove()
	if change.isNoOp() {
		return nil
	}
	if err := transaction.Write(change.toSnapshot(), change.content); err != nil {
		return fmt.Errorf("write %s: %w", change.name, err)
	}
	return nil
}

// getChangeAfterMove returns the change of s, with the destination's path if s moves its file.
func (s patchStep) getChangeAfterMove() plannedChange {
	if s.destination.path != "" {
		s.path, s.name = s.destination.path, s.destination.name
	}
	return s.plannedChange
}

// recordStep updates the read state for a step that was applied, and returns its line of the result text.
func (p *Plugin) recordStep(session sdk.Session, s patchStep) string {
	change := s.getChangeAfterMove()
	switch {
	case s.kind == deleteFile:
		return "D " + change.name
	case s.info == nil:
		return "A " + change.name + p.recordWrite(session, change)
	}
	return "M " + change.name + p.recordWrite(session, change)
}
