// Package journalfmt reads and writes the lines of a journal.
package journalfmt

import (
	"bytes"
	"encoding/json"
	"encoding/json/jsontext"
	jsonv2 "encoding/json/v2"
	"errors"
	"fmt"

	"weft/kernel/sdk"
)

// formatVersion is incremented when an older weft would misread a journal. A new frame kind or a new
// field does not require it.
const formatVersion = 1

// FirstLine is the header line of a journal.
type FirstLine struct {
	Version int `json:"version"`
	sdk.Header
	// Project is the key of the store's record of the project, if it has one.
	Project string `json:"project,omitempty"`
}

var errNoVersion = errors.New("the header has no format version")

// EncodeHeader returns a journal's first line.
func EncodeHeader(header sdk.Header) ([]byte, error) { return EncodeProjectHeader(header, "") }

// EncodeProjectHeader is [EncodeHeader] with a value for [FirstLine.Project].
func EncodeProjectHeader(header sdk.Header, project string) ([]byte, error) {
	var line bytes.Buffer
	if err := writeLine(&line, FirstLine{Version: formatVersion, Header: header, Project: project}); err != nil {
		return nil, fmt.Errorf("encode the session's header: %w", err)
	}
	return line.Bytes(), nil
}

// DecodeHeader sets the version even if another field is of the wrong type, as
// it may be in a newer format.
func DecodeHeader(line []byte) (FirstLine, error) {
	var first FirstLine
	err := json.Unmarshal(line, &first)
	if err == nil && first.Version < 1 {
		err = errNoVersion
	}
	return first, err
}

// CheckVersion returns an error if the journal of session id has a newer format than this build reads.
func (f FirstLine) CheckVersion(id string) error {
	if f.Version <= formatVersion {
		return nil
	}
	err := fmt.Errorf("session %s is stored in format %d, and this weft reads up to format %d", id, f.Version, formatVersion)
	return sdk.WithHint(err, "update weft")
}

// AppendFrames adds a line for each frame to data.
func AppendFrames(data []byte, frames []sdk.Frame) ([]byte, error) {
	lines := bytes.NewBuffer(data)
	for i := range frames {
		if unknown := frames[i].Unknown; unknown != nil {
			lines.Write(*unknown)
			lines.WriteByte('\n')
		} else if err := writeLine(lines, &frames[i]); err != nil {
			return nil, fmt.Errorf("encode frame %d: %w", frames[i].Seq, err)
		}
	}
	return lines.Bytes(), nil
}

// DecodeFrame decodes line, and retains no reference to it.
func DecodeFrame(line []byte) (sdk.Frame, error) {
	var frame sdk.Frame
	if err := json.Unmarshal(line, &frame); err != nil {
		return frame, err
	}
	if frame.Empty() {
		if frame.Seq < 1 {
			return frame, errors.New("the line is not a frame")
		}
		frame.Unknown = new(json.RawMessage(bytes.Clone(bytes.TrimSpace(line))))
	}
	return frame, nil
}

// encodingOptions produce the stored format. They do not escape <, > and &, so that grep finds source
// code in a journal.
var encodingOptions = jsonv2.JoinOptions(json.DefaultOptionsV1(), jsontext.EscapeForHTML(false))

// writeLine appends the JSON encoding of value and a line feed to output.
func writeLine(output *bytes.Buffer, value any) error {
	if err := jsonv2.MarshalWrite(output, value, encodingOptions); err != nil {
		return err
	}
	return output.WriteByte('\n')
}
