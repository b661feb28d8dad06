PYTHON ?= python3
BIN := .venv/bin

# The longest test files: whole journeys in a browser, real segmenters, and kills. CI runs them too.
SLOW := tests/web/explorer/test_explorer_browser.py tests/web/organiser/test_organiser_browser.py \
	tests/web/model/test_model_browser.py tests/web/participant/test_server.py \
	tests/web/participant/test_participant_browser.py tests/web/server/test_roles_browser.py \
	tests/web/participant/test_access_browser.py tests/web/participant/test_mishaps_browser.py \
	tests/authoring/test_object_groups.py tests/authoring/test_stopped_builds.py \
	tests/api/test_kills.py tests/notebook/test_example_notebook.py

.PHONY: run test test-slow test-install lint

run: .venv/installed
	$(BIN)/cfvqa demo

# Tests start many processes, which should not each compile the package.
test: lint
	$(BIN)/python -m compileall -q cfvqa_core
	$(BIN)/pytest $(addprefix --ignore=,$(SLOW))

test-slow: .venv/installed-dev
	$(BIN)/pytest $(SLOW)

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
