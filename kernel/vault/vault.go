// Package vault stores credentials in the system keyring or, if there is none, in an owner-only file. The file
// always lists the stored keys, so that startup never waits for the keyring.
package vault

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/gofrs/flock"
	"github.com/google/renameio/v2"

	"weft/kernel/sdk"
)

const (
	formatVersion = 1
	// refreshMargin is how long before expiry a credential is refreshed, so that it cannot expire during a
	// request.
	refreshMargin  = 2 * time.Minute
	refreshTimeout = 30 * time.Second
)

// A Key names a credential. The host sets Owner to the plugin that is calling.
type Key struct {
	Owner    string `json:"owner"`
	Provider string `json:"provider"`
	Profile  string `json:"profile"`
}

type entry struct {
	Key
	Method  string    `json:"method"`
	Expires time.Time `json:"expires,omitzero"`
	// Either Values is set, or Account identifies the keyring item. Each write uses a new account, so a keyring
	// write that completes after its timeout cannot overwrite a newer value.
	Values  map[string]string `json:"values,omitempty"`
	Account string            `json:"account,omitempty"`
}

type credentialFile struct {
	Version int     `json:"version"`
	Entries []entry `json:"entries"`
}

// A Vault is safe for concurrent use by goroutines and by processes.
type Vault struct {
	// OnSecret, if set, receives each credential value that is loaded or stored. Set it before the first call.
	OnSecret func(value string)

	path         string
	keyring      Keyring
	keyringCache sync.Map // cache of keyring values, by account
}

// New returns the vault in dir, without any I/O. keyring may be nil.
func New(dir string, keyring Keyring) *Vault {
	return &Vault{path: filepath.Join(dir, "credentials.json"), keyring: keyring}
}

func (v *Vault) readFile() (f credentialFile, err error) {
	data, err := os.ReadFile(v.path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return credentialFile{Version: formatVersion}, nil
	case err != nil:
		return f, err
	case json.Unmarshal(data, &f) != nil: // its error could quote a secret
		return f, sdk.WithHint(fmt.Errorf("%s is damaged", v.path), "remove it, and sign in again")
	case f.Version > formatVersion:
		return f, sdk.WithHint(fmt.Errorf("%s was written by a newer weft", v.path), "update weft")
	}
	return f, nil
}

func (f *credentialFile) indexOf(key Key) int {
	return slices.IndexFunc(f.Entries, func(e entry) bool { return e.Key == key })
}

// updateFile holds the lock across processes while it reads, changes and replaces the file.
func (v *Vault) updateFile(ctx context.Context, apply func(f *credentialFile) error) error {
	if err := os.MkdirAll(filepath.Dir(v.path), 0o700); err != nil {
		return err
	}
	lock := flock.New(v.path+".lock", flock.SetPermissions(0o600))
	if _, err := lock.TryLockContext(ctx, 10*time.Millisecond); err != nil {
		return err
	}
	defer lock.Close()
	f, err := v.readFile()
	if err != nil {
		return err
	}
	previousEntries := slices.Clone(f.Entries)
	if err := apply(&f); err != nil {
		return err
	}
	err = v.writeFile(&f)
	for _, old := range previousEntries {
		if err == nil && old.Account != "" && !slices.ContainsFunc(f.Entries,
			func(e entry) bool { return e.Account == old.Account }) {
			v.deleteFromKeyring(old.Account)
		}
	}
	return err
}

func (v *Vault) writeFile(f *credentialFile) error {
	data, err := json.MarshalIndent(f, "", "  ")
	if err != nil {
		return err
	}
	return renameio.WriteFile(v.path, data, 0o600, renameio.WithStaticPermissions(0o600),
		renameio.WithTempDir(filepath.Dir(v.path)))
}

// Stored returns the metadata of owner's credentials for provider, in every profile.
func (v *Vault) Stored(owner, provider string) (stored []sdk.StoredCredential) {
	f, _ := v.readFile() // Get reports a file that cannot be read
	for _, e := range f.Entries {
		if e.Owner == owner && e.Provider == provider {
			stored = append(stored, sdk.StoredCredential{Profile: e.Profile, Method: e.Method,
				InKeyring: e.Account != "", Expires: e.Expires})
		}
	}
	return stored
}

// Has reports whether key is stored. It also returns true for a corrupt file, so that Get reports the
// cause.
func (v *Vault) Has(key Key) bool {
	f, err := v.readFile()
	return f.indexOf(key) >= 0 || err != nil && !errors.Is(err, fs.ErrPermission) && !isNotDirError(err)
}

// Put stores a credential.
func (v *Vault) Put(ctx context.Context, key Key, c sdk.Credential) error {
	return v.updateFile(ctx, func(f *credentialFile) error { v.putEntry(f, key, c); return nil })
}

func (v *Vault) putEntry(f *credentialFile, key Key, c sdk.Credential) {
	v.reportSecrets(c)
	e := entry{Key: key, Method: c.Method, Expires: c.Expires, Account: v.storeInKeyring(key, c.Values)}
	if e.Account == "" {
		e.Values = c.Values
	}
	f.Entries = append(slices.DeleteFunc(f.Entries, func(old entry) bool { return old.Key == key }), e)
}

// Keys returns the key of every stored credential.
func (v *Vault) Keys() (keys []Key) {
	f, _ := v.readFile() // Get reports a file that cannot be read
	for _, e := range f.Entries {
		keys = append(keys, e.Key)
	}
	return keys
}

// Delete removes the credential of key. It returns [sdk.ErrNotFound] if there is none.
func (v *Vault) Delete(ctx context.Context, key Key) error {
	return v.updateFile(ctx, func(f *credentialFile) error {
		i := f.indexOf(key)
		if i < 0 {
			return sdk.ErrNotFound
		}
		f.Entries = slices.Delete(f.Entries, i, i+1)
		return nil
	})
}

func (v *Vault) loadCredential(f *credentialFile, key Key) (c sdk.Credential, err error) {
	i := f.indexOf(key)
	if i < 0 {
		return c, &sdk.Error{Code: sdk.ErrNotFound.Code, Message: "not signed in to " + key.Provider,
			Hint: "use /login, or weft auth login " + key.Provider}
	}
	e := f.Entries[i]
	c = sdk.Credential{Method: e.Method, Expires: e.Expires, Values: e.Values}
	if e.Account != "" {
		c.Values, err = v.loadFromKeyring(e.Account)
	}
	v.reportSecrets(c)
	return c, err
}

func (v *Vault) reportSecrets(c sdk.Credential) {
	if v.OnSecret == nil {
		return
	}
	for _, value := range c.Values {
		v.OnSecret(value)
	}
}

// A Refresher renews a credential.
type Refresher func(ctx context.Context, c sdk.Credential) (sdk.Credential, error)

// Get returns the credential of key. One that is about to expire is reread and refreshed under the file
// lock, so that concurrent callers refresh it once.
func (v *Vault) Get(ctx context.Context, key Key, refresh Refresher) (c sdk.Credential, err error) {
	needsRefresh := func() bool { return refresh != nil && !c.Expires.IsZero() && time.Until(c.Expires) < refreshMargin }
	f, err := v.readFile()
	if err != nil {
		return c, err
	}
	// Another process may just have replaced the keyring item, so other errors are retried under the lock.
	c, err = v.loadCredential(&f, key)
	if err == nil && !needsRefresh() || errors.Is(err, sdk.ErrNotFound) {
		return c, err
	}
	previousExpiry := c.Expires
	err = v.updateFile(ctx, func(f *credentialFile) (err error) {
		c, err = v.loadCredential(f, key)
		if err != nil || !needsRefresh() || !c.Expires.Equal(previousExpiry) {
			return err
		}
		// A refresh may invalidate the old token, so first verify that the file can be written.
		if err := v.writeFile(f); err != nil {
			return err
		}
		// An interrupt must not lose a refresh token that has just been rotated.
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), refreshTimeout)
		defer cancel()
		renewed, err := refresh(ctx, c)
		if err != nil {
			return err
		}
		renewed.Method = c.Method
		c = renewed
		v.putEntry(f, key, c)
		return nil
	})
	if err != nil && c.Values != nil && c.Expires.Equal(previousExpiry) && time.Now().Before(previousExpiry) {
		return c, nil // the old credential has not expired, and the next call retries the refresh
	}
	return c, err
}
