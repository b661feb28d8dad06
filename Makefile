PYTHON ?= python3
BIN := .venv/bin

.PHONY: run test test-install lint

run: .venv/installed
	$(BIN)/cfvqa demo

# Tests start many processes, which should not each compile the package.
test: lint
	$(BIN)/python -m compileall -q cfvqa_core
	$(BIN)/pytest

test-install: .venv/installed-dev
	$(BIN)/pytest tests/installed.py $(PYTEST_FLAGS)

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

.venv/installed: requirements.txt pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install -q -r requirements.txt -e .
	touch $@

.venv/installed-dev: requirements-dev.txt .venv/installed
	$(BIN)/pip install -q -r requirements-dev.txt
	touch $@
