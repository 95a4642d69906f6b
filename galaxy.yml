---
# scripts/pack adds "repository", which Galaxy requires, to the archives.
namespace: ferry
name: kube
version: 0.2.0
readme: README.md
authors:
  - The ferry.kube maintainers
description: Copy files, run commands and drain nodes in Kubernetes, with results that can be trusted
license:
  - GPL-3.0-or-later
tags:
  - cloud
  - infrastructure
  - kubernetes
  - k8s
build_ignore:
  - ".*"
  - "*_test.go"
  - "*/testdata"
  - Makefile
  - dist
  - internal/drain/fake
  - internal/fstree/fstreetest
  - modules/internal/doccheck
  - pyproject.toml
  - scripts
  - tests
