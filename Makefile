PLATFORM ?= $(shell go env GOHOSTOS)_$(shell go env GOHOSTARCH)
PLATFORMS := linux_amd64 linux_arm64 darwin_amd64 darwin_arm64
VERSION := $(shell sed -n 's/^version: //p' galaxy.yml)
GALAXY_ARCHIVE := dist/ferry-kube-$(VERSION).tar.gz
FULL_ARCHIVE := dist/ferry-kube-$(VERSION)-all-platforms.tar.gz
SOURCE_ARCHIVE := dist/lint/ferry-kube-source.tar.gz
# The smaller of the two that runs on this machine.
ARCHIVE := $(if $(filter linux_amd64,$(PLATFORM)),$(GALAXY_ARCHIVE),$(FULL_ARCHIVE))
TOOLS := tests/cluster/tools
PACK := $(if $(shell command -v ansible-galaxy),,$(TOOLS) client) scripts/pack
WITH_PYTHON := $(if $(shell command -v python3),,$(TOOLS) client)
CHANGELOG := $(TOOLS) client python3 scripts/changelog.py
PYTHON_TESTS := python3 -B -m unittest discover --verbose --start-directory tests/unit
# Shell scripts at any depth, known by their names or by their shebang lines.
SCRIPT_DIRS := .ci internal modules plugins scripts tests
SCRIPTS = $(sort $(shell find $(SCRIPT_DIRS) -name '*.sh'; grep -rIlE '^.!/(usr/)?bin/(env )?(ba)?sh$$' $(SCRIPT_DIRS)))

# Nothing of the machine or the checkout goes into an executable. plugins/plugin_utils/build.py builds the same way.
# Tests and linters get these settings too, and so need not compile the libraries again.
export CGO_ENABLED := 0
export GOFLAGS := -mod=readonly -trimpath
export GOWORK := off
export GOAMD64 := v1
export GOARM64 := v8.0
go-for = GOOS=$(word 1,$(subst _, ,$1)) GOARCH=$(word 2,$(subst _, ,$1)) go $2

# RUN=pattern picks Go tests or benchmarks by name, and SCENARIO=name a scenario of tests/molecule.
RUN ?= .
# ROW='NAME...' picks rows of tests/matrix/rows.
# CORE=false leaves kubernetes.core out of the benchmarks.
CORE ?= true
# The soak plays ROUNDS rounds, with the seeds from SEED on.
ROUNDS ?= 500
SEED ?= 1
# Each fuzz test searches for FUZZTIME.
FUZZTIME ?= 2m
# RACE=true runs the unit tests under the race detector, which needs a C compiler.
RACE ?= false
# These have no goroutine and no shared state. The detector would make their loops over bytes take minutes.
NOT_INSTRUMENTED := transfer/delta fstree/blockhash
race-flags = $(if $(filter true,$(RACE)),-race $(NOT_INSTRUMENTED:%=-gcflags=ferry.kube/internal/%=-race=false))
# BUILT=true says that "make dist" has just run, so that tests need not pack the archives again.
unless-built = $(if $(filter true,$(BUILT)),,$1)

.PHONY: build build-all dist install demo lint sanity docs changelog clean
.PHONY: test unit integration molecule matrix soak soak-control fuzz bench
.PHONY: $(GALAXY_ARCHIVE) $(FULL_ARCHIVE) $(SOURCE_ARCHIVE)
.NOTPARALLEL:

build: build-$(PLATFORM)

build-all: $(PLATFORMS:%=build-%)

build-%:
	$(call go-for,$*,build) -buildvcs=false -ldflags='-s -w' -o plugins/bin/$*/ \
		./modules/k8s_cp ./modules/k8s_drain ./modules/k8s_exec

$(GALAXY_ARCHIVE): build-linux_amd64
	$(PACK) $@ linux_amd64
	@test $$(wc -c <$@) -lt 20000000 || { echo "$@ is over Galaxy's limit of 20 MB" >&2; exit 1; }

$(FULL_ARCHIVE): build-all
	$(PACK) $@ $(PLATFORMS)

$(SOURCE_ARCHIVE):
	$(PACK) $@

# REPOSITORY=URL names the repository in the archives. The default is the git remote "origin".
dist: $(GALAXY_ARCHIVE) $(FULL_ARCHIVE)
	@test -n "$$(scripts/repository)" || printf '%s\n' >&2 \
		'The archives name no repository, as REPOSITORY is not set and no git remote "origin" has a web address.' \
		'They can be installed, but Galaxy will refuse them. To publish, run: make dist REPOSITORY=https://HOST/PATH'

# It goes where the user's own Ansible looks for collections.
install: build
	scripts/pack dist/own/ferry-kube-$(VERSION).tar.gz $(PLATFORM)
	ansible-galaxy collection install --force --offline dist/own/ferry-kube-$(VERSION).tar.gz

demo: $(call unless-built,$(ARCHIVE))
	tests/cluster/with $(ARCHIVE) ansible-playbook examples/demo.yml

# The unit tests and molecule start together, and must not both install the tools.
test: $(call unless-built,dist)
	$(TOOLS) client true
	$(TOOLS) oldest true
	tests/cluster/hold tests/run

# Lint runs go vet, so the tests do not: it would analyse all libraries once more.
# Python's tests run under the newest and the oldest ansible-core, unless RUN picks Go tests.
unit:
	$(if $(filter true,$(RACE)),CGO_ENABLED=1) $(WITH_PYTHON) \
		go run ./tests/gotest $(race-flags) -vet=off -run '$(RUN)' ./...
ifeq ($(RUN),.)
	$(TOOLS) client $(PYTHON_TESTS)
	$(TOOLS) oldest $(PYTHON_TESTS)
endif

fuzz:
	tests/fuzz '$(FUZZTIME)' '$(RUN)'

# The throwaway cluster has no network, so what the tests need is fetched first.
on-cluster = go mod download && tests/cluster/with $(ARCHIVE)
go-test-on-cluster = $(on-cluster) go test -vet=off -tags integration -count 1 -parallel 6 -v ./tests/integration

integration: $(call unless-built,$(ARCHIVE))
	$(on-cluster) tests/integration/run '$(RUN)'

soak: $(ARCHIVE)
	$(on-cluster) tests/integration/run TestSoak -test.timeout 0 -rounds $(ROUNDS) -seed $(SEED)

soak-control:
	tests/cluster/hold tests/integration/soak-control

matrix: $(call unless-built,$(ARCHIVE))
	tests/matrix/run $(ARCHIVE) $(ROW)

bench: export FERRY_TEST_CHART := $(CURDIR)/docs/performance.svg
bench: $(ARCHIVE)
	$(go-test-on-cluster) -timeout 4h -run '^$$' -core=$(CORE) -benchtime 1x -bench '$(RUN)'

molecule: $(call unless-built,$(ARCHIVE) $(if $(filter-out install,$(SCENARIO)),,dist))
	$(TOOLS) oldest true
	tests/cluster/with $(ARCHIVE) tests/molecule/run $(SCENARIO)

vet-%:
	$(call go-for,$*,vet) ./...

# mypy and ansible-lint need the collection under its name.
# "go list" fails if an archive lacks a package that it imports.
# golangci-lint caches findings with their paths, and cannot see a "nolint" in another checkout that is gone.
lint: export GOLANGCI_LINT_CACHE := $(CURDIR)/dist/.golangci-lint
lint: export ANSIBLE_COLLECTIONS_PATH := $(CURDIR)/dist/lint
lint: $(PLATFORMS:%=vet-%) $(SOURCE_ARCHIVE) sanity
	$(CHANGELOG) check
	$(TOOLS) lint golangci-lint run
	$(TOOLS) lint shellcheck $(SCRIPTS)
	$(TOOLS) lint actionlint
	$(TOOLS) lint ruff check
	$(TOOLS) lint ruff format --check
	$(TOOLS) client ansible-galaxy collection install --force --offline $(SOURCE_ARCHIVE)
	go -C dist/lint/ansible_collections/ferry/kube list -deps ./... >/dev/null
	MYPYPATH=dist/lint $(TOOLS) lint mypy --package ansible_collections.ferry.kube.plugins
	$(TOOLS) lint mypy scripts/changelog.py tests/cluster/registry.py
	$(TOOLS) client ansible-lint

sanity: $(SOURCE_ARCHIVE)
	$(TOOLS) lint $(TOOLS) client scripts/sanity $(SOURCE_ARCHIVE)
	$(TOOLS) lint $(TOOLS) oldest scripts/sanity $(SOURCE_ARCHIVE)

docs: changelog
	go run ./tests/docs/reference

changelog:
	$(CHANGELOG) write

clean:
	rm -rf dist plugins/bin
