package auth

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"io"
	"os"
	"strings"
	"testing"

	"github.com/charmbracelet/x/term"
	"github.com/creack/pty"
	"golang.org/x/sys/unix"

	"weft/kernel/sdk"
	"weft/kernel/sdk/sdktest"
)

const secret = "sk-secret-0123456789abcdef"

type fakeAccounts struct {
	stored     []sdk.StoredCredential
	enteredKey string
}

func (a *fakeAccounts) List() []sdk.Account {
	return []sdk.Account{
		{
			Provider: "acme", Title: "Acme", Profile: "default", Stored: a.stored,
			Methods: []sdk.MethodRef{{ID: "browser"}, {ID: apiKeyMethod}},
		},
	}
}

func (a *fakeAccounts) Login(ctx context.Context, _, method, profile string, ui sdk.Prompter) (err error) {
	ui.Show("Keys are at example.test")
	a.enteredKey, err = ui.Ask(ctx, "Key")
	if err == nil {
		if profile == "" {
			profile = "default"
		}
		a.stored = append(a.stored, sdk.StoredCredential{Profile: profile, Method: method})
	}
	return err
}

func (a *fakeAccounts) Verify(context.Context, string, string) (bool, error) { return true, nil }

func (a *fakeAccounts) Logout(context.Context, string, string) error {
	if a.stored == nil {
		return sdk.ErrNotFound
	}
	a.stored = nil
	return nil
}

func loadPlugin(t *testing.T) (*sdktest.LoadedPlugin, *fakeAccounts) {
	a := &fakeAccounts{}
	return sdktest.Load(t, New(), sdktest.WithService(string(sdk.AuthService), a)), a
}

func TestSubcommandPrintsResultsWithoutSecrets(t *testing.T) {
	p, a := loadPlugin(t)
	for _, step := range [][2]string{
		{"providers", "browser, api-key"},
		{"status", "Not signed in"},
		{"login acme", "owner-only file"},
		{"status ACME", "api-key"},
		{"verify acme", "accepts"},
		{"logout acme", "Signed out"},
		{"logout acme", "Nothing is stored"},
		{"login acne", `provider "acne" not found`},
		{"login " + secret, "provider of that name not found"},
		{"login acme " + secret, "usage"},
	} {
		var out strings.Builder
		call := sdk.SubcommandContext{
			Args: strings.Fields(step[0]), In: strings.NewReader(secret + "\r\n"), Out: &out, Err: &out,
		}
		if err := p.Subcommands[0].Run(t.Context(), call); err != nil {
			out.WriteString(err.Error())
		}
		if !strings.Contains(out.String(), step[1]) || strings.Contains(out.String(), secret) {
			t.Errorf("%s printed %q, expected %q and no secret", step[0], out.String(), step[1])
		}
	}
	if a.enteredKey != secret {
		t.Errorf("the key was read as %q", a.enteredKey)
	}
}

func TestConsoleDisablesEchoAndRestoresTerminal(t *testing.T) {
	for _, interrupt := range []bool{false, true} {
		ptyMaster, tty, err := pty.Open()
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { _ = errors.Join(ptyMaster.Close(), tty.Close()) })
		ctx, cancel := context.WithCancel(t.Context())
		hidden := make(chan bool, 1)
		go func() {
			_, _ = bufio.NewReader(ptyMaster).ReadString(':')
			hidden <- !isEchoEnabled(tty)
			if interrupt {
				cancel()
			} else {
				_, _ = io.WriteString(ptyMaster, "no\x15keé\x7fy\r")
			}
		}()
		line, err := consolePrompter{in: tty, out: tty}.Ask(ctx, "Key")
		cancel()
		if interrupt && !errors.Is(err, context.Canceled) || !interrupt && line != "key" {
			t.Errorf("interrupt %v: got %q, %v", interrupt, line, err)
		}
		if !<-hidden || !isEchoEnabled(tty) {
			t.Errorf("interrupt %v: echo was on at the prompt, or is off after it", interrupt)
		}
	}
}

func isEchoEnabled(tty *os.File) bool {
	state, err := term.GetState(tty.Fd())
	return err == nil && state.Lflag&unix.ECHO != 0
}

func TestLoginAsksForTheMethodAndASecret(t *testing.T) {
	p, a := loadPlugin(t)
	p.Session.Answer = func(form sdk.Form) sdk.Answer {
		if form.Field == nil {
			return sdk.Answer{Choice: form.Choices[1].ID}
		}
		if !form.Field.Secret || form.Body.Text.Text != "Keys are at example.test" {
			t.Errorf("asked with %+v", form)
		}
		return sdk.Answer{Text: secret}
	}
	outcome, err := p.Run("/login acme", sdk.Capabilities{})
	if err != nil || a.enteredKey != secret || a.stored[0].Method != apiKeyMethod ||
		!strings.HasPrefix(outcome.Message, "Signed in") {
		t.Fatalf("got %+v, %v, with %+v", outcome, err, a)
	}
	if frames, _ := json.Marshal(p.Session.Frames()); strings.Contains(string(frames), secret) {
		t.Error("the secret is in a frame")
	}
	if _, err := p.Run("/logout acme", sdk.Capabilities{}); err != nil || a.stored != nil {
		t.Errorf("logout left %v, %v", a.stored, err)
	}
}

func TestPickerRunsLogin(t *testing.T) {
	p, _ := loadPlugin(t)
	outcome, err := p.Run("/login", sdk.Capabilities{CanOpenScreens: true})
	if err != nil || outcome.Effects[0].OpenScreen.ID != screenID {
		t.Fatalf("got %+v, %v", outcome, err)
	}
	handle, _ := p.Screens[0].Open(t.Context(), sdk.ScreenContext{})
	scene, _ := handle(sdk.ScreenEvent{Size: &sdk.Size{}})
	scene, _ = handle(sdk.ScreenEvent{Submit: &sdk.FieldValue{Value: scene.View.Picker.Options[1].ID}})
	if actual := scene.Effects[1].Run.String(); actual != "/login acme api-key" {
		t.Errorf("the picker ran %q", actual)
	}
}
