package charset

import (
	"bytes"
	"testing"

	"github.com/aymanbagabas/go-udiff"
)

// FuzzApply checks that inserting a line changes no existing byte, whatever the detector decides.
func FuzzApply(f *testing.F) {
	for _, seed := range []string{"", "caf\xe9\nx", "\xff\xfea\x00\n\x00b\x00", "\xff\xfe\x00\x00a\x00\x00\x00", "\xef\xbb\xbfa\n\xff", "\x90\xdd\x92\xe8\n\x87\x90"} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		text, encoding, err := Decode(data, "")
		if err != nil {
			return
		}
		offset := bytes.IndexByte(text, '\n') + 1
		output, err := encoding.Apply(data, string(text), []udiff.Edit{{Start: offset, End: offset, New: "new\n"}})
		if err != nil {
			t.Fatalf("%q as %s: %v", data, encoding.Name, err)
		}
		prefix := 0
		for prefix < len(data) && data[prefix] == output[prefix] {
			prefix++
		}
		if len(output) <= len(data) || !bytes.HasSuffix(output, data[prefix:]) {
			t.Fatalf("%q as %s became %q", data, encoding.Name, output)
		}
	})
}
