PYTHON ?= python$(shell cat .python-version)
BIN := $(CURDIR)/.venv/bin
export PATH := $(BIN):$(PATH)

.PHONY: setup demo test lint

setup: .venv/.ready

.venv/.ready: setup.cfg .python-version
	"$(PYTHON)" -m venv .venv
	"$(BIN)/python" -m pip install --quiet --editable ".[dev]"
	"$(BIN)/dialkpg" install-fairseq
	touch $@

demo: setup
	scripts/demo.sh

test: lint
	"$(BIN)/python" -m pytest

lint: setup
	"$(BIN)/ruff" check .
	"$(BIN)/ruff" format --check .
	"$(BIN)/mypy"
	"$(BIN)/lint-imports"
