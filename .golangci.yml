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
    - gocognit
    - gocritic
    - misspell
    - modernize
    - nilerr
    - nolintlint
    - revive
    - unconvert
    - unparam
  settings:
    gocognit:
      min-complexity: 25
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
        below-modules:
          files: ["**/internal/**", "!**/modules/**"]
          deny:
            - { pkg: ferry.kube/internal/ansible, desc: return plain values; the module builds the result }
            - { pkg: ferry.kube/modules, desc: imports point from the modules downwards }
            - { pkg: ferry.kube/internal/command, desc: only the modules use an engine }
            - { pkg: ferry.kube/internal/drain, desc: only the modules use an engine }
            - { pkg: ferry.kube/internal/transfer, desc: only the modules use an engine }
        below-engines:
          files: ["**/internal/{ansible,kube,stream,target}/**"]
          deny:
            - { pkg: ferry.kube/internal/stream, desc: only the engines and modules use streams }
            - { pkg: ferry.kube/internal/target, desc: only the engines and modules choose pods }
        leaves:
          files: ["**/internal/{clock,filemode,filestamp,pick,progress,retry,scratch,wording}/**"]
          deny:
            - { pkg: ferry.kube/internal, desc: "any layer may use these packages, so they use none" }
        product:
          files: ["!$test"]
          deny:
            - { pkg: k8s.io/client-go/kubernetes, desc: a Clientset doubles the size and start-up time }
            - { pkg: k8s.io/client-go/tools/remotecommand, desc: it takes a lost status for a success; use internal/stream }
  exclusions:
    presets: [std-error-handling]
formatters:
  enable: [gofmt]
