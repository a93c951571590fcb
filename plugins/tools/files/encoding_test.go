package files

import (
	"os"
	"strings"
	"testing"

	"golang.org/x/text/encoding/htmlindex"
)

func encodeText(t *testing.T, encodingName, text string) string {
	t.Helper()
	codec, err := htmlindex.Get(encodingName)
	requireNoError(t, err)
	encoded, err := codec.NewEncoder().String(text)
	requireNoError(t, err)
	return encoded
}

func TestEditUsesTheDetectedEncoding(t *testing.T) {
	for encodingName, comment := range map[string]string{
		"GBK":          "这个函数计算订单的总金额，并返回含税价格。",
		"Big5":         "這個函數計算訂單的總金額，並返回含稅價格。",
		"EUC-JP":       "接続についての設定です",
		"EUC-KR":       "이 함수는 주문의 총액을 계산합니다",
		"Windows-1251": "Эта функция вычисляет общую сумму заказа",
		"UTF-16LE":     "This text has no byte order mark, only the one letter é in it",
	} {
		t.Run(encodingName, func(t *testing.T) {
			b := newFixture(t)
			b.WriteFile("f", encodeText(t, encodingName, "// "+comment+"\r\nint x;\r\n"))
			assertSuccess(t, b.callRead("f"), comment, "Shown as "+encodingName+", which Edit")
			assertSuccess(t, b.callEdit("f", "int x;", "int x;\n// "+comment))
			assertSuccess(t, b.callPatch("*** Update File: f\n-int x;\n+int y; // "+comment))
			b.assertContent(
				"f",
				encodeText(t, encodingName, strings.ReplaceAll("// %\r\nint y; // %\r\n// %\r\n", "%", comment)),
			)
		})
	}
}

func TestUncertainEncodingAcceptsOnlyASCIIUntilNamed(t *testing.T) {
	for encodingName, words := range map[string][2]string{
		"Shift_JIS":    {"設定", "再試行"},
		"ISO-8859-2":   {"Zażółć gęślą", "jaźń"},
		"Windows-1252": {"café", "crème €"},
	} {
		t.Run(encodingName, func(t *testing.T) {
			b := newFixture(t)
			b.WriteFile("f", encodeText(t, encodingName, "# "+words[0]+"\nx=1\n"))
			assertSuccess(t, b.callRead("f"), "is a guess")
			assertFailure(t, b.callEdit("f", "x=1", words[1]), "only ASCII", "Read it with encoding")
			assertFailure(t, b.callWrite("f", words[1]), "only ASCII")
			assertFailure(t, b.callPatch("*** Update File: f\n-x=1\n+"+words[1]), "only ASCII")
			assertSuccess(t, b.callEdit("f", "x=1", "x=2"))

			assertSuccess(t, b.Call("Read", b.encodeJSON(readInput{Path: "f", Encoding: "UTF-8"})))
			assertFailure(t, b.callEdit("f", "x=2", words[1]), "only ASCII")

			assertSuccess(t, b.Call("Read", b.encodeJSON(readInput{Path: "f", Encoding: encodingName})), words[0])
			assertFailure(t, b.callEdit("f", "x=2", "🙂"), encodingName+" lacks")
			assertSuccess(t, b.callEdit("f", "x=2", words[1]))
			assertSuccess(t, b.callRead("f"), words[0], words[1])
			b.assertContent("f", encodeText(t, encodingName, "# "+words[0]+"\n"+words[1]+"\n"))

			// The named encoding is discarded once the file is converted.
			b.WriteFile("f", words[0])
			assertSuccess(t, b.callRead("f"), words[0])
		})
	}
}

func TestWrongEncodingNameCannotCorruptFile(t *testing.T) {
	b := newFixture(t)
	b.WriteFile("f", "café\nx\n")
	assertFailure(
		t,
		b.Call("Read", b.encodeJSON(readInput{Path: "f", Encoding: "klingon"})),
		`"klingon" is not supported`,
		"Shift_JIS",
	)
	assertSuccess(t, b.Call("Read", b.encodeJSON(readInput{Path: "f", Encoding: "Windows-1252"})))
	assertFailure(t, b.callEdit("f", "x", "è"), "only ASCII")
}

func TestEditKeepsBytesThatDoNotRoundTrip(t *testing.T) {
	b := newFixture(t)
	// 0x8790 is a duplicate of 0x81E0, and 0xA0 is unassigned.
	b.WriteFile("f", "\x87\x90 \x90\xdd x \xa0\n")
	assertSuccess(t, b.Call("Read", b.encodeJSON(readInput{Path: "f", Encoding: "cp932"})), "≒ 設")
	assertSuccess(t, b.callEdit("f", "≒ 設 x", "≒ 設 定"))
	b.assertContent("f", "\x87\x90 \x90\xdd \x92\xe8 \xa0\n")
}

func TestReadDecodesOversizedFile(t *testing.T) {
	b := newFixture(t)
	path := b.WriteFile("log", encodeText(t, "UTF-16LE", "\ufeff"+strings.Repeat("naïve\n", 2000)))
	requireNoError(t, os.Truncate(path, maxFileBytes+2))
	assertSuccess(t, b.Call("Read", b.encodeJSON(readInput{Path: "log", Offset: 1500, Limit: 1})), "1500\tnaïve", "UTF-16LE")
}

func TestCROnlyFileIsReadAndEditedByLine(t *testing.T) {
	b := newFixture(t)
	assertSuccess(t, b.callRead(b.WriteFile("f", "one\rtwo\rthree\r")), "1\tone\n2\ttwo\n3\tthree")
	assertSuccess(t, b.callEdit("f", "two\nthree", "two\nnew\nthree"), "from line 3: 1 line added")
	assertSuccess(t, b.callEdit("f", "one\rtwo", "1\r2"))
	assertSuccess(t, b.callPatch("*** Update File: f\n 2\n-new\n+a\n+b"))
	b.assertContent("f", "1\r2\ra\rb\rthree\r")
	assertSuccess(t, b.callWrite("f", "x\ny\n"))
	b.assertContent("f", "x\ry\r")

	assertSuccess(t, b.callEdit(b.createReadFile("wide", "\xff\xfea\x00\r\x00"), "a", "a\nb"))
	b.assertContent("wide", "\xff\xfea\x00\r\x00b\x00\r\x00")
	requireNoError(t, os.Truncate(b.WriteFile("huge", strings.Repeat("line\r", 5000)), maxFileBytes+1))
	assertSuccess(t, b.Call("Read", b.encodeJSON(readInput{Path: "huge", Offset: 4000, Limit: 1})), "4000\tline")
	assertSuccess(t, b.callRead(b.WriteFile("mixed", "a\rb\n")), "does not end a line")
}
