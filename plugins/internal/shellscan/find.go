package shellscan

import (
	"slices"
	"strings"
)

const (
	findSwitches = "( ) ! , -a -and -o -or -not -print -print0 -ls -prune -quit -empty -true -false -depth -xdev " +
		"-mount -readable -writable -executable -nouser -nogroup -daystart -noleaf"
	findTests = "-name -iname -path -ipath -wholename -iwholename -regex -iregex -regextype -lname -type -xtype " +
		"-maxdepth -mindepth -size -mtime -mmin -atime -amin -ctime -cmin -newermt -perm -user -group -uid " +
		"-gid -links -inum -printf"
)

func (inv *invocation) analyzeFind() Effect {
	tree, rest := &Tree{NamesOnly: true}, inv.args
	for ; len(rest) > 0 && isOneOf(rest[0].Text, "-H -L -P -E"); rest = rest[1:] {
		tree.FollowsLink = tree.FollowsLink || rest[0].Text == "-L"
	}
	end := slices.IndexFunc(rest, func(w Word) bool { return strings.HasPrefix(w.Text, "-") || isOneOf(w.Text, "( !") })
	if end < 0 {
		end = len(rest)
	}
	roots, rest := defaultToWorkingDir(rest[:end]), rest[end:]
	isSafe, isNameFilterEffective, printsOnlyPaths := areKnown(inv.args), true, true
	for i := 0; i < len(rest); i++ {
		printsOnlyPaths = printsOnlyPaths && !isOneOf(rest[i].Text, "-ls -printf -exec")
		switch word := rest[i].Text; {
		case isOneOf(word, findSwitches):
			isNameFilterEffective = isNameFilterEffective && !isOneOf(word, "! , -o -or -not") &&
				(tree.IncludeFiles != nil || !isOneOf(word, "-print -print0 -ls"))
		case isOneOf(word, findTests) && i+1 < len(rest):
			isNameFilterEffective = isNameFilterEffective && (tree.IncludeFiles != nil || word != "-printf")
			i++
			if word == "-name" && tree.IncludeFiles == nil {
				tree.IncludeFiles = toNamePatterns(rest[i : i+1])
			}
		case isOneOf(word, "-newer -anewer -cnewer -samefile") && i+1 < len(rest):
			i++
			inv.recordReads(rest[i])
		case isOneOf(word, "-exec -execdir -ok -okdir"):
			command := parseExecCommand(rest[i+1:])
			i += len(command) + 1
			if word == "-exec" && inv.addReadOnlyExec(command) {
				tree.NamesOnly, tree.FollowsLink, isNameFilterEffective = false, true, isNameFilterEffective && tree.IncludeFiles != nil
				inv.part.PrefixIsAmbiguous = true
			} else {
				isSafe = false
				inv.scanExecCommand(command)
			}
		default:
			isSafe = false
		}
	}
	if !isNameFilterEffective {
		tree.IncludeFiles = nil
	}
	inv.recordTreeReads(tree, roots...)
	inv.part.printsPaths = isSafe && printsOnlyPaths &&
		!slices.ContainsFunc(roots, func(w Word) bool { return IsSplitByXargs(w.Text) })
	inv.part.PrefixIsAmbiguous = inv.part.PrefixIsAmbiguous || !isSafe
	return toReadEffect(isSafe)
}

// parseExecCommand returns the prefix of words before the terminator of -exec.
func parseExecCommand(words []Word) []Word {
	end := 0
	for end < len(words) && words[end].Text != ";" && (words[end].Text != "+" || end == 0 || words[end-1].Text != "{}") {
		end++
	}
	return words[:end]
}

// scanExecCommand scans command, which find runs for each match, as an inner part.
func (inv *invocation) scanExecCommand(command []Word) {
	inv.nestingDepth++
	if inv.nestingDepth > maxNesting {
		inv.markUnlisted(reasonTooLong)
	} else if len(command) > 0 {
		inv.scanInner(func() {
			inv.scanWrappedCommand(Part{}, substitutePlaceholders(command, []Word{{}}), true, nil, inv.state)
		})
	}
	inv.nestingDepth--
}
