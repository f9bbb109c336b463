# docs/testing.md describes the stack and these targets.

# Go fetches the release that go.mod names, unless it is that or newer.
export GOTOOLCHAIN := auto
OLDEST_GO := go1.26.8

PACKAGES ?= ./...
TESTFLAGS ?= -count=1 -timeout 30m -parallel 4

# Tests behind these build tags need a stack or a program of their own.
TAGS := browser,chaos,cluster,secure
SEED ?= 1

.PHONY: build demo test test-compat test-oldest-go test-browser test-secure test-cluster chaos chaos-short bench lint clean

build:
	go build -o bin/crosscheck ./cmd/crosscheck

demo: build
	scripts/demo

test:
	scripts/test $(TESTFLAGS) $(PACKAGES)

# The same tests, against MariaDB and Cassandra 4.1.
test-compat:
	STACK=compat scripts/test $(TESTFLAGS) $(PACKAGES)

# The one package that has other code for an older Go.
test-oldest-go:
	GOTOOLCHAIN=$(OLDEST_GO) scripts/test $(TESTFLAGS) ./readers/mysql

# The web page, in Chromium.
test-browser:
	scripts/test $(TESTFLAGS) -tags browser -run Browser ./tests/server

# SELECT-only users, passwords and TLS.
test-secure:
	STACK=secure scripts/test $(TESTFLAGS) -tags secure ./tests/secure

# Three Cassandra nodes, of which one goes down.
test-cluster:
	STACK=cluster scripts/test $(TESTFLAGS) -tags cluster ./tests/cluster

# Live writes, while workers die and servers restart.
chaos:
	STACK=chaos scripts/test $(TESTFLAGS) -tags chaos -v ./tests/chaos -seed $(SEED)

chaos-short:
	STACK=chaos scripts/test $(TESTFLAGS) -tags chaos -v -short ./tests/chaos -seed $(SEED)

bench:
	scripts/bench $(BENCHFLAGS)

# A cache that checkouts share replays findings with another checkout's paths, past their nolint marks.
lint: export GOLANGCI_LINT_CACHE := $(CURDIR)/.stack/lint-cache
lint:
	go vet -tags $(TAGS) $(PACKAGES)
	scripts/tool golangci-lint run --build-tags $(TAGS) $(PACKAGES)
	GOTOOLCHAIN=$(OLDEST_GO) scripts/tool golangci-lint run ./readers/mysql
	scripts/tool shellcheck --external-sources --check-sourced $$(find scripts -maxdepth 1 -type f) .ci/run
	scripts/tool ruff check --no-cache bench/spark
	scripts/tool ruff format --no-cache --check bench/spark
	scripts/tool mypy --config-file bench/spark/mypy.ini bench/spark

# Stops every stack, and deletes its data and installs.
clean:
	scripts/stack purge
	rm -rf bin
