# Needs only Python 3.11 or newer: every target sets up .venv by itself.
# ARGS goes to the command, as in: make up ARGS="--bots 0"

BIN := .venv/bin
READY := .venv/.ready
BUF := $(BIN)/python tools/pinned.py buf
NEW_BASELINE = proto/baselines/$(shell $(BIN)/greekholdem --version)
STORED_TYPES := $(addprefix --type greekholdem.internal.v1.,Snapshot PreActions OutboxEntry LogSegment StoredAnswers \
	DealSegment Attribution Seating StoredEvidence StoredProfile Tally)
# The longest share of the work is named first, so that no worker is left to finish it alone.
STACK_TESTS := tests/web tests/system tests/releases/programs
LONG_TESTS := $(STACK_TESTS) tests/simulator tests/chaos
SIDE_BY_SIDE := --dist loadfile --no-loadscope-reorder
# Without --use-pep517, the pip of Debian 12 installs a source package with no list of its files.
INSTALL := $(BIN)/python -m pip install -qq --disable-pip-version-check --use-pep517

# Without cached bytecode, each of a stack's processes takes seconds to start.
unexport PYTHONDONTWRITEBYTECODE

.DEFAULT_GOAL := help
.PHONY: help demo up test test-long chaos simulate bench bench-long test-deploy format lint generate baseline lock

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "  make %-13s%s\n", $$1, $$2 }' Makefile

demo: $(READY) ## Let bots play on a throwaway stack, then check the books
	@$(BIN)/greekholdem demo $(ARGS)

up: $(READY) ## Run a lasting stack with bots to watch, with its data in .stack/
	@$(BIN)/greekholdem up --data .stack --bots 12 --chat $(ARGS)

test: $(READY) ## Run all but the long tests, or those in ARGS, on real PostgreSQL and Redis
	$(BIN)/pytest $(or $(ARGS),-n 3 $(SIDE_BY_SIDE) $(addprefix --ignore=,$(LONG_TESTS)))

test-long: $(READY) ## Run the tests that break whole stacks, simulate or drive a browser
ifdef ARGS
	$(BIN)/pytest $(LONG_TESTS) $(ARGS)
else
	$(BIN)/pytest -n 2 $(SIDE_BY_SIDE) $(STACK_TESTS)
	$(BIN)/pytest -n 2 tests/simulator
	@# Alone, since these put a stack under load and time their faults by its leases.
	$(BIN)/pytest tests/chaos
endif

test-deploy: $(READY) ## Test installs, the Helm chart and the Compose file; downloads large tools
	$(BIN)/pytest tests/deploy $(or $(ARGS),-n 2 $(SIDE_BY_SIDE))

chaos: $(READY) ## Break a stack under load, then check that nothing was lost
	@$(BIN)/python -m tests.chaos $(ARGS)

simulate: $(READY) ## Play under seeded faults in virtual time, and check every promise
	@$(BIN)/python -m tests.simulator $(ARGS)

bench: $(READY) ## Measure the headline rates against their baselines; needs an idle machine
	@$(BIN)/python -m benchmarks $(ARGS)

bench-long: $(READY) ## Measure latency, growth, overload and a 20-minute soak
	@$(BIN)/python -m benchmarks.long $(ARGS)

format: $(READY) ## Format the Python and the protos
	$(BIN)/ruff check --fix-only --quiet .
	$(BIN)/ruff format .
	$(BUF) format --write proto

lint: $(READY) ## Check style, types, layers, protos and generated code
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BUF) lint proto
	$(BUF) format --diff --exit-code proto
	for baseline in proto/baselines/*.binpb; do $(BUF) breaking proto --against $$baseline || exit; done
	$(BIN)/python tools/generate.py --check
	$(BIN)/python tools/reference.py --check
	$(BIN)/python tools/monitoring.py --check

generate: $(READY) ## Generate the protos' Python code and reference, and the dashboards
	$(BIN)/python tools/generate.py
	$(BIN)/python tools/reference.py
	$(BIN)/python tools/monitoring.py

baseline: lint ## Promise the public protos and the stored formats as they now are; for a release
	$(BIN)/python -m tests.releases.sample
	$(BUF) build proto --path proto/greekholdem/v1 --exclude-source-info --output $(NEW_BASELINE)-api.binpb
	$(BUF) build proto $(STORED_TYPES) --exclude-source-info --output $(NEW_BASELINE)-stored.binpb

lock: $(READY) ## Recompile the pinned requirements from pyproject.toml
	$(BIN)/uv pip compile pyproject.toml --quiet --universal --python-version 3.11 --extra dev \
		--no-header --no-annotate --output-file requirements-dev.txt $(ARGS)
	$(BIN)/uv pip compile pyproject.toml --quiet --universal --python-version 3.11 --extra archive \
		--extra tracing --constraints requirements-dev.txt --no-header --no-annotate --output-file deploy/requirements.txt

# A .venv holds absolute paths: in a moved or copied checkout it would run the old one's code.
MOVED := $(shell [ -f $(READY) ] && [ "$$(cat $(READY))" != "$$(pwd -P)" ] && echo moved)
.PHONY: moved

$(READY): pyproject.toml requirements-dev.txt $(MOVED)
	@python=$$(sh tools/find-python "$(PYTHON)") && echo "Setting up .venv" >&2 && \
		if [ -n "$(MOVED)" ] || ! $(BIN)/python -m pip --version >/dev/null 2>&1; then \
			"$$python" -m venv --clear .venv >&2; \
		fi
	@$(INSTALL) -r requirements-dev.txt >&2
	@$(INSTALL) --no-deps --editable . >&2
	@pwd -P > $@
