// Package services implements the services that the kernel provides to plugins:
// accounts, models, imports, the session repository and workflows.
package services

import (
	"fmt"

	"weft/kernel/sdk"
)

// KernelID is the plugin ID under which the kernel declares settings and saves state.
const KernelID = "weft"

// NewNotFoundError returns an error that matches [sdk.ErrNotFound] and names the missing object's kind and id.
func NewNotFoundError(kind, id string) error {
	return &sdk.Error{Code: sdk.ErrNotFound.Code, Message: fmt.Sprintf("%s %q not found", kind, id)}
}
