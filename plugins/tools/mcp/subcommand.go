package mcp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"

	"weft/kernel/sdk"
	"weft/kernel/sdk/view"
	"weft/plugins/internal/lineprompt"
)

func subcommandSpec() sdk.SubcommandSpec {
	return sdk.SubcommandSpec{
		Name:    "mcp",
		Args:    "list | add NAME URL | add NAME -- COMMAND [ARG…] | add-json NAME JSON | get|remove|login|logout NAME",
		Summary: "Add, list and remove MCP servers, and sign in to them",
		Flags: []sdk.SubcommandFlag{
			{
				Name:  "scope",
				Short: "s",
				Usage: "the `SCOPE`: local (you, in this project; the default), project (.mcp.json) or user",
			},
			{Name: "transport", Short: "t", Usage: "the `TYPE`: stdio, http or sse"},
			{Name: "env", Short: "e", Usage: "a variable, as `NAME=value`; repeatable"},
			{Name: "header", Short: "H", Usage: "a header, as '`Name: value`'; repeatable"},
			{Name: "client-id", Usage: "the OAuth client `ID`, for a server without dynamic client registration"},
			{Name: "callback-port", Usage: "the `PORT` that is registered for that id"},
		},
	}
}

func (p *Plugin) runSubcommand(ctx context.Context, call sdk.SubcommandContext) error {
	err := p.awaitLoaded(ctx)
	var message string
	if err == nil {
		message, err = p.dispatchSubcommand(ctx, call)
	}
	if err == nil {
		_, err = fmt.Fprintln(call.Out, view.StripControls(strings.TrimSpace(message)))
	}
	return err
}

func (p *Plugin) dispatchSubcommand(ctx context.Context, call sdk.SubcommandContext) (string, error) {
	verb, args, scope := "list", call.Args, strings.ToLower(call.Flags.Get("scope"))
	if len(args) > 0 {
		verb, args = args[0], args[1:]
	}
	switch {
	case verb == "list" && len(args) == 0:
		p.probeServers(ctx, p.enabledServers()...)
		if health, err := sdk.HealthService.Lookup(p.host); err == nil {
			for _, n := range health.Notifications() { // a subcommand has no session that would show them
				fmt.Fprintln(call.Err, view.StripControls(joinDetails(n.Text, n.Hint)))
			}
		}
		return p.renderOverview().PlainText(), nil
	case verb == "add" && len(args) >= 2:
		s, err := parseSpecArgs(args[1:], call.Flags)
		if err != nil {
			return "", err
		}
		return p.addServer(cmp.Or(scope, scopeLocal), args[0], s)
	case verb == "add-json" && len(args) == 2:
		s, err := decodeStandard([]byte(args[1]))
		if err != nil {
			return "", sdk.WithHint(
				fmt.Errorf("parse server entry: %w", err),
				`write one such as {"command": "npx", "args": ["…"]}`,
			)
		}
		return p.addServer(cmp.Or(scope, scopeLocal), args[0], s)
	case verb == "remove" && len(args) == 1:
		return p.removeServer(scope, args[0])
	case (verb == "get" || verb == "login" || verb == "logout") && len(args) == 1:
		s, err := p.findServer(args[0])
		if err != nil {
			return "", err
		}
		if verb != "get" {
			return s.signInOrOut(ctx, verb == "login", call.Stdio)
		}
		if !s.Disabled {
			p.probeServers(ctx, s)
		}
		lines := []string{s.renderDetails().PlainText()}
		for _, t := range s.currentStatus().tools {
			lines = append(lines, t.Spec.Name)
		}
		return strings.Join(lines, "\n"), nil
	}
	return "", errors.New("usage: weft mcp " + subcommandSpec().Args)
}

func parseSpecArgs(words []string, flags sdk.FlagValues) (s serverSpec, err error) {
	s.Type, s.OAuth.ClientID = flags.Get("transport"), flags.Get("client-id")
	if _, urlErr := parseURL(words[0]); s.Type == typeStdio || s.Type == "" && urlErr != nil {
		s.Command = words[0]
		for _, word := range words[1:] {
			s.Args = append(s.Args, scalarString(word))
		}
	} else {
		s.URL = words[0]
		if len(words) > 1 {
			return s, errors.New("a server URL takes no arguments")
		}
	}
	s.Env, err = parsePairs(flags["env"], "=", "--env takes NAME=value")
	if err != nil {
		return s, err
	}
	s.Headers, err = parsePairs(flags["header"], ":", "--header takes 'Name: value'")
	if err != nil {
		return s, err
	}
	port, err := strconv.ParseUint(cmp.Or(flags.Get("callback-port"), "0"), 10, 16)
	if err != nil {
		return s, errors.New("--callback-port takes a number up to 65535")
	}
	s.OAuth.CallbackPort = uint16(port)
	return s, nil
}

func parsePairs(values []string, separator, errorMessage string) (map[string]scalarString, error) {
	all := map[string]scalarString{}
	for _, pair := range values {
		name, value, ok := strings.Cut(pair, separator)
		if !ok || strings.TrimSpace(name) == "" {
			return nil, errors.New(errorMessage)
		}
		all[strings.TrimSpace(name)] = scalarString(strings.TrimSpace(value))
	}
	return all, nil
}

func (s *server) signInOrOut(ctx context.Context, signIn bool, stdio sdk.Stdio) (string, error) {
	accounts, err := sdk.AuthService.Lookup(s.plugin.host)
	switch {
	case err != nil:
		return "", err
	case s.Disabled:
		return "", fmt.Errorf("%s is disabled", s.name)
	case s.URL == "":
		return "", sdk.WithHint(fmt.Errorf("%s is a stdio server, and has no sign-in", s.name), `set its API keys in "env"`)
	case signIn:
		return "Signed in to " + s.name + ".", accounts.Login(
			ctx,
			s.authProviderID(),
			"",
			"",
			consolePrompter{stdio.In, stdio.Err},
		)
	case !s.plugin.credentials.Has(s.authProviderID()):
		return "You are not signed in to " + s.name + ".", nil
	}
	return "Signed out of " + s.name + ".", accounts.Logout(ctx, s.authProviderID(), "")
}

// A consolePrompter implements [sdk.Prompter] on standard I/O. It only asks for the redirect URL, so it does not
// disable echo.
type consolePrompter struct {
	in  io.Reader
	out io.Writer
}

func (c consolePrompter) Show(text string) { fmt.Fprintln(c.out, view.StripControls(text)) }

func (c consolePrompter) Ask(ctx context.Context, _ string) (string, error) {
	return lineprompt.ReadLine(ctx, c.in)
}
