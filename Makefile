BIN := $(CURDIR)/.venv/bin
export PATH := $(BIN):$(PATH)

.PHONY: setup demo test lint

setup: .venv/.ready

.venv/.ready: environment.yml setup.cfg scripts/setup.sh
	scripts/setup.sh
	touch $@

demo: setup
	scripts/demo.sh

test: lint
	"$(BIN)/python" -m pytest

lint: setup
	"$(BIN)/ruff" check .
	"$(BIN)/ruff" format --check .
	"$(BIN)/mypy"
