export WAVEGATE_TOOLS ?= $(HOME)/.cache/wavegate-tools
export PATH := $(WAVEGATE_TOOLS)/bin:$(PATH)

MAKEFLAGS += --no-print-directory
JOBS ?= $(shell nproc)
WAVEGATE := $(or $(CARGO_TARGET_DIR),target)/debug/wavegate

.PHONY: demo test lint bench windows example example-hip fixtures googletest suites
.DELETE_ON_ERROR:

# Plans the example, runs it on the CPU as two shards, and reports.
demo: example
	cargo build --locked
	$(WAVEGATE) plan
	$(WAVEGATE) plan --format matrix
	$(WAVEGATE) plan --runner cpu_linux --out build/plan.json
	$(WAVEGATE) run --plan build/plan.json --shard 1/2
	$(WAVEGATE) run --plan build/plan.json --shard 2/2
	$(WAVEGATE) report --format html > build/report.html
	$(WAVEGATE) report

# Tests that need more than apt and cargo are ignored; .ci/run prepares and runs those too.
test: example fixtures
	cargo test --locked $(TEST_FLAGS)

lint: install-lint
	cargo fmt --check
	cargo clippy --locked --all-targets -- -D warnings
	scripts/lint.sh

bench: export WAVEGATE_CORPUS ?= $(wildcard ../shared/data)
bench: install-bench install-suites example fixtures
	cmake --build build/examples --target cases
	cargo build --release --locked
	bench-python benches/bench.py $(BENCH)

windows: install-windows
	scripts/windows.sh

example: install-example
	cmake -S examples -B build/examples --log-level=WARNING
	cmake --build build/examples --parallel $(JOBS)

# Builds without a GPU, but needs one to run.
example-hip: example install-hip
	cmake -S examples -B build/examples --log-level=WARNING
	cmake --build build/examples --target hip_tests

# A second make, because which Catch2 there is can only be seen after the install.
fixtures: install-example
	$(MAKE) --jobs $(JOBS) --file tests/fixtures/Makefile

googletest: install-googletest
	$(MAKE) --jobs $(JOBS) --file tests/fixtures/googletest.mk

suites: install-suites
	$(MAKE) --file tests/fixtures/Makefile $(addprefix build/fixtures/,mpi kernel boost benchmark)

install-%:
	@scripts/install.sh $*
