package search

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"runtime"
	"sync/atomic"

	"github.com/sourcegraph/conc"

	"weft/plugins/tools/internal/charset"
)

const (
	// maxWorkers bounds memory, because each worker buffers an entire file.
	maxWorkers   = 8
	minBatches   = 8 * maxWorkers
	maxBatchSize = 64
)

// A fileResult is the result of searching one file.
type fileResult struct {
	path       string // relative to the scope
	matchCount int
	hits       []hit // set only in content mode
	err        error // why it was not searched
}

// scanFiles searches paths in parallel until the page is full. Workers take batches in order and complete each
// one, so the page is deterministic.
func (q query) scanFiles(ctx context.Context, s scope, paths []string) ([]fileResult, error) {
	fileResults := make([]fileResult, len(paths))
	// Adjacent paths go to one worker, so that each directory is opened and evaluated once.
	batchSize := min(1+len(paths)/minBatches, maxBatchSize)
	var nextIndex, resultCount atomic.Int64
	var workers conc.WaitGroup // propagates a panic to the caller, where the host recovers it
	for range min(runtime.GOMAXPROCS(0), maxWorkers, len(paths)) {
		workers.Go(func() {
			var files fileLoader
			defer files.close()
			finder := q.matcher.newFinder()
			for ctx.Err() == nil && resultCount.Load() < int64(q.requiredCount()) {
				end := int(nextIndex.Add(int64(batchSize)))
				if end-batchSize >= len(paths) {
					return
				}
				for i := end - batchSize; i < min(end, len(paths)) && ctx.Err() == nil; i++ {
					f := q.scanFile(ctx, s, &files, finder, paths[i])
					fileResults[i] = f
					resultCount.Add(int64(max(len(f.hits), min(f.matchCount, 1))))
				}
			}
		})
	}
	workers.Wait()
	return fileResults, ctx.Err()
}

func (q query) scanFile(ctx context.Context, s scope, files *fileLoader, finder *finder, path string) fileResult {
	f := fileResult{path: path}
	f.err = q.searchFile(ctx, s, files, finder, &f)
	if errors.Is(f.err, charset.ErrBinary) && s.info.IsDir() {
		f.err = nil
	}
	return f
}

func (q query) searchFile(ctx context.Context, s scope, files *fileLoader, finder *finder, f *fileResult) error {
	path := joinPath(s.resolved, f.path)
	data, err := files.loadFile(path, q.Encoding)
	if err != nil {
		return err
	}
	// An ASCII literal has the same bytes in every encoding but UTF-16 and UTF-32, so most files need no decoding.
	if finder.isASCII && !charset.HasNUL(data) && finder.cannotMatch(data) {
		return nil
	}
	encodingName := ""
	if !charset.IsUTF8(data) {
		encodingName = q.Encoding
		if encodingName == "" && s.reader != nil {
			encodingName = s.reader.Encoding(s.call.Session, path, data)
		}
	}
	text, encoding, err := charset.Decode(data, encodingName)
	if err != nil {
		return err
	}
	if encoding.CROnly && finder.keepCR {
		text = bytes.ReplaceAll(text, []byte("\n"), []byte("\r"))
	}
	f.matchCount, f.hits = q.searchText(ctx, finder, text)
	if f.matchCount == 0 && encoding.Uncertain && !finder.isASCII && encodingName == "" {
		return fmt.Errorf("no match when decoded as %s, which is a guess; set encoding to search it as another", encoding.Name)
	}
	return nil
}

// cannotMatch reports whether text lacks every literal that a match needs. No literal
// within a line contains a line ending, so those need not be normalized first.
func (f *finder) cannotMatch(text []byte) bool {
	return !f.multiline && f.prefilter.appliesTo(text) && f.prefilter.index(text) < 0
}

func (q query) searchText(ctx context.Context, f *finder, text []byte) (matchCount int, hits []hit) {
	if f.cannotMatch(text) {
		return 0, nil
	}
	if !f.keepCR && bytes.IndexByte(text, '\r') >= 0 {
		text = bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n"))
	}
	if q.Mode == modeContent {
		hits = q.findHits(ctx, f, text, q.requiredCount())
		return len(hits), hits
	}
	for range f.findRegions(ctx, text) {
		matchCount++
		if q.Mode != modeCount {
			break
		}
	}
	return matchCount, nil
}
