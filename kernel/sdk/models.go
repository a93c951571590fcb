package sdk

import "context"

// ModelsService is the key of the host's [Models].
const ModelsService ServiceKey[Models] = "weft.models/v1"

// Models lists the providers and their models, and selects each open session's model.
type Models interface {
	Providers() []ProviderStatus
	// List returns a provider's models from its local catalog, or from its API if live is set.
	List(ctx context.Context, provider string, live bool) ([]ListedModel, error)
	// Resolve returns the model with that name, or the default model for "". It returns an error if no provider serves
	// the model, or if its provider rejects it, for example for lack of a credential.
	Resolve(name string) (ListedModel, error)
	// Select sets a session's model and effort, starting with its next turn. The choice is restored when the
	// session resumes, and applies to this host's new sessions.
	Select(session string, choice ModelChoice) error
	// SetDefault sets the model for new sessions. It applies only if the settings name no model and Resolve
	// succeeds for choice.Model.
	SetDefault(choice ModelChoice)
	// CountTokens asks the service how many tokens the session's next request has. It
	// fails with [ErrDeclined] if the provider cannot.
	CountTokens(ctx context.Context, session string) (int, error)
}

// A ModelChoice is a model, as "provider/id", and its reasoning effort.
type ModelChoice struct {
	Model  string `json:"model"`
	Effort string `json:"effort,omitempty"` // "" selects the model's default
}

// A ProviderStatus says whether a provider can be used now.
type ProviderStatus struct {
	ID           string `json:"id"`
	DefaultModel string `json:"default_model,omitempty"`
	ModelError   *Error `json:"unready,omitempty"`
}

// A ListedModel is a model's ID and capabilities. In the result of [Provider].ListModels, ID has no provider
// prefix.
type ListedModel struct {
	ID   string `json:"id"`
	Name string `json:"name,omitempty"`
	Model
}
