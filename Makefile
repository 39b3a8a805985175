# A thin front for CMake and scripts/. Everything that it makes is under build/.

JOBS ?= $(shell nproc)
TEST_WORKERS ?= 2
FUZZ_SECONDS ?= 60
SOAK_FAULTS ?= 5000
PYTEST_ARGS ?=
BENCH_ARGS ?=
PREFIX ?= /usr/local
export BINLANE_CACHE ?= $(HOME)/.cache/binlane
TOOLS = $(BINLANE_CACHE)/venv/bin
BUILD = JOBS=$(JOBS) scripts/build.sh

.NOTPARALLEL:
.PHONY: all setup demo test test-unit test-e2e test-threads test-builds conformance lint fuzz
.PHONY: soak bench install package docs abi abi-baseline clean

all:
	@$(BUILD) build -DBINLANE_TESTS=OFF

setup:
	@scripts/setup.sh build

demo:
	@scripts/setup.sh build servers python
	@$(BUILD) build -DBINLANE_TESTS=OFF
	@PYTHONPATH=tests/e2e $(TOOLS)/python scripts/demo.py

test: test-unit test-e2e test-threads

test-builds:
	@scripts/setup.sh build servers test python
	@$(BUILD) build -DBINLANE_TESTS=ON
	@$(BUILD) build/sanitized -DBINLANE_TESTS=ON -DBINLANE_SANITIZE=address,undefined \
		-DCMAKE_BUILD_TYPE=Debug -DCMAKE_C_FLAGS=-O1

test-unit: test-builds
	cd build && ctest --output-on-failure --no-tests=error -j $(JOBS)
	cd build/sanitized && ctest --output-on-failure --no-tests=error -j $(JOBS)

test-e2e: test-builds
	BINLANE=$${BINLANE:-build/sanitized/binlane} BINLANE_RELEASE=build/binlane \
		$(TOOLS)/pytest tests/e2e -n $(TEST_WORKERS) --dist loadfile $(PYTEST_ARGS)

# All threads under ThreadSanitizer, whose older releases need fixed addresses. This build is also
# the portable one, which the tests compare with the optimised program.
test-threads: test-builds
	@$(BUILD) build/threads -DBINLANE_SANITIZE=thread -DCMAKE_BUILD_TYPE=Debug \
		-DCMAKE_C_FLAGS=-O1 -DBINLANE_PORTABLE=ON
	BINLANE=build/threads/binlane BINLANE_RELEASE=build/binlane \
		$$(setarch -R true && echo setarch -R) $(TOOLS)/pytest \
		tests/e2e/test_threads.py tests/e2e/test_parallel.py tests/e2e/test_snapshot_threads.py \
		-n $(TEST_WORKERS) --dist loadfile $(PYTEST_ARGS)

soak:
	@scripts/setup.sh build servers test python
	@$(BUILD) build
	BINLANE=build/binlane BINLANE_FAULTS=$(SOAK_FAULTS) $(TOOLS)/pytest tests/e2e/test_soak.py \
		tests/e2e/test_target_soak.py -n $(TEST_WORKERS) -rP $(PYTEST_ARGS)

bench:
	@scripts/setup.sh build servers python bench
	@$(BUILD) build
	@$(TOOLS)/python -m bench $(BENCH_ARGS)

conformance:
	@scripts/setup.sh build servers python java
	@$(BUILD) build
	BINLANE=build/binlane $(TOOLS)/pytest tests/conformance $(PYTEST_ARGS)

lint:
	@scripts/setup.sh build test clang python
	@JOBS=$(JOBS) scripts/lint.sh

fuzz:
	@scripts/setup.sh build clang
	@CC=clang $(BUILD) build/fuzz -DBINLANE_FUZZ=ON -DCMAKE_BUILD_TYPE=RelWithDebInfo
	@JOBS=$(JOBS) scripts/fuzz.sh $(FUZZ_SECONDS)

install: all
	DESTDIR="$(DESTDIR)" cmake --install build --prefix "$(PREFIX)"
	@if [ -z "$(DESTDIR)" ] && [ "$(PREFIX)" = /usr/local ]; then ldconfig || true; fi

package:
	@scripts/setup.sh build package
	@JOBS=$(JOBS) packaging/build-deb.sh

docs: all
	build/manual/generate markdown docs/commands.md

abi:
	@JOBS=$(JOBS) scripts/abi.sh check

abi-baseline:
	@JOBS=$(JOBS) scripts/abi.sh save

clean:
	rm -rf build
