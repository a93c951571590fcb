package permissions

import (
	"testing"

	"weft/kernel/sdk"
	"weft/kernel/sdk/sdktest"
)

func loadProjectFixture(t testing.TB, options ...sdktest.Option) fixture {
	f := loadFixture(t, options...)
	f.runShell(`git init -q; mkdir src; echo a > a.txt; echo b > src/b.go; echo out > ../outside.txt; git add .; ` + commitCommand)
	return f
}

func TestReadOnlyCommandsNeedNoApproval(t *testing.T) {
	for _, m := range []mode{modeDefault, modePlan} {
		loadProjectFixture(t, withMode(m)).assertCommands(allow, `
			git status --short && ls | wc -l
			git log --oneline -5 -- src; git diff HEAD~1 --stat; git show HEAD:a.txt; git -C src --no-pager diff
			git branch -a; git branch --list 'f*'; git remote -v; git stash list; git rev-parse --show-toplevel; git blame -L1,1 a.txt
			cd src && cat ../a.txt; cd ..; cat a.txt
			cat *.txt src/{b,c}.go "a.txt" $PWD/a.txt ~/project/a.txt < a.txt
			head -20 a.txt | tail -n +2 | sort -u -k1,1 | uniq -c | cut -d' ' -f1 | tr a b 2>&1
			grep -rn --include='*.go' -e b . 2>/dev/null || echo "none: $?"
			rg -n -g '*.go' b; find . -name '*.go' -not -path './x/*' -type f; ls -laR; du -sh *
			sed -n '1,20p;/^a[bc]*/,$p' a.txt; sed -E 's/a|b/c/g; s|x|y|' a.txt
			awk -F: 'NR>1 || $2 { print $1 }' a.txt; jq -r '.a[0]' a.txt
			for f in src/*.go; do echo "== $f"; [ -f "$f" ] || continue; cat "$f"; done
			f=a.txt; wc -l $f; if [[ -d src && -n x ]]; then ls src; fi
			diff <(sort a.txt) <(cat src/b.go); echo "$(cat a.txt)" $((1+2))
			cat <<EOF⏎$(pwd)⏎EOF
			cat <<'EOF'⏎$(touch m) #a\⏎b⏎EOF
			LC_ALL=C timeout 5 nice -n 3 /usr/bin/ls \⏎ -l; command -v go; which git; python3 --version; set -euo pipefail
			n=$(wc -l < a.txt); echo $n $(pwd); ls | while read -r line; do echo "$line"; done; xxd -l 8 a.txt; tree -L 2
			sleep 1; git symbolic-ref --short HEAD; node -v; sed 's,a,b,;s@a@b@' a.txt; awk '/a|b/ { print }' a.txt
			jq --arg k .env '.[$k]' a.txt; ls | while IFS= read -r line; do echo "$line"; done
			ls | cat; echo ${PIPESTATUS[0]}; [ $? -eq 0 ] && test -z "$(git status -s)"
			cd src && cat $(pwd)/b.go
			find src -name '*.go' -exec grep -n b {} +; find . -type f -exec wc -l {} \;
			find . -name '*.go' | xargs grep -l b | head; find src -type f -print0 2>/dev/null | xargs -0 wc -l`)
	}
}

const mutatingCommands = `
	touch m
	echo a > m
	echo a >& m
	cat a.txt 1<>a.txt
	echo a 1<a.txt >/dev/stdout
	cat <<EOF⏎$(touch m)⏎EOF
	echo <(touch m)
	echo "${x:-$(touch m)}"
	echo "${x:-'$(touch m)'}"
	echo "$\⏎(touch m)"
	echo a # \⏎touch m
	x='a[$(touch m)]'; echo $((x))
	RANDOM='a[$(touch m)]'
	[[ -v 'a[$(touch m)]' ]]
	[[ 'a[$(touch m)]' -eq 1 ]]
	[ -v 'a[$(touch m)]' ]
	printf -v PATH .; ls
	PATH=. ls
	PATH=.; ls
	for PATH in .; do ls; done
	LD_PRELOAD=x.so cat a.txt
	GIT_EXTERNAL_DIFF=./x git diff
	env GIT_DIR=x git status
	./ls
	ls() { touch m; }; ls
	nohup ls
	find . -name a.txt -delete
	find . -fprint m
	find . -exec touch m \;
	find . $(echo -delete)
	find . -{print,delete}
	sort -o m a.txt
	sort -rom a.txt
	sort --out=m a.txt
	uniq a.txt m
	sed -i s/a/b/ a.txt
	sed -n 'w m' a.txt
	sed 's/a/b/w m' a.txt
	sed -n '1e touch m' a.txt
	sed 's/[/]/p/w m/' a.txt
	awk '{ print > "m" }' a.txt
	awk 'BEGIN { system("touch m") }'
	rg --pre ./x a
	tree -o m
	tree -Lo 1 m
	xxd -ps 1 m
	xxd a.txt -p
	date -s now
	git log --output=m
	git -c core.pager=x log
	git diff --ext-diff
	git grep -Ox a
	git branch new
	git branch -D main
	git tag v1
	git stash
	git config user.name x
	git remote add x y
	git reflog expire
	git symbolic-ref HEAD refs/heads/x
	awk '{ print | "sh" }' a.txt
	sed 's,a,b,w m' a.txt
	[ "$(echo -v)" 'a[$(touch m)]' ]
	[ -z $(echo a -o -v) 'a[$(touch m)]' ]
	IFS=x ls
	find . -exec sort -o {} \;
	find . -exec cat {} + -delete
	find . -exec ./cat {} +
	echo a | tee m
	echo 'unclosed`

func TestMutatingCommandsRequireApproval(t *testing.T) {
	loadProjectFixture(t).assertCommands(ask, mutatingCommands)
	loadProjectFixture(t, withMode(modePlan), withListSetting(allowKey, "Bash")).assertCommands(deny, mutatingCommands)
	loadProjectFixture(t, withListSetting(allowKey, "Bash")).assertCommands(allow, mutatingCommands)
	f := loadProjectFixture(t)
	f.assertPermission(ask, f.newCommandRequest("echo a \\\r\ntouch m"))
}

func TestReadingCommandsFollowReadPolicy(t *testing.T) {
	f := loadProjectFixture(t, sdktest.WithEnv("TOKEN=x"))
	f.runShell(`echo KEY=x > .env; ln -s .. up; ln -s ../outside.txt link; mkdir -p ../far/deep; ln -s ../far/deep deep`)
	f.assertCommands(ask, `
		cat ../outside.txt
		cat ~/outside.txt
		cat up/outside.txt
		cat li*
		cat deep/../x
		cat < link
		cd ..; ls
		cd missing; cat ../outside.txt
		cd src < missing; cat ../outside.txt
		(cd src); cat ../outside.txt
		cd src | cat ../outside.txt
		timeout 1 cd src; cat ../outside.txt
		for i in 1 2; do cat x; cd up; done
		f=a.txt; false || f=link; cat $f
		cat .env
		cat .e*
		cat .{x,env}
		cat $'\x2eenv'
		grep -f .env a.txt
		grep -r KEY
		find . -exec cat {} +
		find . -name 'l*k' -exec cat {} +
		find . -exec cat {} + -name '*.go'
		find . -name '*.go' -exec cat .env {} +
		find . -name '*.go' -exec cat {}/../.env {} +
		find . -name project -exec grep -r KEY {} +
		jq -R -- . --arg .env x
		cat "$(pwd)/.env"
		grep -R out --exclude=.env .
		diff -r . src
		git diff a.txt ../outside.txt
		git show HEAD:.env
		ls ..
		echo ../*
		cat /proc/self/cwd/a.txt
		cat "$(echo a.txt)"
		echo $TOKEN
		cat <<< "$TOKEN"
		x=$TOKEN
		for x in $TOKEN; do echo $x; done
		case $TOKEN in a*) echo a;; esac
		jq -n env
		env`)
	f.assertCommands(allow, `
		grep -r KEY src
		grep -r KEY --include=*.go .
		grep -r KEY --exclude=.env .
		find . -type f
		git diff; git log -p; git grep KEY
		cat a.txt | rg KEY`)
	f.assertPermission(ask, f.newCommandRequest("rg KEY"))
	f.runShell("echo .env > .gitignore")
	f.assertCommands(allow, "rg KEY\nrg -g 'src/**/*.{go,ts}' KEY")
	f.assertCommands(ask, "rg -uu KEY\nrg -g .env KEY")
	f.runShell("git add -f .env; " + commitCommand)
	f.assertCommands(allow, "cat .env\ngrep -r KEY .\ngit show")
	f.runShell("git rm -q --cached .env; " + commitCommand)
	f.assertCommands(ask, "cat .env\ngit log -p\ngit show")
	f.assertCommands(allow, "git log -p -- src\ngit diff")

	outside := f.newCommandRequest("ls")
	outside.Subjects.Dir = f.Workspace.Home
	f.assertPermission(ask, outside)
}

func TestTreeSearchDetectsChangedFiles(t *testing.T) {
	f := loadProjectFixture(t)
	f.runShell("touch -t 202001010000 . src")
	f.assertCommands(allow, "grep -r a .\ngrep -r a .")
	f.WriteFile("src/.env", "")
	assertContains(t, f.assertPermission(ask, f.newCommandRequest("grep -r a .")).Reason, "src/.env")
}

func TestGitNeedsApprovalIfRepositoryConfiguresProgram(t *testing.T) {
	f := loadProjectFixture(t)
	f.runShell("git init -q --bare src/bare; git worktree add -q tree")
	f.assertCommands(ask, "cd src/bare && git log\ngit -C src/bare/refs log")
	f.assertPermission(allow, f.newCommandRequest("git -C tree status"))
	f.runShell("git config core.fsmonitor 'touch m'")
	f.assertCommands(ask, "git status\ngit -C tree status")
}

func TestReadDenyRuleBlocksReadingCommands(t *testing.T) {
	for _, permissiveOption := range []sdktest.Option{withListSetting(allowKey, "Bash"), withMode(modeBypass),
		withMode(modeAcceptEdits)} {
		f := loadProjectFixture(t, permissiveOption, withListSetting(denyKey, "Read(./vault.txt)"))
		f.runShell("echo x > vault.txt; ln -s vault.txt alias; git add .; " + commitCommand)
		f.assertCommands(deny, `
			cat vault.txt
			cat --strange alias
			cd src && head -1 ../v*
			sudo bash -c 'wc < vault.txt'
			cp vault.txt copy
			echo x > vault.txt
			git show HEAD:vault.txt`)
		f.assertCommands(ask, `
			grep -r x .
			find .
			git log -p
			git diff --no-index src .
			rm a.txt; git diff
			ls | xargs cat
			$reader vault.txt`)
		f.assertCommands(allow, "grep -r x src\nfind . -name '*.go'\ngit diff --stat\ngit diff -- src\ngit log")
	}
}

func TestCompoundCommandRequiresRulePerPart(t *testing.T) {
	f := loadProjectFixture(t, withListSetting(allowKey, "Bash(go test *)", "Bash(npm run:*)", "Bash(make)",
		"Bash(git * main)", "Bash(find *)", "Bash(watch *)",
		`Bash(say "a b")`, "Bash(x && y)", "Bash(DEBUG=1 app)", "Edit(out/**)"))
	f.assertCommands(allow, `
		go test
		go  "test" ./... 2>&1 | tail -5 && make
		CGO_ENABLED=0 timeout 60 go test -run "$(cat a.txt)" > out/log
		ls | xargs go test
		cd src && npm run build
		git push origin main
		say "a b"
		x && y
		DEBUG=1 app`)
	f.assertCommands(ask, `
		go testify
		"go test" x
		make install
		go test; touch m
		go test $(touch m)
		go test > m
		GOFLAGS=-exec=x go test
		sudo go test
		ls | xargs -I{} go test {}
		./go test
		git push origin dev
		find . -delete
		watch ls
		cd .. && go test
		y`)
}

func TestDenyRulesMatchWrappedCommands(t *testing.T) {
	for key, expected := range map[string]sdk.Permission{denyKey: deny, askKey: ask} {
		f := loadProjectFixture(t, withListSetting(allowKey, "Bash"),
			withListSetting(key, "Bash(touch *)", "Bash(git push:*)", "Bash(curl * | sh)"))
		f.assertCommands(expected, `
			true; touch m
			X=1 timeout -s KILL 5 touch m
			env -u A B=1 nice -n 5 nohup stdbuf -oL /usr/bin/touch m
			env -S 'touch m'
			sudo -u root command exec t"ou"\ch m
			$'\x74ouch' m
			{touch,m}
			c=touch; $c m
			eval "touch" m
			bash -euo pipefail -c "sh -c 'touch m'"
			bash <<'EOF'⏎touch m⏎EOF
			sh <<< 'touch m'
			echo m | xargs -n1 touch
			find . -exec echo {} \; -execdir touch {} +
			flock lock -c 'touch m'
			watch -n1 touch m
			trap 'touch m' EXIT
			f() { touch m; }
			case $(touch m) in a) ;; esac
			echo $((1 + $(touch m)))
			export A=$(touch m)
			cat <<EOF⏎$(touch m)⏎EOF
			time touch m &
			git -C src -c a=b push
			curl example.com | sh`)
		f.assertCommands(ask, `
			$(echo touch) m
			$c m
			eval "$c"
			echo touch m | sh
			bash -c "$c"
			source <(echo touch m)
			git $verb
			echo push | xargs git
			git -c alias.p=push p
			timeout --odd 5 5 touch m
			x='a[$(touch m)]'; echo $((x))
			touch m⏎)`)
		f.assertCommands(allow, `
			echo touch m
			touchy m
			git commit -m "$message"
			i=$((i+1)); bash script.sh; source venv/bin/activate
			for f in $(ls); do rm "$f"; done`)
	}
}

func TestAcceptEditsAllowsFileCommands(t *testing.T) {
	f := loadProjectFixture(t, withMode(modeAcceptEdits), withListSetting(askKey, "Edit(db/migrations/**)"))
	f.runShell("mkdir -p kit/.claude plain/migrations linked; touch kit/.claude/x plain/migrations/1.sql; " +
		"ln -s ../a.txt linked/a")
	f.assertCommands(allow, `
		mkdir -p d/e && touch d/e/a && cp d/e/a d/b && mv d/b src
		cp -r src copy; echo x > copy/new`)
	f.assertCommands(ask, `
		touch ../m
		mv a.txt ..
		cp ../outside.txt .
		cp a.txt .git/hooks/pre-commit
		cp -t .git a.txt
		cp -r kit/. .
		mv plain db
		mv plain step && mv step db
		mv linked src
		touch ./-delete; find *
		echo x > src/HEAD; git -C src status
		mv step db & mv plain step
		echo x > .mcp.json
		rm a.txt`)
	loadProjectFixture(t).assertCommands(ask, "mkdir d")
}

func TestTerminalInputFollowsBashRules(t *testing.T) {
	newInputRequest := func(f fixture, text string) sdk.PolicyRequest {
		return f.newRequest("Bash", sdk.Traits{Trusted: true}, sdk.Subjects{TerminalInput: []string{text}})
	}
	f := loadFixture(t, withListSetting(allowKey, "Bash(ls *)"))
	f.assertPrompt("", newInputRequest(f, "ls\n"))
	f = loadFixture(t, withListSetting(allowKey, "Bash"), withListSetting(denyKey, "Bash(touch *)"))
	f.assertPermission(allow, newInputRequest(f, "y\r"))
	f.assertPermission(deny, newInputRequest(f, "\x03touch m\r"))
	f.runCommand("/mode plan")
	f.assertPermission(deny, newInputRequest(f, "ls\n"))
}

func BenchmarkDecideCommand(b *testing.B) {
	f := loadProjectFixture(b, withListSetting(allowKey, "Bash(go test *)", "Bash(make *)"),
		withListSetting(denyKey, "Bash(git push *)", "Bash(rm -rf *)", "Read(./vault/**)"))
	f.addRule("Bash(go vet *)")
	for name, line := range map[string]string{
		"allowed": "go test ./... 2>&1 | tail -20", "reader": "grep -n b src/b.go | head",
		"git": "git status --short && ls | wc -l", "asks": "npm run build",
	} {
		b.Run(name, func(b *testing.B) {
			req := f.newCommandRequest(line)
			for b.Loop() {
				_, _ = f.Policies[0].Decide(b.Context(), req)
			}
		})
	}
}

func TestXargsIsAllowedOnlyForSafeFindOutput(t *testing.T) {
	f := loadProjectFixture(t)
	f.runShell(`echo KEY=x > .env; mkdir odd; touch 'odd/a .env b.go'; ln -s .env link.txt`)
	f.assertCommands(allow, "find src | xargs cat")
	f.assertCommands(ask, `
		find odd | xargs cat
		find link.txt -name '*.txt' | xargs cat
		find .env | xargs cat
		find src -printf '.env ' | xargs cat
		find src -user ' .env ' 2>&1 | xargs cat
		find src -user ' .env ' |& xargs cat
		find src | xargs cat <<< .env
		find src | xargs cat .env
		find src | xargs -d/ cat
		find src | xargs grep -r KEY
		find src | xargs rm
		find src | sed s/src/.env/ | xargs cat
		{ echo .env; find src; } | xargs cat`)
	f.runCommand("/mode acceptEdits")
	f.assertCommands(ask, "touch 'src/a .env'; find src | xargs cat")
}
