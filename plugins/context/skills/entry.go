package skills

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"syscall"
	"unicode"

	"weft/kernel/sdk"
	"weft/kernel/sdk/textfile"
	"weft/plugins/internal/frontmatter"
	"weft/plugins/internal/textutil"
)

const (
	maxFileBytes        = 1 << 20
	maxNameRunes        = 128
	maxDescriptionRunes = 1536
)

// An entry is the metadata of a file, which is cached until the file is invoked.
type entry struct {
	skillLocation
	name, description, argumentHint string
	modelInvocable, userInvocable   bool
}

// A skillFile is an entry with the file's body and tool rules.
type skillFile struct {
	entry
	body        string
	argNames    []string
	allow, deny []string
}

// newEntryFromPath returns the metadata that location implies, without reading the file.
func newEntryFromPath(location skillLocation) entry {
	name := filepath.Base(location.path)
	switch rel, _ := filepath.Rel(location.root.path, location.path); {
	case location.root.kind == kindCommand:
		name = strings.TrimSuffix(rel, filepath.Ext(rel))
	case strings.EqualFold(name, skillFileName):
		name = filepath.Base(filepath.Dir(location.path))
	}
	return entry{skillLocation: location, name: sanitizeName(name), userInvocable: true}
}

// mayOverrideName reports whether the field "name" may differ from the directory name. It
// reads only the start of the file, and in most files the names are equal.
func mayOverrideName(location skillLocation) bool {
	if !location.root.dialect.usesNameField {
		return false
	}
	fd, err := syscall.Open(location.target, syscall.O_RDONLY|syscall.O_NONBLOCK|syscall.O_CLOEXEC, 0)
	if err != nil {
		return true
	}
	defer syscall.Close(fd)
	var start [256]byte
	n, err := syscall.Read(fd, start[:])
	return err != nil || !bytes.Contains(start[:n], []byte("\nname: "+filepath.Base(filepath.Dir(location.path))+"\n"))
}

// sanitizeName converts name to a valid slash command name.
func sanitizeName(name string) string {
	words := strings.FieldsFunc(name, func(r rune) bool { return unicode.IsSpace(r) || !unicode.IsPrint(r) || r == '*' })
	return strings.ReplaceAll(strings.Trim(strings.Join(words, "-"), "/"), "/", ":")
}

func readFile(location skillLocation) (skillFile, error) {
	text, err := textfile.Read(location.target, maxFileBytes)
	if err != nil {
		return skillFile{}, err
	}
	return parseFile(location, text)
}

func parseFile(location skillLocation, text string) (skillFile, error) {
	doc, err := frontmatter.Parse(text)
	if err != nil {
		return skillFile{}, err
	}
	f := skillFile{entry: newEntryFromPath(location), body: doc.Body, argNames: doc.List("arguments")}
	if location.root.dialect.usesNameField {
		f.name = cloneOneLine(cmp.Or(sanitizeName(doc.Text("name")), f.name), maxNameRunes)
	}
	description := doc.Text("description")
	if description == "" {
		description = firstParagraph(doc.Body)
	}
	if description == "" && doc.Body == "" {
		return skillFile{}, sdk.WithHint(errors.New("file is empty"), "add instructions for the model")
	}
	f.body = cmp.Or(f.body, description)
	f.description = cloneOneLine(description+" "+doc.Text("when-to-use"), maxDescriptionRunes)
	f.argumentHint = cloneOneLine(doc.Text("argument-hint"), maxNameRunes)
	if err := validateRestrictions(doc); err != nil {
		return skillFile{}, err
	}
	if location.root.dialect.hasToolRules {
		f.deny, err = doc.DenyList("disallowed-tools")
		if err != nil {
			return skillFile{}, err
		}
		if mayNeedTrust(text) { // never grant rules from a file that TrustItems skipped
			f.allow = doc.List("allowed-tools")
		}
	}
	hidden, hiddenErr := doc.Bool("disable-model-invocation", false)
	f.modelInvocable = location.root.kind == kindSkill && !hidden
	invokable, invokableErr := doc.Bool("user-invokable", true) // a common alternative spelling
	f.userInvocable, err = doc.Bool("user-invocable", invokable)
	return f, cmp.Or(hiddenErr, invokableErr, err)
}

// validateRestrictions returns an error if doc appears to set a restriction that parseFile would ignore.
func validateRestrictions(doc frontmatter.Document) error {
	for _, key := range doc.Keys() {
		if key != "disallowedtools" && denyListKey().MatchString(key) {
			return sdk.WithHint(fmt.Errorf("front matter has the unsupported key %q", key), "write disallowed-tools")
		}
	}
	return doc.ValidateKeys("disallowed-tools", "disable-model-invocation", "user-invocable", "user-invokable")
}

var denyListKey = compileLazily(`^(?:dis|den|block|forbid|exclu|ban|notallow).*tool|^tools?(?:dis|den|block|forbid|exclu|ban)`)

// firstParagraph returns the first paragraph of body, or its heading if it has no paragraph.
func firstParagraph(body string) string {
	var text strings.Builder
	for line := range strings.Lines(body) {
		if trimmed := strings.TrimSpace(line); trimmed != "" && trimmed[0] != '#' {
			text.WriteString(line)
		} else if text.Len() > 0 {
			break
		}
	}
	heading, _, _ := strings.Cut(body, "\n")
	return cmp.Or(text.String(), strings.TrimLeft(heading, "# "))
}

// cloneOneLine returns text as one line of at most limit runes. The result is a
// copy, so it does not retain the file's content in memory.
func cloneOneLine(text string, limit int) string {
	return strings.Clone(textutil.OneLine(text, limit))
}

func (e entry) skillDir() string { return filepath.Dir(e.path) }
