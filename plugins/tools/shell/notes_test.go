package shell

import (
	"testing"

	"weft/kernel/sdk/sdktest"
)

func TestResultReportsDiscardedOutputAndState(t *testing.T) {
	p := sdktest.Load(t, New())
	for command, expected := range map[string]string{
		`echo a; printf '\033[H\033[2J'; echo b`:        "b\n\n" + clearedScreenNote,
		`echo a; printf '\033[H\033[J'; echo b`:         "b\n\n" + clearedScreenNote,
		`printf '\033[?1049ha\033[?1049l'`:              clearedScreenNote,
		`printf '\033[H\033[2J'; echo b`:                "b",
		`sleep 600 &`:                                   backgroundOutputNote,
		`sleep 600 >/dev/null 2>&1 </dev/null & echo a`: "a",
		`sleep 600 >/dev/null 2>&1 & exec true`:         hangupNote,
		`cd / && exec true`:                             directoryNote,
		`trap : EXIT; cd /; exit`:                       directoryNote,
	} {
		t.Run(command, func(t *testing.T) { assertText(t, callBash(p, command), expected) })
	}
}

func TestIdenticalLongOutputProducesIdenticalResult(t *testing.T) {
	p := sdktest.Load(t, New())
	assertText(t, callBash(p, "seq 1 8000"), callBash(p, "seq 1 8000").Text)
}
