package skills

import (
	"context"
	"fmt"
	"strings"
	"sync"

	"weft/kernel/sdk"
)

// maxEmbeds limits the embedded commands and files of one invocation.
const maxEmbeds = 50

// An invocation is one run of a skill or a command.
type invocation struct {
	*Plugin
	file    skillFile
	session sdk.Session
	callID  string // set if the model called the Skill tool
	args    *arguments
	// trustError returns an error if the file is not trusted to grant tools or run commands.
	trustError func() error
}

func (p *Plugin) newInvocation(s sdk.Session, f skillFile, args string) *invocation {
	variables := map[string]string{}
	for _, agent := range []string{"CLAUDE", "WEFT"} {
		variables[agent+"_SKILL_DIR"] = f.skillDir()
		variables[agent+"_PROJECT_DIR"] = p.workspace.Root
		variables[agent+"_SESSION_ID"] = s.ID()
	}
	return &invocation{
		Plugin: p, file: f, session: s, args: newArguments(f, args, variables),
		trustError: sync.OnceValue(func() error { return p.checkTrust(f.root) }),
	}
}

// An embedRef is a command or an "@file" in a body.
type embedRef struct {
	start, end    int
	command, path string
}

func (f skillFile) findEmbeds() (found []embedRef) {
	if f.root.dialect.embeds == nil || !strings.ContainsAny(f.body, "!@") {
		return nil
	}
	for _, m := range f.root.dialect.embeds().FindAllStringSubmatchIndex(f.body, -1) {
		switch {
		case m[6] >= 0:
			found = append(found, embedRef{start: m[6], end: m[7], path: f.body[m[6]+len("@") : m[7]]})
		case m[4] >= 0:
			found = append(
				found, embedRef{start: m[4], end: m[5], command: strings.TrimSpace(f.body[m[4]+len("!`") : m[5]-len("`")])},
			)
		default:
			found = append(found, embedRef{start: m[0], end: m[1], command: strings.TrimSpace(f.body[m[2]:m[3]])})
		}
	}
	return found
}

// expandBody returns the text for the model. Embeds are parsed only from the body, so
// that neither an argument nor a command's output can inject one.
func (u *invocation) expandBody(ctx context.Context) (string, error) {
	var text, attachments strings.Builder
	if u.file.root.kind == kindSkill {
		fmt.Fprintf(&text, "Follow the skill %s. Its own files are in %s.\n\n", u.file.name, u.file.skillDir())
	}
	body, offset, count, seen := u.file.body, 0, 0, map[string]bool{}
	for _, e := range u.file.findEmbeds() {
		if e.command != "" {
			text.WriteString(u.args.expandText(body[offset:e.start]) + u.expandEmbeddedCommand(ctx, e.command))
			offset, count = e.end, count+1
		} else if path := u.resolveMention(u.args.expandText(e.path)); path != "" && !seen[path] {
			attachments.WriteString(u.formatAttachment(ctx, path))
			seen[path], count = true, count+1
		}
		if ctx.Err() != nil {
			return "", ctx.Err()
		}
		if count > maxEmbeds {
			err := fmt.Errorf("%s embeds more than %d commands and files", u.displayPath(u.file.path), maxEmbeds)
			return "", sdk.WithHint(err, "move them into a script")
		}
	}
	text.WriteString(u.args.expandText(body[offset:]))
	return text.String() + u.args.formatTrailer() + attachments.String(), nil
}

func (u *invocation) notifyWarning(summary string, err error) {
	u.session.Notify(
		sdk.NewErrorNotification(sdk.LevelWarning, fmt.Errorf("%s: %s: %w", u.displayPath(u.file.path), summary, err)),
	)
}
