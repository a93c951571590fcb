package services

import (
	"encoding/json"

	"weft/kernel/sdk"
)

// NewReadRequest returns the authorization request that is equivalent to a Read call for the absolute path.
func NewReadRequest(path string) sdk.AuthorizeRequest {
	input, _ := json.Marshal(map[string]string{"file_path": path}) // encoding a string cannot fail
	return sdk.AuthorizeRequest{Tool: "Read", Input: input,
		Title: path, Traits: sdk.Traits{Trusted: true, ReadOnly: true}, Subjects: sdk.Subjects{Reads: []string{path}}}
}
