---
version: "2"
run:
  build-tags: [integration]
  timeout: 10m
linters:
  default: standard
  enable:
    - bodyclose
    - depguard
    - errorlint
    - forbidigo
    - gocognit
    - gocritic
    - lll
    - misspell
    - modernize
    - nilerr
    - nolintlint
    - revive
    - unconvert
    - unparam
  settings:
    forbidigo:
      forbid:
        - { pattern: '^time\.(Now|Since|Until|Sleep|After)$', msg: this package decides; its caller reads the clock }
    gocognit:
      min-complexity: 25
    lll:
      line-length: 120
      tab-width: 4
    nolintlint:
      require-explanation: true
      require-specific: true
    revive:
      rules:
        - name: exported
        - name: package-comments
        - name: context-as-argument
        - name: indent-error-flow
        - name: receiver-naming
        - name: var-naming
    staticcheck:
      # ST1005: many error texts are kubernetes.core's sentences, which playbooks compare.
      checks: [all, -ST1005]
    depguard:
      rules:
        # Each package may import only those of the project that its rule allows. A name with "$" is exact.
        lowest:
          files: ["**/internal/{ansible,retry,fstree/blockhash}/*.go", "!$test"]
          deny: &project
            - { pkg: ferry.kube, desc: imports point down the list in docs/architecture.md }
        kube-and-fstree:
          files: ["**/internal/{kube,fstree}/*.go", "!$test"]
          list-mode: lax
          allow: [ferry.kube/internal/fstree/blockhash, ferry.kube/internal/retry]
          deny: *project
        stream-and-target:
          files: ["**/internal/{stream,target}/*.go", "!$test"]
          list-mode: lax
          allow: [ferry.kube/internal/kube, ferry.kube/internal/retry]
          deny: *project
        shell:
          files: ["**/internal/shell/*.go", "!$test"]
          list-mode: lax
          allow: [ferry.kube/internal/stream, ferry.kube/internal/retry]
          deny: *project
        helper:
          files: ["**/internal/helper/*.go", "!$test"]
          list-mode: lax
          allow:
            - ferry.kube/internal/fstree$
            - ferry.kube/internal/shell
            - ferry.kube/internal/stream
            - ferry.kube/internal/target
            - ferry.kube/internal/retry
          deny: *project
        localfs:
          files: ["**/internal/fstree/localfs/*.go", "!$test"]
          list-mode: lax
          allow: [ferry.kube/internal/fstree$, ferry.kube/internal/fstree/blockhash]
          deny: *project
        podfs:
          files: ["**/internal/fstree/podfs/*.go", "!$test"]
          list-mode: lax
          allow:
            - ferry.kube/internal/fstree$
            - ferry.kube/internal/fstree/blockhash
            - ferry.kube/internal/helper
            - ferry.kube/internal/shell
            - ferry.kube/internal/stream
            - ferry.kube/internal/target
            - ferry.kube/internal/retry
          deny: *project
        plan:
          files: ["**/internal/transfer/plan/*.go", "!$test"]
          list-mode: lax
          allow: [ferry.kube/internal/fstree$]
          deny: *project
        delta:
          files: ["**/internal/transfer/delta/*.go", "!$test"]
          list-mode: lax
          allow: [ferry.kube/internal/fstree$, ferry.kube/internal/fstree/blockhash]
          deny:
            - { pkg: ferry.kube, desc: imports point down the list in docs/architecture.md }
            - { pkg: context, desc: this package decides; its caller does the I/O }
            - { pkg: os, desc: this package decides; its caller does the I/O }
        scan:
          files: ["**/internal/transfer/scan/*.go", "!$test"]
          list-mode: lax
          allow: [ferry.kube/internal/fstree$, ferry.kube/internal/transfer/plan]
          deny: *project
        transfer:
          files: ["**/internal/transfer/*.go", "!$test"]
          list-mode: lax
          allow:
            - ferry.kube/internal/fstree$
            - ferry.kube/internal/fstree/blockhash
            - ferry.kube/internal/transfer/delta
            - ferry.kube/internal/transfer/plan
            - ferry.kube/internal/transfer/scan
            - ferry.kube/internal/retry
          deny: *project
        command:
          files: ["**/internal/command/*.go", "!$test"]
          list-mode: lax
          allow:
            - ferry.kube/internal/fstree$
            - ferry.kube/internal/shell
            - ferry.kube/internal/stream
            - ferry.kube/internal/kube
            - ferry.kube/internal/retry
          deny: *project
        host:
          files: ["**/internal/host/*.go", "!$test"]
          list-mode: lax
          allow:
            - ferry.kube/internal/command
            - ferry.kube/internal/fstree$
            - ferry.kube/internal/shell
            - ferry.kube/internal/stream
            - ferry.kube/internal/target
          deny: *project
        drain:
          files: ["**/internal/drain/*.go", "!$test"]
          list-mode: lax
          allow:
            - ferry.kube/internal/drain/forecast
            - ferry.kube/internal/drain/limit
            - ferry.kube/internal/drain/state
            - ferry.kube/internal/kube
            - ferry.kube/internal/retry
          deny: *project
        drain-forecast:
          files: ["**/internal/drain/forecast/*.go", "!$test"]
          list-mode: lax
          allow: [ferry.kube/internal/drain/state, ferry.kube/internal/kube]
          deny: *project
        drain-limit:
          files: ["**/internal/drain/limit/*.go", "!$test"]
          list-mode: lax
          allow: [ferry.kube/internal/kube]
          deny: *project
        drain-state:
          files: ["**/internal/drain/state/*.go", "!$test"]
          list-mode: lax
          allow: [ferry.kube/internal/kube, ferry.kube/internal/retry]
          deny: *project
        no-io:
          files: ["**/internal/{transfer/plan,drain/forecast,drain/limit,drain/state}/*.go", "!$test"]
          deny:
            - { pkg: context, desc: &no-io this package decides; its caller does the I/O }
            - { pkg: io$, desc: *no-io }
            - { pkg: os, desc: *no-io }
            - { pkg: github.com/hashicorp/go-hclog, desc: *no-io }
        product:
          files: ["!$test"]
          deny:
            - { pkg: k8s.io/client-go/kubernetes, desc: a Clientset doubles the size and start-up time }
            - { pkg: k8s.io/client-go/tools/remotecommand, desc: it takes a lost status for a success; use internal/stream }
  exclusions:
    presets: [std-error-handling]
    rules:
      - { linters: [forbidigo], path-except: 'internal/(transfer/(delta|plan)|drain/(forecast|limit|state))/' }
formatters:
  enable: [gofmt]
