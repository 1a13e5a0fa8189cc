# A thin front for CMake and scripts/. The comments with two hashes are what `make help` prints.

JOBS ?= $(shell nproc)
# The distribution's own Python, which is the one that sees the packages of scripts/setup.
PYTHON ?= /usr/bin/python3
export JOBS PYTHON
FUZZ_SECONDS ?= 60

# CMake's makefiles get their parallelism from JOBS, not from this make.
CMAKE := MAKEFLAGS=--no-print-directory cmake

.PHONY: all demo test test-all test-unit test-e2e test-conda test-builds fuzz lint format bench clean help
.NOTPARALLEL:

all: ## build the optimised build/dscope and build/libdscope.so
	@scripts/setup --check build
	@test -f build/Makefile -o -f build/build.ninja || $(CMAKE) -S . -B build
	@$(CMAKE) --build build --parallel $(JOBS) --target dscope libdscope

demo: setup-demo all ## install what is missing, build, and trace a small Ruby program
	build/dscope -s examples/ruby_calls.d -c 'ruby examples/anagrams.rb'

test: test-unit test-e2e ## install what is missing and run the tests

test-all: test test-conda test-builds ## and those on conda-forge's runtimes and Debian's sources

test-unit: setup-test configure-unit ## only the unit tests, under ASan and UBSan
	@$(CMAKE) --build build-unit --parallel $(JOBS)
	cd build-unit && ctest --parallel $(JOBS) --output-on-failure --no-tests=error --timeout 300

test-e2e: setup-test all ## only the end-to-end tests; ARGS='-k usdt' picks some
	$(PYTHON) -m pytest --numprocesses $(JOBS) tests/e2e -m 'not conda and not builds' $(ARGS)

test-conda: setup-test all
	@scripts/setup-runtimes
	$(PYTHON) -m pytest --numprocesses $(JOBS) tests/e2e -m conda $(ARGS)

# A file's tests stay in one worker, so that they share what it builds.
test-builds: setup-test setup-sources all ## build Erlang and memcached with dscope as their dtrace
	$(PYTHON) -m pytest --numprocesses $(JOBS) --dist loadfile tests/e2e -m builds $(ARGS)

fuzz: setup-fuzz ## run each fuzzer for FUZZ_SECONDS; ARGS='script elf' picks some
	@$(CMAKE) -S . -B build-fuzz -DDSCOPE_FUZZ=ON -DCMAKE_C_COMPILER=clang --log-level=WARNING
	@$(CMAKE) --build build-fuzz --parallel $(JOBS) --target fuzzers
	scripts/fuzz build-fuzz $(FUZZ_SECONDS) $(ARGS)

lint: setup-lint configure-unit ## check the format and run the linters
	@$(CMAKE) --build build-unit --parallel $(JOBS) --target runtime
	scripts/lint build-unit

format: setup-lint ## format all C and C++ in place
	scripts/lint --format

bench: setup-bench all ## measure dscope beside other tracers; ARGS='usdt printf' picks rows
	$(PYTHON) bench/run.py $(ARGS)

clean: ## remove all that was built
	rm -rf build build-unit build-fuzz

help: ## list these targets
	@awk -F ':.*## ' '/^[a-z0-9-]+:.*## / { printf "  make %-10s %s\n", $$1, $$2 }' Makefile

setup-%:
	@scripts/setup build $*

.PHONY: configure-unit
configure-unit:
	@$(CMAKE) -S . -B build-unit -DDSCOPE_UNIT_TESTS=ON --log-level=WARNING
