PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint

demo: .venv/core
	$(BIN)/curate dg --group muslim corpora/sample.jsonl -o demo --overwrite

test: .venv/dev
	$(BIN)/python -m compileall -q curate
	OMP_NUM_THREADS=1 $(BIN)/pytest -n 2

lint: .venv/dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/core: pyproject.toml curate/text/_loops.c | $(BIN)/python
	$(BIN)/pip install --quiet --editable .
	touch $@

# The tests' figures were checked with this torch.
.venv/dev: pyproject.toml curate/text/_loops.c | $(BIN)/python
	$(BIN)/pip install --quiet torch==2.13.0 --editable '.[train,ray,dev]'
	touch $@ .venv/core
