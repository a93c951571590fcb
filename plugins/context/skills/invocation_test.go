package skills

import (
	"cmp"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"weft/kernel/sdk"
	"weft/kernel/sdk/sdktest"
	"weft/plugins/internal/services"
)

func TestPlaceholdersFollowDialect(t *testing.T) {
	fixture := newFixture(t)
	const claude, opencode, pi = ".claude/commands", ".opencode/commands", ".pi/prompts"
	for _, c := range []struct{ dir, body, args, expected string }{
		{claude, "$0|$1|$ARGUMENTS[1]|$2|$ARGUMENTS", `a "b c"`, `a|b c|b c|$2|a "b c"`},
		{claude, "---\narguments: [issue, to-branch]\n---\n$issue-x|$to-branch|$issues|$HOME", "7", "7-x||$issues|$HOME"},
		{claude, `\$1 \$ARGUMENTS ${CLAUDE_SESSION_ID} ${OTHER}`, "a b", "$1 $ARGUMENTS test ${OTHER}\n\nARGUMENTS: a b"},
		{claude, "$0|$1|$2", `it's Bob's --to="x y"`, "it's|Bob's|--to=x y"},
		{claude, "$0 $1", "$1 !`date`", "$1 !`date`"},
		{claude, "Wow!`code`", "", "Wow!`code`"},
		{claude, "$1,500, $0.45, $2k, $1 million, $3 or $10", "a b c d", "$1,500, $0.45, $2k, $1 million, $3 or $10\n\nARGUMENTS: a b c d" +
			`

[$3 was left as an amount of money. If it is a placeholder, its argument is "d": "$0.45, $2k, $1 million, $3 or $10"]`},
		{claude, "$0,$1. $3 $1.50 $05 $7 \\$1,5", "a b c d e f g h", "a,b. d $1.50 $05 $7 $1,5" +
			`

[$7 was left as an amount of money. If it is a placeholder, its argument is "h": "$0,$1. $3 $1.50 $05 $7 \\$1,5"]`},
		{claude, "---\nargument-hint: A B C\n---\n$2", "a b c", "c"},
		{opencode, "$1 costs $20 or $1.99", "a b", "a b costs $20 or $1.99"},
		{pi, "$1 costs $5 or $1,000", "a", "a costs $5 or $1,000"},
		{opencode, "$1|$2", "a b c", "a|b c"},
		{opencode, "$1|$2|$99999999999999999999", "a", "a||$99999999999999999999"},
		{opencode, "Plain", "a b", "Plain\n\na b"},
		{pi, "$1|$@|${@:2}|${@:1:2}|${4:-x}|${1:-x}|$4", "a 'b' c", "a|a b c|b c|a b|x|a|"},
		{pi, "Plain !`date`", "a", "Plain !`date`"},
	} {
		name := c.dir[1:3]
		fixture.WriteFile(c.dir+"/"+name+".md", c.body)
		if actual := fixture.expandPrompt(name + " " + c.args); actual != c.expected {
			t.Errorf("%s: %q with %q gives %q", c.dir, c.body, c.args, actual)
		}
	}
}

func TestBarePositionIsClassifiedByContext(t *testing.T) {
	const unchanged = "" // expectedText equals body
	for _, c := range []struct{ body, expectedText, expectedNote string }{
		{
			"Check $ARGUMENTS. The fee is $1 per page, $2 per photo; $0 for staff",
			"Check a b c. The fee is $1 per page, $2 per photo; $0 for staff", `$0 was left as an amount`,
		},
		{"All: $ARGUMENTS. Target is $2", "All: a b c. Target is c", `$2 was replaced with the argument "c"`},
		{"Move $0 from $1 to $2.", "Move a from b to c.", ""},
		{"Copy $1. It costs $1 each.", "Copy b. It costs $1 each.", ""},
		{"Fees are waived. Review $0.", "Fees are waived. Review a.", ""},
		{"Look up the price of $0", "Look up the price of a", `$0 was replaced with the argument "a"`},
		{"Add a late fee of $1", unchanged, `its argument is "b"`},
		{"Plans run $1-$2/month", unchanged, `its argument is "b"`},
		{"Flag anything over $2", unchanged, `its argument is "c"`},
		{"---\nargument-hint: ITEM PRICE\n---\nThe price is $1", "The price is b", "$1 was replaced"},
	} {
		parsed, err := parseFile(skillLocation{root: searchRoot{dialect: claudeDialect}}, c.body)
		if err != nil {
			t.Fatal(err)
		}
		args := newArguments(parsed, "a b c", nil)
		if actual := args.expandText(parsed.body); actual != cmp.Or(c.expectedText, c.body) {
			t.Errorf("%q expands to %q, expected %q", c.body, actual, cmp.Or(c.expectedText, c.body))
		}
		if !strings.Contains(args.formatTrailer(), c.expectedNote) || c.expectedNote == "" && len(args.notes) > 0 {
			t.Errorf("%q: notes = %q, expected %q", c.body, args.notes, c.expectedNote)
		}
	}
	if line, err := expandTestCommand("echo price $2", "a b c"); line != "echo price c" {
		t.Errorf("command = %q, error = %v", line, err)
	}
}

func TestEmbedsPromptWithoutPolicy(t *testing.T) {
	fixture := newFixture(t)
	fixture.WriteFile("notes.txt", "NOTES")
	fixture.WriteFile("~/.claude/commands/go.md", "A !`echo '!'$0; exit 3` B @alice (@notes.txt).\n```!\necho one\necho two\n```")
	assertContains(t, fixture.expandPrompt("go x"), "needs approval", "not NOTES", "not exit status")
	fixture.Session.Answer = func(sdk.Form) sdk.Answer { return sdk.Answer{Choice: "no"} }
	assertContains(t, fixture.expandPrompt("go x"), "declined", "not NOTES", "not exit status")
	fixture.Session.Answer = func(sdk.Form) sdk.Answer { return sdk.Answer{Choice: "once"} }
	assertContains(t, fixture.expandPrompt("go x"), "A !x\n[exit status 3] B @alice (@notes.txt).\none\ntwo\n\n<file", "NOTES")
}

func expandTestCommand(template, args string) (string, error) {
	return newArguments(
		skillFile{root: searchRoot{dialect: claudeDialect}}, args, nil,
	).expandCommand(template, sdk.Workspace{Dir: "/"})
}

func TestCommandReceivesArgumentsAsData(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		args := rapid.StringMatching("x[a $`'\"\\\\;|&()*~#{,}\n]{0,12}x").Draw(t, "args")
		for strings.Contains(args, "\\\n") { // shells disagree about this, so it is refused
			args = strings.ReplaceAll(args, "\\\n", "")
		}
		for template, expected := range map[string]string{
			`printf %s. $ARGUMENTS`:                             strings.Join(splitWords(args), ".") + ".",
			`printf %s "<$ARGUMENTS" '$ARGUMENTS>' =$ARGUMENTS`: "<" + args + args + ">=" + args,
			`printf %s "$(printf %s "$ARGUMENTS")"`:             args,
		} {
			line, err := expandTestCommand(template, args)
			if err != nil {
				t.Fatalf("%s: %v", template, err)
			}
			if actual, err := exec.Command("sh", "-c", line).Output(); err != nil || string(actual) != expected {
				t.Fatalf("%s gives %q, %v", line, actual, err)
			}
		}
	})
}

func TestExecutableArgumentsAreRejected(t *testing.T) {
	for template, args := range map[string]string{
		"$ARGUMENTS": "date", "env $0": "date", `sh -c "$0"`: "date", "echo $0 | sh": "date", "sh $ARGUMENTS": "-c date",
		`eval "echo $ARGUMENTS"`: "; date", `bash -c 'echo $ARGUMENTS'`: "> file",
		"x=$ARGUMENTS": "a date", "echo `echo $0`": "'a b'",
		"cat <<E\n$ARGUMENTS\nE": "$(date)", "echo $(( $ARGUMENTS ))": "a[$(date)]", "echo >&$ARGUMENTS": "$(date)",
		"echo # $ARGUMENTS": "a\ndate", `python3 -c "print('$ARGUMENTS')"`: "'+x+'", "find . $ARGUMENTS": "-exec date ;",
	} {
		if line, err := expandTestCommand(template, args); err == nil {
			t.Errorf("%q with %q gives %q", template, args, line)
		}
	}
}

// A recordingPolicy records the rules that are passed to GrantForTurn.
type recordingPolicy struct {
	services.Permissions
	rules []string
}

func (l *recordingPolicy) GrantForTurn(_ sdk.Session, granted sdk.TemporaryRules) error {
	l.rules = slices.Concat(l.rules, granted.Deny, granted.Allow)
	return nil
}

func TestEmbedUsesTemporaryRulesWithoutGrant(t *testing.T) {
	policy := &recordingPolicy{}
	fixture := newFixture(t, sdktest.WithService(string(services.PermissionsKey), policy))
	fixture.Session.Policy = func(req sdk.AuthorizeRequest) sdk.PolicyDecision {
		if slices.Equal(req.TemporaryRules.Allow, []string{"Bash(expr *)"}) {
			return sdk.PolicyDecision{Permission: sdk.PermissionAllow}
		}
		return sdk.PolicyDecision{}
	}
	fixture.WriteFile("~/.claude/commands/go.md", "---\nallowed-tools: Bash(expr *)\n---\nIt is !`expr 6 + 7`")
	assertContains(t, fixture.expandPrompt("go"), "It is 13")
	if policy.rules != nil {
		t.Errorf("rules %q were granted before the turn", policy.rules)
	}
}

func TestWorktreeUsesProjectSkills(t *testing.T) {
	var main sdk.Workspace
	fixture := newFixture(t, func(r *sdk.Registrar) {
		main = r.Workspace
		root := t.TempDir()
		r.Workspace.Root, r.Workspace.Dir, r.Workspace.Main = root, root, &main
	})
	fixture.WriteFile(main.Abs(".claude/skills/jam/SKILL.md"), "As trusted")
	fixture.WriteFile(".claude/skills/jam/SKILL.md", "As changed")
	assertContains(t, fixture.expandPrompt("jam"), "As trusted")
	assertContains(t, strings.Join(fixture.plugin.listReadableDirs(), " "), main.Abs(".claude/skills/jam"))
}

func TestRulesApplyOnlyToCommandTurn(t *testing.T) {
	policy := &recordingPolicy{}
	fixture := newFixture(t, sdktest.WithService(string(services.PermissionsKey), policy))
	fixture.WriteFile(
		"~/.claude/commands/go.md", "---\nallowed-tools: Read(${CLAUDE_PROJECT_DIR}/a)\ndisallowed-tools: Edit\n---\nGo",
	)
	turn := func(in sdk.Input) {
		fixture.Session.Append(sdk.Frame{Prompt: &sdk.Prompt{Input: in}})
		if err := fixture.Hooks[0].BeforeTurn(t.Context(), fixture.Session); err != nil {
			t.Fatal(err)
		}
		fixture.Session.Append(sdk.Frame{TurnEnd: &sdk.TurnEnd{}})
	}
	fixture.expandPrompt("go") // as if a hook had refused it
	turn(sdk.Input{Text: "Go"})
	queued := sdk.Input{Text: fixture.expandPrompt("go"), Command: "/go"}
	fixture.Session.Append(sdk.Frame{Queue: &sdk.QueueEntry{ID: "1", Input: &queued}})
	turn(sdk.Input{Text: "ahead of it"})
	if policy.rules != nil {
		t.Errorf("another turn was granted %q", policy.rules)
	}
	turn(queued)
	turn(queued)
	if expected := []string{"Edit", "Read(/" + fixture.Workspace.Root + "/a)"}; !slices.Equal(policy.rules, expected) {
		t.Errorf("granted rules = %q", policy.rules)
	}
}

func TestQueuedPromptReceivesRulesMidTurn(t *testing.T) {
	policy := &recordingPolicy{}
	fixture := newFixture(t, sdktest.WithService(string(services.PermissionsKey), policy))
	fixture.WriteFile("~/.claude/commands/go.md", "<!-- note -->\n---\ndisallowedTools: Edit\n---\nGo")
	fixture.Session.Append(sdk.Frame{Prompt: &sdk.Prompt{Text: fixture.expandPrompt("go"), Command: "/go"}})
	if _, err := fixture.Hooks[0].BeforeTool(t.Context(), fixture.Session, sdk.ToolUse{}); err != nil ||
		!slices.Equal(policy.rules, []string{"Edit"}) {
		t.Errorf("rules = %q, error = %v", policy.rules, err)
	}
}

func TestMalformedRestrictionRejectsFile(t *testing.T) {
	for text, expected := range map[string]string{
		"Title\n---\ndisable-model-invocation: true\n---": "outside the front matter",
		"---\ndisable-model-invokation: true\n---":        "unknown key",
		"---\nname: x\n  user-invocable: false\n---":      "not a top-level field",
		"---\ndisallowed-tools: Edit.\n---":               "not a tool name",
		"---\ndisallowed-tools: Ｅｄｉｔ\n---":                "not a tool name",
		"---\ndenied-tools: Edit\n---":                    "unsupported key",
		"---\ndisallowed-tools: Edit|Write\n---":          "not a tool name",
	} {
		_, err := parseFile(skillLocation{root: searchRoot{dialect: claudeDialect}}, text+"\nBody")
		if err == nil || !strings.Contains(err.Error(), expected) {
			t.Errorf("%q: error = %v, expected %q", text, err, expected)
		}
	}
}

func FuzzBody(f *testing.F) {
	f.Add("$0 !`echo \"$1\"` @a\n```!\n${@:1:2}\n```", `a "b c"`)
	f.Fuzz(func(t *testing.T, body, args string) {
		for _, fixture := range []*dialect{claudeDialect, opencodeCommand, piPrompt} {
			f, offset := skillFile{root: searchRoot{dialect: fixture}, body: body}, 0
			newArguments(f, args, nil).expandText(body)
			for _, e := range f.findEmbeds() {
				if e.start < offset {
					t.Fatalf("embeds overlap in %q", body)
				}
				offset = e.end
			}
		}
	})
}
