package provider

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os/exec"
	"strings"
	"sync"
	"time"

	"weft/kernel/sdk"
	"weft/plugins/providers/internal/httpstream"
)

// The credential fields that can contain the key.
const (
	APIKeyField      = "api_key"
	AccessTokenField = "access_token"
)

const (
	apiKeyMethod = "api-key"
	// originField stores the origin for which a credential was issued. The credential is sent to no other
	// origin.
	originField = "server_origin"
	// commandKeyTTL is how long the output of api_key_command is cached, since such keys often expire quickly.
	commandKeyTTL         = 5 * time.Minute
	commandTimeout        = 30 * time.Second
	maxCommandOutputBytes = 64 << 10
)

// A Key is a secret and its source. The zero value means no key.
type Key struct {
	Secret string
	Var    string // the environment variable that contained the secret
	Method string // the sign-in method that produced the secret
}

// IsAPIKey reports whether k has a secret that is not an OAuth token.
func (k Key) IsAPIKey() bool { return k.Secret != "" && (k.Method == "" || k.Method == apiKeyMethod) }

func (s *Server) findEnvKey() Key {
	for _, name := range s.KeyVars {
		if secret := strings.TrimSpace(s.Workspace.Env.Get(name)); secret != "" {
			return Key{Secret: secret, Var: name}
		}
	}
	return Key{}
}

func (s *Server) hasKey() bool {
	return s.keyCommand.commandLine != "" || s.findEnvKey() != Key{} || s.credentials.Has(s.ID)
}

// resolveKey returns the key from the first available source: api_key_command, the stored credential, the
// environment.
func (s *Server) resolveKey(ctx context.Context) (key Key, err error) {
	switch {
	case s.keyCommand.commandLine != "":
		key.Secret, err = s.keyCommand.fetchKey(ctx, s.Workspace)
	case s.credentials.Has(s.ID):
		var c sdk.Credential
		c, err = s.credentials.Get(ctx, s.ID)
		key = extractKey(c)
		if err == nil && c.Values[originField] != s.origin {
			key = s.findEnvKey()
			if key == (Key{}) {
				err = s.newOriginMismatchError(c)
			}
		}
	default:
		key = s.findEnvKey()
	}
	if err != nil {
		return key, err
	}
	return key, validateKey(key.Secret, cmp.Or(key.Var, "the key of "+s.ID))
}

func (s *Server) newOriginMismatchError(c sdk.Credential) error {
	return sdk.WithHint(fmt.Errorf("the sign-in to %s was made for %s, so it is not sent to %s", s.ID,
		c.Values[originField], s.origin),
		"use /login "+s.ID+" for this address, or /logout "+s.ID)
}

func extractKey(c sdk.Credential) Key {
	return Key{Secret: cmp.Or(c.Values[APIKeyField], c.Values[AccessTokenField]), Method: c.Method}
}

func validateKey(secret, source string) error {
	if strings.ContainsFunc(secret, func(r rune) bool { return r <= ' ' || r > '~' }) {
		return sdk.WithHint(errors.New(source+" contains whitespace or a character that is not printable ASCII"),
			"copy the key again, without quotes or spaces")
	}
	return nil
}

func (s *Server) buildKeyHint() string {
	hint := "use /login, or weft auth login " + s.ID
	switch {
	case s.keyCommand.commandLine != "":
		return "check what " + s.Prefix + "api_key_command prints"
	case len(s.KeyVars) > 0:
		hint = "set " + cmp.Or(s.findEnvKey().Var, s.KeyVars[len(s.KeyVars)-1]) + " and start weft again, or " + hint
	}
	if s.KeysURL != "" {
		hint += "; keys are at " + s.KeysURL
	}
	return hint
}

func (s *Server) buildAuth() sdk.Auth {
	auth := sdk.Auth{Provider: s.ID, Title: s.Title, EnvVars: s.KeyVars, Verify: s.verifyCredential}
	s.addConfiguredSignIn(&auth)
	if s.AddSignInMethods != nil {
		s.AddSignInMethods(s, &auth)
	}
	auth.Methods = append(auth.Methods, sdk.AuthMethod{ID: apiKeyMethod, Title: "Enter an API key", Login: s.promptForKey})
	s.bindToOrigin(&auth)
	return auth
}

// bindToOrigin makes auth record the server's origin in each credential, because base_url can change later.
func (s *Server) bindToOrigin(auth *sdk.Auth) {
	withOrigin := func(c sdk.Credential, origin string) sdk.Credential {
		c.Values = maps.Clone(c.Values)
		if c.Values != nil {
			c.Values[originField] = origin
		}
		return c
	}
	for i, m := range auth.Methods {
		auth.Methods[i].Login = func(ctx context.Context, ui sdk.Prompter, previous sdk.Credential) (sdk.Credential, error) {
			c, err := m.Login(ctx, ui, previous)
			return withOrigin(c, s.origin), err
		}
	}
	if refresh := auth.Refresh; refresh != nil {
		auth.Refresh = func(ctx context.Context, old sdk.Credential) (sdk.Credential, error) {
			c, err := refresh(ctx, old)
			return withOrigin(c, old.Values[originField]), err
		}
	}
	revoke := auth.Revoke
	auth.Revoke = func(ctx context.Context, c sdk.Credential) error {
		switch {
		case revoke != nil:
			return revoke(ctx, c)
		case c.Values[AccessTokenField] != "" && c.Values[originField] != s.origin:
			return errors.New("the token was issued for another base_url")
		}
		return nil
	}
}

func (s *Server) promptForKey(ctx context.Context, ui sdk.Prompter, _ sdk.Credential) (sdk.Credential, error) {
	if s.KeysURL != "" {
		ui.Show("Keys are at " + s.KeysURL)
	}
	secret, err := ui.Ask(ctx, s.Title+" API key")
	secret = strings.TrimSpace(strings.TrimPrefix(secret, "\ufeff"))
	if err == nil && secret == "" {
		err = errors.New("no API key was entered")
	}
	if err == nil {
		err = validateKey(secret, "the entered key")
	}
	return sdk.Credential{Values: map[string]string{APIKeyField: secret}}, err
}

// verifyCredential checks c by listing the models. It ignores a not-found response, since not every server
// lists its models.
func (s *Server) verifyCredential(ctx context.Context, c sdk.Credential) error {
	if s.configErr != nil {
		return s.configErr
	}
	if c.Values[originField] != s.origin {
		return s.newOriginMismatchError(c)
	}
	_, err := s.apiFormat.ListModels(ctx, Target{Server: s, Key: extractKey(c)})
	if failure, ok := errors.AsType[*httpstream.Failure](err); ok && failure.Cause == httpstream.NotFound {
		return nil
	}
	return err
}

// A keyCommand runs api_key_command and caches the key that it prints.
type keyCommand struct {
	commandLine string

	mu        sync.Mutex
	secret    string
	fetchedAt time.Time
}

func (k *keyCommand) fetchKey(ctx context.Context, ws sdk.Workspace) (string, error) {
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.secret != "" && time.Since(k.fetchedAt) < commandKeyTTL {
		return k.secret, nil
	}
	ctx, cancel := context.WithTimeout(ctx, commandTimeout)
	defer cancel()
	cmd := exec.CommandContext(ctx, "/bin/sh", "-c", k.commandLine)
	cmd.Dir, cmd.Env, cmd.WaitDelay = ws.Dir, ws.Env, time.Second
	var output boundedBuffer
	cmd.Stdout = &output
	err := cmd.Run()
	secret, _, _ := strings.Cut(strings.TrimSpace(string(output.data)), "\n") // password managers print notes on later lines
	switch {
	case output.err != nil:
		err = output.err
	case err == nil && secret == "":
		err = errors.New("the output is empty")
	}
	if err != nil {
		// The error omits the command and its output, because either may contain the key.
		return "", sdk.WithHint(fmt.Errorf("api_key_command failed: %w", err), "run it in a shell to see why")
	}
	k.secret, k.fetchedAt = strings.TrimSpace(secret), time.Now()
	return k.secret, nil
}

// A boundedBuffer rejects a write that would take it past maxCommandOutputBytes.
type boundedBuffer struct {
	data []byte
	err  error
}

func (b *boundedBuffer) Write(data []byte) (int, error) {
	if len(b.data)+len(data) > maxCommandOutputBytes {
		b.err = fmt.Errorf("the output exceeds %d KiB", maxCommandOutputBytes>>10)
		return 0, b.err
	}
	b.data = append(b.data, data...)
	return len(data), nil
}

func (k *keyCommand) clearCache() {
	k.mu.Lock()
	defer k.mu.Unlock()
	k.secret = ""
}
