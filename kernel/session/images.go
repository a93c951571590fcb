package session

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"

	"github.com/google/renameio/v2"

	"weft/kernel/sdk"
)

const imageDirectory = "images"

// StoreImages writes the images' data to artifacts, and returns references to them for use in a frame.
func (s *Session) StoreImages(images []sdk.Image) (stored []sdk.Image, err error) {
	if len(images) == 0 {
		return nil, nil
	}
	for _, image := range images {
		if err := checkImage(image); err != nil {
			return nil, err
		}
		stored = append(stored, newImageReference(image))
	}
	dir, err := s.PluginHandle("").ArtifactDir()
	if err != nil {
		return nil, err
	}
	if err := writeImages(dir, images); err != nil {
		return nil, err
	}
	for _, image := range stored {
		if err := s.PluginHandle("").RecordArtifact(image.Artifact, sdk.CurrentGeneration); err != nil {
			return nil, err
		}
	}
	return stored, nil
}

func checkImage(image sdk.Image) error {
	if len(image.Data) == 0 || len(image.Data) > sdk.MaxImageBytes {
		return fmt.Errorf("image size is %d bytes, expected 1 to %d", len(image.Data), sdk.MaxImageBytes)
	}
	return nil
}

func newImageReference(image sdk.Image) sdk.Image {
	return sdk.Image{
		MediaType: image.MediaType, Artifact: fmt.Sprintf("%s/%x", imageDirectory, sha256.Sum256(image.Data)),
	}
}

func writeImages(dir string, images []sdk.Image) error {
	for _, image := range images {
		path := filepath.Join(dir, newImageReference(image).Artifact)
		err := os.MkdirAll(filepath.Dir(path), 0o700)
		if err == nil && !fileExists(path) {
			err = renameio.WriteFile(path, image.Data, 0o600, renameio.WithTempDir(dir))
		}
		if err != nil {
			return fmt.Errorf("store an image: %w", err)
		}
	}
	return nil
}

// ReadImage returns a stored image's data, or nil if the artifact cannot be read.
func (s *Session) ReadImage(artifact string) []byte {
	data, _ := os.ReadFile(filepath.Join(s.store.ArtifactDir(s.ID()), imageDirectory, filepath.Base(artifact)))
	return data
}
