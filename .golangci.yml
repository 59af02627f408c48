version: "2"
linters:
  default: standard
  enable: [bodyclose, copyloopvar, errorlint, lll, misspell, nolintlint, revive, rowserrcheck, unconvert, unparam, usestdlibvars, wastedassign]
  settings:
    misspell:
      ignore-rules: [cancelled, cancelling]
  exclusions:
    presets: [std-error-handling]
    rules:
      # A test's JSON reads better on one line.
      - {path: _test\.go, linters: [lll]}
      # Packages storage and httpapi reach this field through a promoted method.
      - {path: (store/store|server/server)\.go, linters: [unused], text: handle}
formatters:
  enable: [gofmt]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
