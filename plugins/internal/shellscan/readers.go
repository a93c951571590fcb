package shellscan

import (
	"slices"
	"strings"
)

// A reader is a program whose operands are files that it only reads.
type reader struct {
	options optionGrammar
	// acceptsOneInput is set if a second operand would be an output file.
	acceptsOneInput bool
	// listsNames is set if the program prints names and sizes, by default of the working directory.
	listsNames bool
	// recursionOptions lists the options that enable recursion, or is "always".
	recursionOptions string
}

func lookupReader(name string) (reader, bool) {
	var r reader
	switch name {
	case "cat":
		r.options = "-AbeEnstTuv --number --number-nonblank --show-all --show-ends --show-tabs " +
			"--show-nonprinting --squeeze-blank"
	case "head":
		r.options = "-qvz -# -cn= --bytes= --lines= --quiet --silent --verbose"
	case "tail":
		r.options = "-fFqrvz -# -cn= --bytes= --lines= --follow --quiet --silent --verbose"
	case "wc":
		r.options = "-clLmw --bytes --chars --lines --words --max-line-length"
	case "nl":
		r.options = "-p -bdfhilnsvw= --body-numbering= --number-format= --number-width= --number-separator="
	case "tac":
		r.options = "-br -s= --before --regex --separator="
	case "rev", "cksum", "md5":
	case "cut":
		r.options = "-nsz -bcdf= --bytes= --characters= --delimiter= --fields= --complement --only-delimited " +
			"--output-delimiter="
	case "paste":
		r.options = "-sz -d= --serial --delimiters="
	case "sort":
		r.options = "-bcCdfghiMmnRrsuVz -kt= --key= --field-separator= --numeric-sort --human-numeric-sort " +
			"--general-numeric-sort --version-sort --reverse --unique --stable --ignore-case --check " +
			"--zero-terminated"
	case "uniq":
		r = reader{
			options:         "-cdDiuz -fsw= --count --repeated --unique --ignore-case --skip-fields= --skip-chars= --check-chars=",
			acceptsOneInput: true,
		}
	case "comm":
		r.options = "-123iz --total --check-order --nocheck-order"
	case "join":
		r.options = "-i -12aejotv="
	case "column":
		r.options = "-tx -cs= --table --separator="
	case "fold":
		r.options = "-bs -w= --spaces --width="
	case "fmt":
		r.options = "-csu -w= --width="
	case "expand", "unexpand":
		r.options = "-ai -t= --tabs="
	case "od":
		r.options = "-abcdfilosvx -AjNt= -w?"
	case "hexdump":
		r.options = "-bcCdovx -ns="
	case "xxd":
		r = reader{options: "-abeEipu -cgls=", acceptsOneInput: true}
	case "strings":
		r.options = "-af -# -nt="
	case "base64":
		r = reader{options: "-dD -w= --decode --wrap=", acceptsOneInput: true}
	case "md5sum", "sha1sum", "sha224sum", "sha256sum", "sha384sum", "sha512sum", "b2sum", "shasum":
		r.options = "-bt -a= --binary --text --tag"
	case "cmp":
		r.options = "-bls -n= --silent --quiet --verbose"
	case "diff":
		r = reader{
			recursionOptions: "always",
			options: "-abBcdeEiNpqrstTuwyZ -# -CUWxI= --brief --recursive --new-file --unified --context --color --text " +
				"--side-by-side --suppress-common-lines --ignore-case --ignore-all-space --ignore-space-change " +
				"--ignore-blank-lines --strip-trailing-cr --report-identical-files --exclude= --label= --width=",
		}
	case "file":
		r.options = "-bhiIkL --brief --mime --mime-type --mime-encoding"
	case "stat":
		r.options = "-Lfx -c= --dereference --terse --format= --printf="
	case "readlink", "realpath":
		r.options = "-efmnqs --canonicalize"
	case "df":
		r.options = "-ahHiklPT --human-readable"
	case "ls":
		r = reader{
			listsNames: true, recursionOptions: "-R --recursive",
			options: "-1aAbBcCdfFgGhHiklmnopqQrRsStuUvxX --all --almost-all --classify --color --directory " +
				"--full-time --group-directories-first --human-readable --inode --recursive --reverse --size --sort= " +
				"--time= --time-style=",
		}
	case "du":
		r = reader{
			listsNames: true, recursionOptions: "-a --all",
			options: "-abchkmsx -d= --all --apparent-size --bytes --human-readable --max-depth= --summarize --total " +
				"--exclude=",
		}
	case "tree":
		r = reader{
			listsNames: true, recursionOptions: "always",
			options: "-aCdDfFhinpqrstuvJ -LIP= --dirsfirst --du --gitignore --noreport --prune --charset= --filelimit=",
		}
	default:
		return r, false
	}
	return r, true
}

func (inv *invocation) analyzeReader(r reader) Effect {
	parsed := inv.parsePortableOptions(r.options)
	var tree *Tree
	if r.recursionOptions == "always" || parsed.hasOption(r.recursionOptions) {
		tree = &Tree{NamesOnly: r.listsNames, FollowsLink: !r.listsNames}
	}
	if r.listsNames {
		parsed.operands = defaultToWorkingDir(parsed.operands)
	}
	inv.recordTreeReads(tree, parsed.operands...)
	return toReadEffect(!parsed.hasUnknownOption && !slices.ContainsFunc(inv.args, inv.newMisparseCheck(r)) &&
		(!r.acceptsOneInput || len(parsed.operands) <= 1 && !parsed.hasOptionAfterOperand))
}

// newMisparseCheck returns a predicate for the words that the program parses differently from getopt.
func (inv *invocation) newMisparseCheck(r reader) func(Word) bool {
	return func(w Word) bool {
		switch inv.name {
		case "strings": // "@name" is a file of further arguments
			return strings.HasPrefix(w.Text, "@")
		case "xxd", "tree": // in grouped options such as -Lo, the value of -L is the next word
			isOptionGroup := len(w.Text) > 2 && w.Text[0] == '-' && w.Text[1] != '-'
			return isOptionGroup && strings.ContainsFunc(w.Text, func(c rune) bool {
				return r.options.getArity("-"+string(c)) == '='
			})
		}
		return false
	}
}
