package mcp

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"
	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/tidwall/gjson"

	"weft/kernel/sdk"
	"weft/kernel/sdk/view"
)

// The user's responses to an elicitation. The protocol defines the first three.
const (
	actionAccept  = "accept"
	actionDecline = "decline"
	actionCancel  = "cancel"
	choiceSkip    = "skip"
)

// An elicitation is one server request for user input, which may need several dialogs.
type elicitation struct {
	request *request
	title   string
	message string
}

func (conn *connection) handleElicitation(ctx context.Context, req *mcp.ElicitRequest) (*mcp.ElicitResult, error) {
	requests := conn.pendingRequests()
	// An elicitation does not identify its request, so all pending requests must belong to one session.
	if len(requests) == 0 ||
		slices.ContainsFunc(requests, func(r *request) bool { return r.call.Session.ID() != requests[0].call.Session.ID() }) {
		return &mcp.ElicitResult{Action: actionCancel}, nil
	}
	for _, r := range requests {
		if r.idleTimer.Stop() {
			defer r.idleTimer.Reset(r.timeout)
		}
	}
	r := requests[len(requests)-1]
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(r.ctx, cancel)()

	content, err := elicitation{
		r,
		"The MCP server " + conn.server.name + " asks",
		truncateBytes(req.Params.Message, maxDescriptionBytes),
	}.collectAnswers(
		ctx,
		req.Params,
	)
	switch {
	case errors.Is(err, sdk.ErrDeclined):
		return &mcp.ElicitResult{Action: actionDecline}, nil
	case err != nil:
		return &mcp.ElicitResult{Action: actionCancel}, nil // the session is non-interactive, or the user interrupted
	}
	return &mcp.ElicitResult{Action: actionAccept, Content: content}, nil
}

func (in elicitation) collectAnswers(ctx context.Context, params *mcp.ElicitParams) (map[string]any, error) {
	encoded, err := json.Marshal(params.RequestedSchema)
	if err != nil {
		return nil, err
	}
	schema := gjson.ParseBytes(encoded)
	properties, content := schema.Get("properties").Map(), map[string]any{}
	if len(properties) == 0 {
		form := sdk.Form{Choices: []sdk.Choice{{ID: actionAccept, Key: "y", Label: "accept", Kind: sdk.ChoiceAllow}}}
		if _, err := parseURL(params.URL); err == nil {
			form.Link, form.Choices[0].Label = params.URL, "I have opened it"
		}
		_, err := in.askUser(ctx, form, form.Link)
		return content, err
	}
	var required []string
	for _, name := range schema.Get("required").Array() {
		required = append(required, name.String())
	}
	optional := slices.DeleteFunc(
		slices.Sorted(maps.Keys(properties)),
		func(name string) bool { return slices.Contains(required, name) },
	)
	for _, name := range slices.Concat(required, optional) {
		value, err := in.askField(ctx, schemaField{properties[name], name, slices.Contains(required, name)})
		if err != nil {
			return nil, err
		}
		if value != nil {
			content[name] = value
		}
	}
	return content, nil
}

func (in elicitation) askUser(ctx context.Context, form sdk.Form, detail string) (sdk.Answer, error) {
	form.Title, form.CallID, form.Dismiss = in.title, in.request.call.ID, actionDecline
	form.Body = view.NewText(view.RoleText, strings.TrimSpace(in.message+"\n\n"+detail))
	form.Choices = append(form.Choices, sdk.Choice{ID: actionDecline, Key: "d", Label: "decline", Kind: sdk.ChoiceDeny})
	answer, err := in.request.call.Session.Ask(ctx, form)
	if err == nil && answer.Choice == actionDecline {
		err = sdk.ErrDeclined
	}
	return answer, err
}

// askField prompts until the answer is valid for f. It returns nil for an omitted field.
func (in elicitation) askField(ctx context.Context, f schemaField) (any, error) {
	for validationError := ""; ; {
		form := f.buildForm()
		form.Reason = validationError
		answer, err := in.askUser(ctx, form, joinDetails(f.displayLabel(), f.Get("description").String()))
		if err != nil {
			return nil, err
		}
		value, err := f.parseAnswer(answer)
		if err == nil {
			return value, nil
		}
		validationError = err.Error()
	}
}

// A schemaField is the schema of one property.
type schemaField struct {
	gjson.Result
	name     string
	required bool
}

type fieldOption struct {
	label string
	value any
}

func (f schemaField) displayLabel() string { return cmp.Or(f.Get("title").String(), f.name) }

func (f schemaField) hasType(typeName string) bool { return f.Get("type").String() == typeName }

// listOptions returns the allowed values of a boolean, enum, oneOf or anyOf schema.
func (f schemaField) listOptions() (all []fieldOption) {
	if f.hasType("boolean") {
		return []fieldOption{{"yes", true}, {"no", false}}
	}
	schema := f.Result
	if f.hasType("array") {
		schema = f.Get("items")
	}
	for i, value := range schema.Get("enum").Array() {
		all = append(all, fieldOption{cmp.Or(schema.Get("enumNames."+strconv.Itoa(i)).String(), value.String()), value.Value()})
	}
	for _, alternative := range append(schema.Get("oneOf").Array(), schema.Get("anyOf").Array()...) {
		all = append(
			all,
			fieldOption{
				cmp.Or(alternative.Get("title").String(), alternative.Get("const").String()),
				alternative.Get("const").Value(),
			},
		)
	}
	return all
}

func (f schemaField) buildForm() (form sdk.Form) {
	for i, o := range f.listOptions() {
		choice := sdk.Choice{ID: strconv.Itoa(i), Label: o.label, Listed: true}
		if i < 9 {
			choice.Key = strconv.Itoa(i + 1)
		}
		form.Choices = append(form.Choices, choice)
	}
	form.MultiSelect = f.hasType("array")
	if form.Choices == nil {
		form.Choices = []sdk.Choice{{ID: actionAccept, Key: "a", Label: "answer", Prompt: f.displayLabel()}}
	}
	if defaultValue := f.Get("default"); defaultValue.Exists() {
		form.Choices = append(
			form.Choices,
			sdk.Choice{ID: choiceSkip, Key: "s", Label: "keep " + truncateBytes(defaultValue.String(), 40)},
		)
	} else if !f.required {
		form.Choices = append(form.Choices, sdk.Choice{ID: choiceSkip, Key: "s", Label: "skip", Kind: sdk.ChoiceDeny})
	}
	return form
}

func (f schemaField) parseAnswer(answer sdk.Answer) (value any, err error) {
	selected := []any{}
	for i, o := range f.listOptions() {
		if id := strconv.Itoa(i); answer.Choice == id || slices.Contains(answer.Selected, id) {
			selected = append(selected, o.value)
		}
	}
	switch {
	case answer.Choice == choiceSkip:
		return f.Get("default").Value(), nil
	case f.hasType("array"):
		value = selected
	case len(selected) > 0:
		value = selected[0]
	case f.hasType("number") || f.hasType("integer"):
		var number float64
		if json.Unmarshal([]byte(answer.Text), &number) != nil {
			return nil, fmt.Errorf("%q is not a number", answer.Text)
		}
		value = number
		if integer, err := strconv.ParseInt(strings.TrimSpace(answer.Text), 10, 64); err == nil {
			value = integer // float64 has only 53 bits
		}
	default:
		value = answer.Text
	}
	var schema jsonschema.Schema
	_ = json.Unmarshal([]byte(f.Raw), &schema) // the MCP SDK has validated the schema
	if resolved, err := schema.Resolve(nil); err == nil {
		if err := resolved.Validate(value); err != nil {
			return nil, errors.New(strings.TrimPrefix(err.Error(), "validating root: "))
		}
	}
	return value, nil
}
