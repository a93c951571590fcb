package sdk

import (
	"context"
	"time"
)

// AuthService is the key of the host's [Accounts].
const AuthService ServiceKey[Accounts] = "weft.auth/v1"

// An Auth implements sign-in to one provider. The plugin implements the protocol; the host prompts the user,
// stores the credential, and gives it only to that plugin.
//
// The [Accounts] service calls these functions outside any session's goroutine and returns their errors to its
// caller, with the values of the existing credential redacted. Refresh, Verify and Revoke are optional.
type Auth struct {
	Provider string
	Title    string
	// EnvVars names the environment variables that the plugin also takes a key from.
	EnvVars []string
	Methods []AuthMethod

	// Refresh renews a credential that is about to expire. [Credentials.Get] waits for it and returns its error.
	// Concurrent callers, also in other processes, share one call.
	Refresh func(ctx context.Context, c Credential) (Credential, error)
	// Verify checks c with the provider, for [Accounts.Verify].
	Verify func(ctx context.Context, c Credential) error
	// Revoke invalidates c at the provider. [Accounts.Logout] calls it after it has deleted the stored copy.
	Revoke func(ctx context.Context, c Credential) error
}

// An AuthMethod is one way to sign in.
type AuthMethod struct {
	ID    string // such as "api-key"
	Title string
	// Login obtains a new credential. previous is the stored one, or the zero value. After an error, nothing is
	// stored.
	Login func(ctx context.Context, ui Prompter, previous Credential) (Credential, error)
}

// A Prompter interacts with the user during a sign-in.
type Prompter interface {
	// Show shows text, such as an address to open, until the sign-in ends.
	Show(text string)
	// Ask reads one line without echoing it. It returns early if ctx is canceled.
	Ask(ctx context.Context, label string) (string, error)
}

// A Credential is the result of a sign-in. It must never appear in an error, a view or a frame.
type Credential struct {
	Method  string            `json:"method"` // the host fills this in
	Values  map[string]string `json:"values"` // such as "api_key"
	Expires time.Time         `json:"expires,omitzero"`
}

// Credentials gives a plugin access to its own credentials, in the auth profile that the settings select.
type Credentials interface {
	// Has reports whether a credential is stored for provider, without opening the keyring.
	Has(provider string) bool
	// Get returns the credential, refreshed if necessary, or [ErrNotFound] if none is stored.
	Get(ctx context.Context, provider string) (Credential, error)
	// Require returns one value of a credential, or an error that says how to sign in.
	Require(ctx context.Context, provider, name string) (string, error)
}

// Accounts signs in to and out of any plugin's provider, and never returns a secret. An empty profile argument
// means the auth profile that the settings select.
type Accounts interface {
	List() []Account
	Login(ctx context.Context, provider, method, profile string, ui Prompter) error
	// Verify checks the stored credential with its service, if the plugin can.
	Verify(ctx context.Context, provider, profile string) (checked bool, err error)
	// Logout deletes the credential, even if it then returns an error from the revocation.
	Logout(ctx context.Context, provider, profile string) error
}

// An Account describes a provider's sign-in methods and stored credentials.
type Account struct {
	Provider string             `json:"provider"`
	Title    string             `json:"title"`
	Methods  []MethodRef        `json:"methods"`
	EnvVar   string             `json:"var,omitempty"` // the entry of Auth.EnvVars that is set, if any
	Profile  string             `json:"profile"`       // the active auth profile
	Stored   []StoredCredential `json:"stored,omitempty"`
}

// A MethodRef names an [AuthMethod].
type MethodRef struct {
	ID    string `json:"id"`
	Title string `json:"title"`
}

// A StoredCredential is the metadata of a credential, without its secret values.
type StoredCredential struct {
	Profile   string    `json:"profile"`
	Method    string    `json:"method"`
	InKeyring bool      `json:"in_keyring,omitempty"` // otherwise it is in an owner-only file
	Expires   time.Time `json:"expires,omitzero"`
}
