PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/uv pip install --quiet --python $(BIN)/python --constraints constraints.txt

.PHONY: demo test lint soak benchmark-tools reference pins

demo: .venv/product
	$(BIN)/ls-consensus demo

test: .venv/test
	$(BIN)/pytest

soak: benchmark-tools
	$(BIN)/pytest -m soak

lint: .venv/test
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-logo

benchmark-tools: .venv/test
	$(INSTALL) --group benchmark

reference: .venv/product
	$(BIN)/python docs/generate_reference.py > docs/reference.md

pins: $(BIN)/uv
	$(BIN)/uv pip compile --quiet --universal --python-version 3.11 --no-header --no-annotate \
		--all-extras --group test --group benchmark pyproject.toml --output-file constraints.txt

$(BIN)/uv:
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint constraints.txt uv

.venv/product: pyproject.toml constraints.txt | $(BIN)/uv
	$(INSTALL) --editable '.[structures]'
	touch $@

.venv/test: .venv/product
	$(INSTALL) --group test
	touch $@
