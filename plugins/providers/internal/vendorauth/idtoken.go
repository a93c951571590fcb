package vendorauth

import (
	"encoding/base64"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"weft/kernel/sdk"
)

const clockSkew = 5 * time.Minute

// validateIDToken validates the claims of a token received directly from the token endpoint, where TLS
// replaces signature verification (OpenID Connect Core, 3.1.3.7).
func validateIDToken(token, issuer, clientID, nonce string) error {
	parts := strings.Split(token, ".")
	if len(parts) != 3 {
		return errors.New("the token response has no ID token")
	}
	payload, err := base64.RawURLEncoding.DecodeString(parts[1])
	if err != nil || !gjson.ValidBytes(payload) {
		return errors.New("the ID token is malformed")
	}
	claims := gjson.ParseBytes(payload)
	audience, authorizedParty := claims.Get("aud").Array(), claims.Get("azp")
	isInAudience := slices.ContainsFunc(audience, func(a gjson.Result) bool { return a.Str == clientID })
	switch {
	case claims.Get("iss").Str != issuer:
		return errors.New("the ID token is from another issuer")
	case !isInAudience || (authorizedParty.Exists() || len(audience) > 1) && authorizedParty.Str != clientID:
		return errors.New("the ID token is for another client")
	case claims.Get("nonce").Str != nonce:
		return errors.New("the ID token is for another sign-in")
	case claims.Get("sub").Str == "":
		return errors.New("the ID token has no sub claim")
	case time.Since(time.Unix(claims.Get("exp").Int(), 0)) > clockSkew:
		return sdk.WithHint(errors.New("the ID token has expired"), "check this machine's clock")
	}
	return nil
}
