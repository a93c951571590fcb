package main

import (
	"os"
	"path/filepath"
	"testing"
)

func TestGeneratedFilesAreUpToDate(t *testing.T) {
	for path, expected := range generatePages(t) {
		actual, err := os.ReadFile(filepath.Join("..", "..", path))
		if err != nil {
			t.Fatal(err)
		}
		if string(actual) != expected {
			t.Errorf("%s is stale; run `task docs` or `go run ./cmd/gendocs`", path)
		}
	}
}
