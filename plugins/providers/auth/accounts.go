package auth

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"weft/kernel/sdk"
)

const apiKeyMethod = "api-key"

func (p *Plugin) findAccount(provider string) (sdk.Account, error) {
	var known []string
	for _, a := range p.accounts.List() {
		if strings.EqualFold(a.Provider, provider) {
			return a, nil
		}
		known = append(known, a.Provider)
	}
	return sdk.Account{}, sdk.WithHint(errors.New("provider "+quoteUnlessSecret(provider)+" not found"),
		"the providers are "+strings.Join(known, ", "))
}

// describeDuplicates returns a warning if other plugins declare a's provider ID or have a credential under
// it, and "" otherwise.
func (p *Plugin) describeDuplicates(a sdk.Account) string {
	var names []string
	for _, other := range p.accounts.List() {
		if _, id, isQualified := strings.Cut(other.Provider, "/"); isQualified && strings.EqualFold(id, a.Provider) {
			names = append(names, other.Provider)
		}
	}
	if len(names) == 0 {
		return ""
	}
	return fmt.Sprintf(" Another plugin also uses the provider ID %s and has its own credential; name it as %s.",
		a.Provider, strings.Join(names, " or "))
}

// quoteUnlessSecret quotes word for an error message, unless word is long enough to be an API key passed by
// mistake.
func quoteUnlessSecret(word string) string {
	if len(word) > 19 {
		return "of that name"
	}
	return strconv.Quote(word)
}

func methodIDs(a sdk.Account) (ids []string) {
	for _, m := range a.Methods {
		ids = append(ids, m.ID)
	}
	return ids
}

func findStoredCredential(a sdk.Account, profile string) (sdk.StoredCredential, bool) {
	profile = cmp.Or(profile, a.Profile)
	if i := slices.IndexFunc(a.Stored, func(s sdk.StoredCredential) bool { return s.Profile == profile }); i >= 0 {
		return a.Stored[i], true
	}
	return sdk.StoredCredential{}, false
}

func describeStorage(s sdk.StoredCredential) string {
	if s.InKeyring {
		return "the system keyring"
	}
	return "an owner-only file"
}

// describeStatus returns the sign-in status of the active profile, or "" if it has no credential.
func describeStatus(a sdk.Account) string {
	if _, ok := findStoredCredential(a, ""); ok {
		return "signed in"
	}
	if a.EnvVar != "" {
		return a.EnvVar + " is set"
	}
	return ""
}

// signIn runs a sign-in and returns the message for the user. An empty method selects the provider's first
// method.
func (p *Plugin) signIn(ctx context.Context, a sdk.Account, method, profile string, ui sdk.Prompter) (string, error) {
	known := methodIDs(a)
	if method != "" && !slices.Contains(known, strings.ToLower(method)) && !slices.Contains(known, method) {
		return "", sdk.WithHint(fmt.Errorf("%s has no method %s", a.Provider, quoteUnlessSecret(method)),
			"its methods are "+strings.Join(known, ", "))
	}
	if err := p.accounts.Login(ctx, a.Provider, method, profile, ui); err != nil {
		return "", err
	}
	message := "Signed in to " + a.Title + "."
	if updated, err := p.findAccount(a.Provider); err == nil {
		if s, ok := findStoredCredential(updated, profile); ok {
			message += " The credential is in " + describeStorage(s) + "."
		}
	}
	switch {
	case profile != "" && profile != a.Profile:
		message += fmt.Sprintf(" Set auth.profile to %q to use it.", profile)
	case a.EnvVar != "":
		message += " It is used instead of " + a.EnvVar + "."
	}
	return message + p.describeDuplicates(a), nil
}

func (p *Plugin) signOut(ctx context.Context, a sdk.Account, profile string) (string, error) {
	message := "Signed out of " + a.Title + "."
	err := p.accounts.Logout(ctx, a.Provider, profile)
	switch {
	case errors.Is(err, sdk.ErrNotFound):
		message = fmt.Sprintf("Nothing is stored for %s in the profile %q.", a.Title, cmp.Or(profile, a.Profile))
	case err != nil:
		return "", err
	}
	if a.EnvVar != "" {
		message += " " + a.EnvVar + " is still set and will be used."
	}
	return message + p.describeDuplicates(a), nil
}
