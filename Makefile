# docs/testing.md describes the stack and these targets.

PACKAGES ?= ./...
TESTFLAGS ?= -count=1 -timeout 30m

.PHONY: build demo test test-compat lint clean

build:
	go build -o bin/crosscheck ./cmd/crosscheck

demo: build
	scripts/demo

test:
	scripts/test $(TESTFLAGS) $(PACKAGES)

# The same tests, against MariaDB and Cassandra 4.1.
test-compat:
	STACK=compat scripts/test $(TESTFLAGS) $(PACKAGES)

lint:
	go vet $(PACKAGES)
	scripts/tool golangci-lint run $(PACKAGES)
	scripts/tool shellcheck --external-sources --check-sourced $$(find scripts -maxdepth 1 -type f) .ci/run

# Stops every stack, and deletes its data and installs.
clean:
	scripts/stack purge
	rm -rf bin
