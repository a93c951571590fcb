package vault

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"weft/kernel/sdk"
)

type fakeKeyring struct {
	items   map[string]string
	unblock chan struct{}
}

func (k *fakeKeyring) Set(account, secret string) error {
	if k.unblock != nil {
		<-k.unblock
		return errors.New("locked")
	}
	k.items[account] = secret
	return nil
}

func (k *fakeKeyring) Get(account string) (string, error) { return k.items[account], nil }

func (k *fakeKeyring) Delete(account string) error { delete(k.items, account); return nil }

var testKey = Key{"acme.plugin", "acme", "default"}

func newCredential(value string) sdk.Credential {
	return sdk.Credential{Method: "api-key", Values: map[string]string{"api_key": value}}
}

func putCredential(t *testing.T, v *Vault, key Key, c sdk.Credential) {
	t.Helper()
	if err := v.Put(t.Context(), key, c); err != nil {
		t.Error(err)
	}
}

func readVaultFile(v *Vault) string {
	data, _ := os.ReadFile(v.path)
	return string(data)
}

func TestSecretIsStoredInKeyring(t *testing.T) {
	keyring, dir := &fakeKeyring{items: map[string]string{}}, t.TempDir()
	v := New(dir, keyring)
	putCredential(t, v, testKey, newCredential("old"))
	putCredential(t, v, testKey, newCredential("sk-new"))
	c, err := New(dir, keyring).Get(t.Context(), testKey, nil)
	if err != nil || c.Values["api_key"] != "sk-new" || strings.Contains(readVaultFile(v), "sk-") || len(keyring.items) != 1 {
		t.Errorf("got %v, %v, with %v and the file %s", c, err, keyring.items, readVaultFile(v))
	}
	if err := v.Delete(t.Context(), testKey); err != nil || len(keyring.items) > 0 || v.Has(testKey) {
		t.Errorf("after deleting: %v, %v", err, keyring.items)
	}
}

func TestKeyringTimeoutFallsBackToFile(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		keyring := &fakeKeyring{unblock: make(chan struct{})}
		defer close(keyring.unblock)
		v := New(t.TempDir(), keyring)
		putCredential(t, v, testKey, newCredential("sk-1"))
		if info, err := os.Stat(v.path); err != nil || info.Mode().Perm() != 0o600 ||
			!strings.Contains(readVaultFile(v), "sk-1") {
			t.Errorf("the file is %v, %v", info, err)
		}
	})
}

func TestConcurrentCallersRefreshOnce(t *testing.T) {
	dir := t.TempDir()
	expired := newCredential("stale")
	expired.Expires = time.Now()
	putCredential(t, New(dir, nil), testKey, expired)
	var refreshes atomic.Int32
	var group sync.WaitGroup
	for i := range 10 {
		group.Go(func() {
			v := New(dir, nil) // a separate Vault simulates another process
			putCredential(t, v, Key{"other", "other", fmt.Sprint(i)}, newCredential("x"))
			c, err := v.Get(t.Context(), testKey, func(context.Context, sdk.Credential) (sdk.Credential, error) {
				refreshes.Add(1)
				fresh := newCredential("fresh")
				fresh.Expires = time.Now().Add(time.Hour)
				return fresh, nil
			})
			if err != nil || c.Values["api_key"] != "fresh" {
				t.Errorf("got %v, %v", c, err)
			}
		})
	}
	group.Wait()
	if stored := New(dir, nil).Stored("other", "other"); refreshes.Load() != 1 || len(stored) != 10 {
		t.Errorf("%d refreshes, and %d of 10 profiles", refreshes.Load(), len(stored))
	}
}

func TestCorruptFileIsNeitherQuotedNorReplaced(t *testing.T) {
	v := New(t.TempDir(), nil)
	if err := os.WriteFile(v.path, []byte("sk-1"), 0o600); err != nil {
		t.Fatal(err)
	}
	if err := v.Put(t.Context(), testKey, newCredential("x")); err == nil || strings.Contains(err.Error(), "sk-") ||
		readVaultFile(v) != "sk-1" {
		t.Errorf("got %v", err)
	}
}

func TestFullDiskPreventsRefresh(t *testing.T) {
	// RLIMIT_FSIZE is process-wide and would fail writes to go test's own log, so use a child process.
	if os.Getenv("VAULT_TEST_CHILD") == "" {
		cmd := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
		cmd.Env = append(os.Environ(), "VAULT_TEST_CHILD=1")
		if output, err := cmd.CombinedOutput(); err != nil {
			t.Fatalf("child process: %v\n%s", err, output)
		}
		return
	}
	v := New(t.TempDir(), nil)
	var originalLimit syscall.Rlimit
	if err := syscall.Getrlimit(syscall.RLIMIT_FSIZE, &originalLimit); err != nil {
		t.Fatal(err)
	}
	for remaining, usable := range map[time.Duration]bool{time.Minute: true, -time.Minute: false} {
		old := newCredential("old")
		old.Expires = time.Now().Add(remaining)
		putCredential(t, v, testKey, old)
		refreshed := false
		limitErr := syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Max: originalLimit.Max})
		c, err := v.Get(t.Context(), testKey, func(context.Context, sdk.Credential) (sdk.Credential, error) {
			refreshed = true
			return newCredential("new"), nil
		})
		if err := errors.Join(limitErr, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &originalLimit)); err != nil {
			t.Fatal(err)
		}
		if refreshed || usable != (err == nil) || usable && c.Values["api_key"] != "old" {
			t.Errorf("expiry in %v: refreshed = %v, Get returned %v, %v", remaining, refreshed, c, err)
		}
	}
}
