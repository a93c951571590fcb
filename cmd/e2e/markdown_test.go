package e2e

import "testing"

func TestMarkdownStyleOverridesTheme(t *testing.T) {
	t.Parallel()
	for name, testCase := range map[string]struct {
		settings, env string
		expected      []string
	}{
		"setting with a file path": {settings: "[markdown]\nstyle = '~/style.json'\n", expected: []string{">>> Findings"}},
		"variable with a built-in": {env: "GLAMOUR_STYLE=ascii", expected: []string{"## Findings"}},
		"variable with a bad file": {env: "GLAMOUR_STYLE=~/invalid.json", expected: []string{"load Markdown style", "invalid.json", "Findings"}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			env := newTestEnv(t, "weft", textReply("## Findings\n\n2. HEAD~3..HEAD~1\n5. pkg/__init__.py"))
			env.WriteFile("../style.json", `{"h2": {"prefix": ">>> "}}`)
			env.WriteFile("../invalid.json", `{"h2": `)
			env.WriteConfig(testCase.settings)
			if testCase.env != "" {
				env.Vars = append(env.Vars, testCase.env)
			}
			term := env.OpenTUI("report")
			term.WaitForText(append(testCase.expected, "2. HEAD~3..HEAD~1", "5. pkg/__init__.py")...)
		})
	}
}
