package gemini

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"

	"weft/kernel/sdk"
	"weft/plugins/internal/jsonutil"
	"weft/plugins/providers/internal/httpstream"
)

const (
	maxToolNameLength = 128
	// localCallIDPrefix starts the generated ID of a call that had none. Such IDs are not sent to the
	// server.
	localCallIDPrefix = "unnamed_"
	// placeholderSignature is the signature that the API accepts for a call that it did not generate.
	placeholderSignature = "skip_thought_signature_validator"
)

// A part is one element of a turn's parts array.
type part struct {
	Text      *string           `json:"text,omitempty"` // a pointer, since a signed part needs it even when empty
	Thought   bool              `json:"thought,omitempty"`
	Image     *blob             `json:"inlineData,omitempty"`
	Call      *functionCall     `json:"functionCall,omitempty"`
	Response  *functionResponse `json:"functionResponse,omitempty"`
	Signature string            `json:"thoughtSignature,omitempty"`
}

type blob struct {
	MediaType string `json:"mimeType"`
	Data      []byte `json:"data"`
}

type functionCall struct {
	ID    string          `json:"id,omitempty"`
	Tool  string          `json:"name"`
	Input json.RawMessage `json:"args"`
}

type functionResponse struct {
	ID     string         `json:"id,omitempty"`
	Tool   string         `json:"name"`
	Result functionResult `json:"response"`
	Images []part         `json:"parts,omitempty"`
}

type functionResult struct {
	Output string `json:"output,omitempty"`
	Error  string `json:"error,omitempty"`
}

// EncodeMessage implements [httpstream.Encoder]. It returns the parts, with commas between them.
func (e encoder) EncodeMessage(m sdk.Message, withReasoning bool) ([]byte, error) {
	var parts, nextTurn []part
	for _, b := range m.Blocks {
		var s nativeMetadata
		hasMetadata := withReasoning && json.Unmarshal(b.Native, &s) == nil
		parts = append(parts, s.Before...)
		switch b.Kind {
		case sdk.BlockText:
			parts = slices.Concat(parts, e.encodeImages(b), s.splitIntoParts(b.Text, false))
		case sdk.BlockThinking:
			if hasMetadata {
				parts = append(parts, s.splitIntoParts(b.Text, true)...)
			}
		case sdk.BlockCall:
			c := functionCall{
				ID: encodeCallID(b), Tool: httpstream.SanitizeIdentifier(b.Tool, maxToolNameLength),
				Input: httpstream.EncodeInputObject(b.Input),
			}
			parts = append(parts, part{Call: &c, Signature: s.Signature})
		case sdk.BlockResult:
			r := functionResponse{
				ID: encodeCallID(b), Tool: httpstream.SanitizeIdentifier(b.Tool, maxToolNameLength),
				Result: functionResult{Output: b.Text},
			}
			if b.IsError {
				r.Result = functionResult{Error: b.Text}
			}
			for _, image := range e.encodeImages(b) {
				if e.generation == levelThinking && image.Image != nil {
					r.Images = append(r.Images, image)
				} else {
					nextTurn = append(nextTurn, image)
				}
			}
			parts = append(parts, part{Response: &r})
		}
		parts = append(parts, s.After...)
	}
	if e.generation == levelThinking {
		addPlaceholderSignatures(parts)
	}
	data, err := marshalParts(parts)
	if err != nil || len(nextTurn) == 0 {
		return data, err
	}
	images, err := marshalParts(nextTurn)
	return slices.Concat(data, closeTurn, comma, openUser, images), err
}

func marshalParts(parts []part) ([]byte, error) {
	if len(parts) == 0 {
		return nil, nil
	}
	data, err := jsonutil.Marshal(parts)
	return bytes.Trim(data, "[]"), err
}

func encodeCallID(b sdk.ContentBlock) string {
	if strings.HasPrefix(b.CallID, localCallIDPrefix) {
		return ""
	}
	return b.CallID
}

// addPlaceholderSignatures sets placeholderSignature on the calls in parts. It stops at a signed call,
// because only the first of several parallel calls has a signature.
func addPlaceholderSignatures(parts []part) {
	for i, p := range parts {
		switch {
		case p.Call == nil:
		case p.Signature != "":
			return
		default:
			parts[i].Signature = placeholderSignature
		}
	}
}

func (e encoder) encodeImages(b sdk.ContentBlock) (parts []part) {
	for _, image := range b.Images {
		// The API supports every media type of sdk.Image except GIF.
		if e.capabilities.Images && image.MediaType != "image/gif" {
			parts = append(parts, part{Image: &blob{MediaType: image.MediaType, Data: image.Data}})
		} else {
			parts = append(parts, part{Text: new("[Image omitted: this model cannot see " + image.MediaType + ".]")})
		}
	}
	return parts
}
