PYTHON ?= python3
BIN := .venv/bin
UV := $(BIN)/uv --quiet
COMPILE := $(UV) pip compile pyproject.toml --universal --python-version 3.11 --no-header --no-annotate
export TIKTOKEN_CACHE_DIR := $(CURDIR)/.cache/tiktoken

.PHONY: setup demo test lint lock benchmark-setup

setup: .venv/.dev .cache/tiktoken

demo: .venv/.core .cache/tiktoken
	@$(BIN)/conversation-memory demo

test: setup
	$(BIN)/pytest -q -n 2

lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

benchmark-setup: setup
	$(UV) pip install --python $(BIN)/python --constraint requirements.lock --group benchmark

lock: | $(BIN)/uv
	$(COMPILE) --extra all --group dev --group benchmark --output-file requirements.lock

$(BIN)/uv:
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet uv

.venv/.core: pyproject.toml requirements.lock | $(BIN)/uv
	$(UV) pip install --python $(BIN)/python --constraint requirements.lock --editable .
	@touch $@

.venv/.dev: .venv/.core
	$(UV) pip install --python $(BIN)/python --constraint requirements.lock --editable '.[all]' --group dev
	@touch $@

.cache/tiktoken: | $(BIN)/uv
	$(BIN)/python scripts/fetch_vocabularies.py $@
