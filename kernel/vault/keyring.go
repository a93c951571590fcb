package vault

import (
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"runtime"
	"syscall"
	"time"

	"github.com/zalando/go-keyring"

	"weft/kernel/sdk"
)

const (
	keyringService = "weft"
	// A write that exceeds storeTimeout falls back to the file. A read may wait for the user to unlock the
	// keyring.
	storeTimeout = 2 * time.Second
	readTimeout  = time.Minute
)

// A Keyring is the system's store of secrets.
type Keyring interface {
	Set(account, secret string) error
	Get(account string) (string, error)
	Delete(account string) error
}

type systemKeyring struct{}

func (systemKeyring) Set(account, secret string) error {
	return keyring.Set(keyringService, account, secret)
}

func (systemKeyring) Get(account string) (string, error) { return keyring.Get(keyringService, account) }

func (systemKeyring) Delete(account string) error {
	if err := keyring.Delete(keyringService, account); !errors.Is(err, keyring.ErrNotFound) {
		return err
	}
	return nil
}

// SystemKeyring returns the system keyring. Except on macOS, it returns nil if env has no D-Bus session
// address, because the keyring library would start a bus.
func SystemKeyring(env sdk.Env) Keyring {
	if runtime.GOOS != "darwin" && env.Get("DBUS_SESSION_BUS_ADDRESS") == "" {
		return nil
	}
	return systemKeyring{}
}

func isNotDirError(err error) bool { return errors.Is(err, syscall.ENOTDIR) }

// callKeyring runs call, and returns an error if it panics or exceeds timeout.
func (v *Vault) callKeyring(timeout time.Duration, call func() (string, error)) (string, error) {
	if v.keyring == nil {
		return "", errors.New("no keyring is available in this login session")
	}
	type callResult struct {
		secret string
		err    error
	}
	results := make(chan callResult, 1)
	go func() {
		result := callResult{err: errors.New("keyring call panicked")}
		defer func() { _ = recover(); results <- result }()
		result.secret, result.err = call()
	}()
	select {
	case result := <-results:
		return result.secret, result.err
	case <-time.After(timeout):
		return "", errors.New("keyring call timed out")
	}
}

// storeInKeyring returns the item's account, or "" if the values must go in the file.
func (v *Vault) storeInKeyring(key Key, values map[string]string) string {
	account := filepath.Join(key.Provider, key.Profile, rand.Text()[:8])
	secret, _ := json.Marshal(values) // strings always encode
	setSecret := func() (string, error) { return "", v.keyring.Set(account, string(secret)) }
	if _, err := v.callKeyring(storeTimeout, setSecret); err != nil {
		return ""
	}
	return account
}

func (v *Vault) loadFromKeyring(account string) (values map[string]string, err error) {
	if cached, ok := v.keyringCache.Load(account); ok {
		return maps.Clone(cached.(map[string]string)), nil
	}
	secret, err := v.callKeyring(readTimeout, func() (string, error) { return v.keyring.Get(account) })
	if err == nil && json.Unmarshal([]byte(secret), &values) != nil {
		err = errors.New("keyring item is corrupt")
	}
	if err != nil {
		return nil, sdk.WithHint(fmt.Errorf("the credential is in the keyring: %w", err),
			"unlock the keyring, or sign in again")
	}
	v.keyringCache.Store(account, maps.Clone(values))
	return values, nil
}

// deleteFromKeyring ignores errors: the file is already updated, so a remaining item is unreferenced.
func (v *Vault) deleteFromKeyring(account string) {
	v.keyringCache.Delete(account)
	_, _ = v.callKeyring(storeTimeout, func() (string, error) { return "", v.keyring.Delete(account) })
}
