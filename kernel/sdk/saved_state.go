package sdk

import (
	"encoding/json"
	"fmt"
)

// SavedValue is a piece of a plugin's state, with the version of its format.
type SavedValue struct {
	Version int             `json:"version"`
	Data    json.RawMessage `json:"data"`
	// Local state applies only to this session: a rewind does not undo it, and a fork does not inherit it.
	Local bool `json:"local,omitempty"`
}

// Save stores value as JSON.
func Save[T any](s Session, key string, version int, value T) error {
	return saveJSON(s, key, SavedValue{Version: version}, value)
}

// SaveLocal is [Save] for local state. Use one of the two for any one key.
func SaveLocal[T any](s Session, key string, version int, value T) error {
	return saveJSON(s, key, SavedValue{Version: version, Local: true}, value)
}

func saveJSON[T any](s Session, key string, saved SavedValue, value T) (err error) {
	saved.Data, err = json.Marshal(value)
	if err != nil {
		return fmt.Errorf("save %s: %w", key, err)
	}
	return s.Save(key, saved)
}

// Load returns what [Save] stored, or the zero value if there is nothing.
func Load[T any](s Session, key string, version int) (T, error) {
	var value T
	saved, ok := s.Load(key)
	if !ok {
		return value, nil
	}
	if saved.Version != version {
		err := fmt.Errorf("load %s: saved format version is %d, expected %d", key, saved.Version, version)
		return value, WithHint(err, "update weft")
	}
	if err := json.Unmarshal(saved.Data, &value); err != nil {
		return value, fmt.Errorf("load %s: %w", key, err)
	}
	return value, nil
}
