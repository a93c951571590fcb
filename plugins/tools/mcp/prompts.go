package mcp

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"weft/kernel/sdk"
	"weft/kernel/sdk/view"
)

// promptCommands returns the server's prompts as commands. They remain after a disconnect, because running one
// reconnects.
func (s *server) promptCommands() []sdk.Command {
	if conn := s.currentConnection(); conn != nil {
		return conn.prompts.cachedItems()
	}
	return nil
}

func (conn *connection) fetchPrompts(ctx context.Context) (commands []sdk.Command, _ error) {
	s := conn.server
	prompts, err := collectPages(conn.session.Prompts(ctx, nil))
	var originalNames []string
	for _, p := range prompts {
		originalNames = append(originalNames, p.Name)
	}
	names := assignToolNames(s.alias, originalNames)
	for _, p := range prompts {
		p.Arguments = slices.DeleteFunc(p.Arguments, func(a *mcp.PromptArgument) bool { return a == nil })
		summary, _, _ := strings.Cut(cmp.Or(p.Description, p.Title, "A prompt of "+s.name), "\n")
		spec := sdk.CommandSpec{Name: names[p.Name], Summary: truncateBytes(summary, 200), Args: formatUsage(p.Arguments)}
		commands = append(
			commands,
			sdk.Command{Spec: spec, Run: func(ctx context.Context, call sdk.CommandContext) (sdk.CommandOutcome, error) {
				arguments, err := bindArguments(p.Arguments, call.Args)
				if err != nil {
					return sdk.CommandOutcome{}, sdk.WithHint(err, "write /"+spec.Name+" "+spec.Args)
				}
				return s.getPrompt(ctx, call.Session, &mcp.GetPromptParams{Name: p.Name, Arguments: arguments})
			}},
		)
	}
	return commands, err
}

func formatUsage(arguments []*mcp.PromptArgument) string {
	var words []string
	for _, a := range arguments {
		if a.Required {
			words = append(words, strings.ToUpper(a.Name))
		} else {
			words = append(words, "["+a.Name+"]")
		}
	}
	return strings.Join(words, " ")
}

// bindArguments assigns one word or quoted string of rest to each argument, and the remainder to the last
// argument.
func bindArguments(arguments []*mcp.PromptArgument, rest string) (map[string]string, error) {
	values := map[string]string{}
	for i, a := range arguments {
		value, after := cutFirstWord(rest)
		if i == len(arguments)-1 && after != "" {
			value = strings.TrimSpace(rest)
		}
		rest = after
		if value != "" {
			values[a.Name] = value
		} else if a.Required {
			return nil, fmt.Errorf("the prompt needs %s", joinDetails(a.Name, a.Description))
		}
	}
	return values, nil
}

func cutFirstWord(text string) (word, rest string) {
	text = strings.TrimSpace(text)
	if text != "" && (text[0] == '"' || text[0] == '\'') {
		if word, rest, ok := strings.Cut(text[1:], text[:1]); ok {
			return word, rest
		}
	}
	if i := strings.IndexFunc(text, unicode.IsSpace); i >= 0 {
		return text[:i], text[i:]
	}
	return text, ""
}

func (s *server) getPrompt(ctx context.Context, session sdk.Session, params *mcp.GetPromptParams) (sdk.CommandOutcome, error) {
	call := sdk.Call{Session: session, Progress: func(string, view.View) {}}
	response, err := callServer(ctx, s, call, func(r *request, session *mcp.ClientSession) (*mcp.GetPromptResult, error) {
		return session.GetPrompt(r.ctx, params)
	})
	if err != nil {
		return sdk.CommandOutcome{}, err
	}
	out := s.newResultBuilder(session)
	out.imageLimit = 0 // a command's prompt is text, so the model reads an image from its file
	for _, m := range response.Messages {
		if m == nil {
			continue
		}
		if m.Role == "assistant" {
			out.addFormatted("[Assistant]")
		}
		out.addContent(m.Content)
	}
	if text := out.buildText(); strings.TrimSpace(text) != "" {
		return sdk.CommandOutcome{Prompt: text}, nil
	}
	return sdk.CommandOutcome{}, fmt.Errorf("the MCP server %s returned an empty prompt", s.name)
}
