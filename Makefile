# Needs only Python 3.11 or later. Everything is installed into .venv.
PYTHON ?= python3
BIN := .venv/bin
GROUPS :=
ARGS ?=
COMPILE = $(BIN)/uv pip compile --quiet --universal --python-version 3.11 --no-header --no-annotate pyproject.toml

.PHONY: chat test lint test-live fit bench install constraints

chat: install
	@$(BIN)/kaiverse chat $(ARGS)

# Many tests start a new process, which is slow if it has to compile the package each time.
test: GROUPS := --group dev
test: install
	PYTHONDONTWRITEBYTECODE= $(BIN)/pytest -n 2 --dist worksteal $(ARGS)

lint: GROUPS := --group dev
lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

test-live: GROUPS := --group dev
test-live: install
	PATH="$(CURDIR)/$(BIN):$$PATH" bash scripts/local_model.sh $(BIN)/pytest -m live -s tests/live $(ARGS)

fit: GROUPS := --group fit
fit: install
	$(BIN)/python -m fitting $(ARGS)

# The peers need older versions of some libraries, so they get an environment and pins of their own.
bench: $(BIN)/uv
	@$(BIN)/uv venv --quiet --allow-existing --python $(BIN)/python .venv-bench
	@$(BIN)/uv pip install --quiet --compile-bytecode --python .venv-bench --constraints benchmarks/constraints.txt --reinstall-package kaiverse . --group peers
	PATH="$(CURDIR)/.venv-bench/bin:$$PATH" $(if $(LIVE),bash scripts/local_model.sh) .venv-bench/bin/python -m benchmarks $(ARGS)

install: $(BIN)/uv
	@$(BIN)/uv pip install --quiet --compile-bytecode --python $(BIN)/python --constraints constraints.txt --editable '.[cards,documents]' $(GROUPS)

$(BIN)/uv:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Kaiverse needs Python 3.11 or later. Try: make PYTHON=python3.12")'
	@echo "Installing into .venv, which takes a minute or two the first time." >&2
	@$(PYTHON) -m venv .venv
	@$(BIN)/python -m pip install --quiet --disable-pip-version-check --constraint constraints.txt uv

constraints: $(BIN)/uv
	$(COMPILE) --all-extras --group dev --output-file constraints.txt
	$(COMPILE) --group peers --output-file benchmarks/constraints.txt
