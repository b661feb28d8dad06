PYTHON ?= python3
BIN := .venv/bin
# On Linux, torch's usual build brings CUDA libraries. Set this to nothing to take it all the same.
TORCH_INDEX ?= https://download.pytorch.org/whl/cpu

# The longest journeys of their kinds: in a browser, on a cluster and in a notebook. CI runs them too.
SLOW := tests/web/explorer/test_explorer_browser.py tests/web/model/test_model_browser.py \
	tests/web/participant/test_participant_browser.py tests/web/participant/test_access_browser.py \
	tests/authoring/test_object_groups.py tests/authoring/test_stopped_builds.py \
	tests/notebook/test_example_notebook.py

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
	@echo "Downloading packages into .venv, where they take under 3 GB."
	@if [ "$$(uname)" != Linux ]; then :; \
	elif [ -z "$(TORCH_INDEX)" ] || command -v nvidia-smi >/dev/null \
		|| ! $(BIN)/pip install -q --no-deps --retries 0 --index-url "$(TORCH_INDEX)" \
			"$$(grep '^torch==' requirements.txt)" 2>/dev/null; \
	then echo "torch comes in its usual build, which adds about 3 GB of CUDA libraries."; \
	else echo "There is no NVIDIA GPU here, so torch comes in its CPU build."; fi
	$(BIN)/pip install -q -r requirements.txt -e .
	touch $@

.venv/installed-dev: requirements-dev.txt .venv/installed
	$(BIN)/pip install -q -r requirements-dev.txt
	touch $@
