PLATFORM ?= $(shell go env GOHOSTOS)_$(shell go env GOHOSTARCH)
VERSION := $(shell sed -n 's/^version: //p' galaxy.yml)
ARCHIVE := $(CURDIR)/dist/ferry-kube-$(VERSION).tar.gz
TOOLS := tests/cluster/tools
SCRIPTS := .ci/run $(TOOLS) tests/cluster/cluster tests/cluster/with $(wildcard internal/*/*.sh internal/*/testdata/dispatch plugins/modules/*.sh)

# RUN=pattern picks tests by name.
RUN ?= .

.PHONY: build dist demo test unit integration lint clean
.NOTPARALLEL:

build:
	CGO_ENABLED=0 GOOS=$(word 1,$(subst _, ,$(PLATFORM))) GOARCH=$(word 2,$(subst _, ,$(PLATFORM))) \
		go build -trimpath -ldflags '-s -w' -o plugins/bin/$(PLATFORM)/ ./modules/k8s_cp ./modules/k8s_exec ./modules/k8s_drain

dist: build
	$(if $(shell command -v ansible-galaxy),,$(TOOLS) client) ansible-galaxy collection build --force --output-path dist

demo: dist
	tests/cluster/with "$(ARCHIVE)" ansible-playbook examples/demo.yml

test: unit integration

unit:
	go test -run '$(RUN)' ./...
	python3 -B -m unittest discover --start-directory tests/unit

# The throwaway cluster has no network, so the modules are fetched first.
integration: dist
	go mod download
	tests/cluster/with "$(ARCHIVE)" go test -tags integration -count 1 -parallel 6 -timeout 20m -v -run '$(RUN)' ./tests/integration

# mypy and ansible-lint need the collection under its name.
lint: export ANSIBLE_COLLECTIONS_PATH := $(CURDIR)/dist/lint
lint: dist
	go vet ./...
	$(TOOLS) lint golangci-lint run
	$(TOOLS) lint shellcheck $(SCRIPTS)
	$(TOOLS) lint ruff check
	$(TOOLS) lint ruff format --check
	$(TOOLS) client ansible-galaxy collection install --force --offline "$(ARCHIVE)"
	MYPYPATH=dist/lint $(TOOLS) lint mypy --package ansible_collections.ferry.kube.plugins
	$(TOOLS) lint mypy tests/cluster/registry.py
	$(TOOLS) client ansible-lint

clean:
	rm -rf dist plugins/bin
