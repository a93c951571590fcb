package services

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"weft/kernel/registry"
	"weft/kernel/sdk"
	"weft/kernel/sdk/redact"
	"weft/kernel/vault"
)

// credentials implements [sdk.Credentials]. The kernel sets owner, so a plugin cannot name another plugin's
// credentials.
type credentials struct {
	accounts *Accounts
	owner    string
}

func (c credentials) vaultKey(provider string) vault.Key {
	return vault.Key{Owner: c.owner, Provider: provider, Profile: c.accounts.Profile}
}

func (c credentials) Has(provider string) bool { return c.accounts.Vault.Has(c.vaultKey(provider)) }

func (c credentials) Get(ctx context.Context, provider string) (sdk.Credential, error) {
	return c.accounts.loadCredential(ctx, c.vaultKey(provider))
}

func (c credentials) Require(ctx context.Context, provider, name string) (string, error) {
	credential, err := c.Get(ctx, provider)
	if err == nil && credential.Values[name] == "" {
		err = sdk.WithHint(fmt.Errorf("the credential for %s has no value %s", provider, name), "sign in again with /login")
	}
	return credential.Values[name], err
}

func (a *Accounts) loadCredential(ctx context.Context, key vault.Key) (sdk.Credential, error) {
	var refresh vault.Refresher
	for _, auth := range a.Plugins.Auths() {
		if auth.Owner.ID == key.Owner && auth.Value.Provider == key.Provider && auth.Value.Refresh != nil {
			refresh = func(ctx context.Context, c sdk.Credential) (sdk.Credential, error) {
				renewed, err := registry.CallWithGrace(ctx, auth.Owner, 0, func() (sdk.Credential, error) {
					return auth.Value.Refresh(ctx, c)
				})
				return renewed, redactError(c, err)
			}
		}
	}
	return a.Vault.Get(ctx, key, refresh)
}

// redactError returns err with the values of credential redacted.
func redactError(credential sdk.Credential, err error) error {
	if err == nil {
		return nil
	}
	sdkErr := sdk.ToError(err)
	secrets := slices.Collect(maps.Values(credential.Values))
	return &sdk.Error{
		Code:    sdkErr.Code,
		Message: redact.Text(sdkErr.Message, secrets...),
		Hint:    redact.Text(sdkErr.Hint, secrets...),
	}
}

// Accounts implements [sdk.Accounts].
type Accounts struct {
	Plugins *registry.Registry
	Vault   *vault.Vault
	Profile string // the default credential profile
	Env     sdk.Env
}

// CredentialsFor returns a view of the vault that is restricted to the credentials of pluginID.
func (a *Accounts) CredentialsFor(pluginID string) sdk.Credentials { return credentials{a, pluginID} }

// An accountEntry is one plugin's provider, under a unique name.
type accountEntry struct {
	// Owned has a nil Owner for a stored credential whose plugin no longer declares the provider.
	registry.Owned[sdk.Auth]
	ownerID string
	// name is the provider's ID for the first plugin that declares it, and PLUGIN/ID for any other.
	name string
}

func (a *Accounts) listEntries() (entries []accountEntry) {
	declared, listed := map[string]bool{}, map[string]bool{}
	add := func(ownerID string, auth registry.Owned[sdk.Auth]) {
		id, qualifiedName := strings.ToLower(auth.Value.Provider), ownerID+"/"+auth.Value.Provider
		if listed[qualifiedName] {
			return
		}
		entry := accountEntry{Owned: auth, ownerID: ownerID, name: auth.Value.Provider}
		if declared[id] {
			entry.name = qualifiedName
		}
		entries, declared[id], listed[qualifiedName] = append(entries, entry), true, true
	}
	for _, auth := range a.Plugins.Auths() {
		add(auth.Owner.ID, auth)
	}
	for _, key := range a.Vault.Keys() {
		if declared[strings.ToLower(key.Provider)] {
			add(key.Owner, registry.Owned[sdk.Auth]{Value: sdk.Auth{Provider: key.Provider,
				Title: key.Owner + "/" + key.Provider}})
		}
	}
	return entries
}

// List implements [sdk.Accounts].
func (a *Accounts) List() (accounts []sdk.Account) {
	for _, auth := range a.listEntries() {
		account := sdk.Account{Provider: auth.name, Title: auth.Value.Title, Profile: a.Profile,
			Stored: a.Vault.Stored(auth.ownerID, auth.Value.Provider)}
		for _, m := range auth.Value.Methods {
			account.Methods = append(account.Methods, sdk.MethodRef{ID: m.ID, Title: m.Title})
		}
		if i := slices.IndexFunc(auth.Value.EnvVars, func(name string) bool { return a.Env.Get(name) != "" }); i >= 0 {
			account.EnvVar = auth.Value.EnvVars[i]
		}
		accounts = append(accounts, account)
	}
	return accounts
}

func (a *Accounts) findProvider(provider, profile string) (registry.Owned[sdk.Auth], vault.Key, error) {
	var providerNames []string
	for _, auth := range a.listEntries() {
		if strings.EqualFold(auth.name, provider) {
			return auth.Owned, vault.Key{Owner: auth.ownerID, Provider: auth.Value.Provider,
				Profile: cmp.Or(profile, a.Profile)}, nil
		}
		providerNames = append(providerNames, auth.name)
	}
	return registry.Owned[sdk.Auth]{}, vault.Key{}, sdk.WithHint(NewNotFoundError("provider", provider),
		"the providers are "+strings.Join(providerNames, ", "))
}

// Login implements [sdk.Accounts].
func (a *Accounts) Login(ctx context.Context, provider, method, profile string, prompter sdk.Prompter) error {
	auth, key, err := a.findProvider(provider, profile)
	if err != nil {
		return err
	}
	var methodIDs []string
	for _, m := range auth.Value.Methods {
		methodIDs = append(methodIDs, m.ID)
		if method != "" && !strings.EqualFold(m.ID, method) {
			continue
		}
		previous, _ := a.Vault.Get(ctx, key, nil) // a first login has no previous credential
		credential, err := registry.CallWithGrace(ctx, auth.Owner, time.Second, func() (sdk.Credential, error) {
			return m.Login(ctx, prompter, previous)
		})
		if err != nil {
			return redactError(previous, err)
		}
		credential.Method = m.ID
		return a.Vault.Put(context.WithoutCancel(ctx), key, credential)
	}
	return sdk.WithHint(fmt.Errorf("%s has no method %q", provider, method),
		"the methods are "+strings.Join(methodIDs, ", "))
}

// Verify implements [sdk.Accounts].
func (a *Accounts) Verify(ctx context.Context, provider, profile string) (checked bool, err error) {
	auth, key, err := a.findProvider(provider, profile)
	if err != nil {
		return false, err
	}
	credential, err := a.loadCredential(ctx, key)
	if err != nil || auth.Value.Verify == nil {
		return false, err
	}
	return true, redactError(credential, auth.Owner.Do(func() error { return auth.Value.Verify(ctx, credential) }))
}

// Logout implements [sdk.Accounts].
func (a *Accounts) Logout(ctx context.Context, provider, profile string) error {
	auth, key, err := a.findProvider(provider, profile)
	if err != nil {
		return err
	}
	credential, readErr := a.Vault.Get(ctx, key, nil)
	if err := a.Vault.Delete(ctx, key); err != nil || readErr != nil || auth.Value.Revoke == nil {
		return err
	}
	if err := auth.Owner.Do(func() error { return auth.Value.Revoke(ctx, credential) }); err != nil {
		return fmt.Errorf("the credential was deleted but not revoked: %w", redactError(credential, err))
	}
	return nil
}
