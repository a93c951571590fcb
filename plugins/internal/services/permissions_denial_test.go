package services

import (
	"errors"
	"testing"

	"weft/kernel/sdk"
)

func TestWrapDenialSeparatesUserAndModelHints(t *testing.T) {
	err := WrapDenial(sdk.WithHint(errors.New("declined"), "use the sample file"), "add a rule")
	if hint := sdk.ToError(err).Hint; hint != "add a rule" {
		t.Errorf("user hint = %q", hint)
	}
	if text := FormatErrorForModel(err); text != "declined. use the sample file" {
		t.Errorf("model text = %q", text)
	}
}
