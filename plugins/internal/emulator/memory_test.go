package emulator

import (
	"bytes"
	"fmt"
	"runtime"
	"strings"
	"testing"
)

func measureHeap() int64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return int64(stats.HeapAlloc)
}

func TestMemoryIsBounded(t *testing.T) {
	for _, c := range []struct{ start, forever string }{
		{"", "x"}, {"", "y\n"}, {"", "\xff\x00"}, {"a", "\u0301"}, {"a\ra", "\u0301"}, {"", "a\r\x1b[@"},
		{"\x1b]0;", "x"}, {"\x1bPq", "x"}, {"\x1b[", "1;"}, {"\x1b[", "9"}, {"\x1b", " "}, {"", "\x1b[c"},
		{"", "\x1b[31m\x1b[m"}, {"", "\x1b[7ma\x1b[mb"}, {"x", "\x1b[99999b"}, {"", "\x1b[99999S"},
	} {
		term := New(Options{Columns: 80, Rows: 24, Piped: true, Scrollback: 100})
		chunk := bytes.Repeat([]byte(c.forever), 4096/len(c.forever))
		before := measureHeap()
		term.Feed([]byte(c.start))
		for range 512 {
			term.Feed(chunk)
		}
		if grown := measureHeap() - before; grown > 1<<20 {
			t.Errorf("%q and then %q: the heap grew by %d bytes", c.start, c.forever, grown)
		}
		runtime.KeepAlive(term)
	}
}

// buildFullScreenOutput returns output that redraws 50 rows out of order, as a process monitor does.
func buildFullScreenOutput() []byte {
	output := []byte("\x1b[?1049h")
	for row := range 50 {
		output = fmt.Appendf(output, "\x1b[%d;20H\x1b[36m%s\r\x1b[1;32m%6d\x1b[m root", row+1, strings.Repeat("x", 180), row)
	}
	return output
}

func TestClonesAreSmall(t *testing.T) {
	term := New(Options{Columns: 200, Rows: 50, Piped: true, Scrollback: 10_000})
	term.Feed(bytes.Repeat([]byte("an earlier line\n"), 20_000))
	term.Feed(buildFullScreenOutput())
	clones, before := make([]*Terminal, 100), measureHeap()
	for i := range clones {
		clones[i] = term.Clone(Options{Scrollback: 100})
	}
	if each := (measureHeap() - before) / int64(len(clones)); each > 40<<10 {
		t.Errorf("a clone takes %d bytes", each)
	}
	runtime.KeepAlive(clones)
	runtime.KeepAlive(term)
}

func BenchmarkFeed(b *testing.B) {
	for _, c := range []struct{ name, format string }{
		{"numbers", "%d\r\n"},
		{"log", "\x1b[32mok\x1b[0m \tcompiled a package with a long name, number %d ✓\r\n"},
		{"colors", "\x1b[0m\x1b[1m\x1b[38;5;10m   Compiling\x1b[0m crate v0.%d \x1b[01;35m\x1b[Kwarning\x1b[m\x1b[K\r\n"},
		{"progress", "\r[=========>          ] %d of many"},
		{"wide", "日本語のテキストが続きます %d\r\n"},
		{"endless", "%d"},
		{"binary", "\xff\x00\x9d%c\xe2\x82\x1b\x07"},
		{"huge parameters", "\x1b[%d;%[1]dH\x1b[41mx\x1b[%[1]db\x1b[%[1]d@\x1b[%[1]dL\x1b[%[1]dS\x1b[m\x1b[2J"},
	} {
		var output []byte
		for i := 1_000_000; len(output) < 4096; i++ {
			output = fmt.Appendf(output, c.format, i)
		}
		b.Run(c.name, func(b *testing.B) {
			term := New(Options{Columns: 200, Rows: 50, Scrollback: 1000, Scrolled: func([]byte) {}})
			b.SetBytes(int64(len(output)))
			for b.Loop() {
				term.Feed(output)
			}
		})
	}
}

func BenchmarkView(b *testing.B) {
	log := New(Options{Columns: 200, Rows: 50, Scrollback: 1000})
	log.Feed(bytes.Repeat([]byte("\x1b[32mok\x1b[0m compiled a package with a long name\r\n"), 5000))
	full := log.Clone(Options{})
	full.Feed(buildFullScreenOutput())
	for _, c := range []struct {
		name string
		do   func()
	}{
		{"screen", func() { full.Screen() }},
		{"clone", func() { full.Clone(Options{}) }},
		{"lines", func() { log.Lines(30) }},
		{"scrollback", func() { log.Lines(1000) }},
		{"resize", func() { log.Resize(300-log.columns, 50) }},
	} {
		b.Run(c.name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				c.do()
			}
		})
	}
}
