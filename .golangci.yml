version: "2"

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - errorlint
    - forbidigo
    - gochecknoinits
    - gocognit
    - gocritic
    - intrange
    - misspell
    - modernize
    - nilerr
    - nolintlint
    - revive
    - unconvert
    - unparam
    - usestdlibvars
  settings:
    gocognit:
      min-complexity: 30
    forbidigo:
      analyze-types: true
      forbid:
        - pattern: ^os\.(Getenv|LookupEnv|Environ|Getwd|Chdir|UserHomeDir|Exit)$
          msg: only cmd reads the process's directory and environment; use sdk.Workspace
    # The import table of docs/architecture.md. Each rule refuses this module
    # and then allows the parts that the directory may use.
    depguard:
      rules:
        sdk:
          list-mode: lax
          # sdktest/process.go runs a plugin under test through the kernel's process adapter.
          files: ["${base-path}/kernel/sdk/**", "!**/sdktest/process.go"]
          deny: &module [{ pkg: weft/, desc: see the import table in docs/architecture.md }]
          allow: [weft/kernel/sdk]
        kernel:
          list-mode: lax
          files: ["${base-path}/kernel/**"]
          deny: *module
          allow: [weft/kernel/]
        plugins:
          list-mode: lax
          files: ["${base-path}/plugins/**"]
          deny: *module
          # The compiler limits each internal directory to the plugins below its parent.
          allow:
            - weft/kernel/sdk
            - weft/plugins/internal/
            - weft/plugins/providers/internal/
            - weft/plugins/tools/internal/
            - weft/plugins/tools/shell/internal/
            - weft/plugins/context/internal/
            - weft/plugins/policy/internal/
            - weft/plugins/sessions/internal/
            - weft/plugins/sessions/importers/internal/
            - weft/plugins/sessions/importers/opencode/internal/
            - weft/plugins/tasks/internal/
            - weft/plugins/surfaces/internal/
            - weft/plugins/system/internal/
        examples:
          list-mode: lax
          files: ["${base-path}/examples/**"]
          deny: *module
          allow: [weft/kernel/sdk]
        themes:
          list-mode: lax
          files: ["${base-path}/themes/**"]
          deny: *module
          allow: [weft/kernel/sdk]
        adapters:
          list-mode: lax
          files: ["${base-path}/adapters/**"]
          deny: *module
          allow: [weft/kernel/sdk, weft/themes, weft/adapters]
        tui:
          list-mode: lax
          files: ["${base-path}/tui/**"]
          deny: *module
          allow: [weft/kernel/sdk, weft/themes, weft/adapters, weft/tui]
        startup:
          deny:
            - { pkg: charm.land/lipgloss/v2/compat, desc: it queries the terminal at start }
            - { pkg: text/template, desc: &reflection it makes the linker keep every exported method (7 MB); Glamour must remain the only cause }
            - { pkg: html/template, desc: *reflection }
  exclusions:
    presets: [std-error-handling]
    rules:
      - { path: ^cmd/|^examples/.+/main\.go|_test\.go|sdktest/, linters: [forbidigo] }

formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [weft]
