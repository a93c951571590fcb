# Run a task without installing anything: go run github.com/go-task/task/v3/cmd/task@v3.54.0 NAME
version: "3"

tasks:
  build:
    desc: Build one static binary, bin/weft
    env: { CGO_ENABLED: "0" }
    cmds: [go build -trimpath -ldflags=-s -o bin/weft ./cmd/weft]
  run:
    desc: Run weft; its arguments follow --
    interactive: true
    cmds: ["go run ./cmd/weft {{.CLI_ARGS}}"]
  test:
    desc: Run every test
    cmds: ["go test ./... {{.CLI_ARGS}}"]
  race:
    desc: Run every test under the race detector, including the binaries that the tests build
    cmds: [GOFLAGS=-race go test -timeout 30m ./...]
  fuzz:
    desc: Run each fuzz target for 10 s
    cmds:
      - |
        git grep -o '^func Fuzz[A-Za-z0-9]*' | while IFS=': ' read -r file _ target; do
          go test "./$(dirname "$file")" -run '^$' -fuzz "^$target\$" -fuzztime 10s
        done
  lint:
    desc: Compile, vet and lint all code, tests too
    cmds:
      - go build ./...
      - go vet ./...
      - go run github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v2.16.0 run
  bench:
    desc: Run the benchmarks, one package at a time
    cmds: ["go test -p 1 -run '^$' -bench . -benchmem -timeout 0 ./... {{.CLI_ARGS}}"]
  docs:
    desc: Generate docs/reference and the man page from the code
    cmds: [go run ./cmd/gendocs]
  screenshot:
    desc: Capture the README screenshot from a session with a mock model
    cmds:
      - defer: rm -f docs/images/session.ansi
      - go test ./cmd/e2e -count=1 -run TestScreenshot -screenshot "$PWD/docs/images/session.ansi"
      - >-
        go run github.com/charmbracelet/freeze@v0.2.2 --language ansi --background '#16161c'
        --font.size 7 --padding 6 --border.radius 4 --output docs/images/session.png <docs/images/session.ansi
  release:
    desc: Build the archives, the Debian packages and their checksums in dist
    cmds:
      - CGO_ENABLED=0 GOOS=darwin go vet -trimpath ./... # with the builds' flags, to share their cache
      - packaging/release.sh {{.CLI_ARGS}}
