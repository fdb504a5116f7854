PYTHON ?= python3
BIN := .venv/bin
EXTRAS := train,ray,llm,dev
INSTALL := $(BIN)/pip install --quiet --no-compile --constraint requirements.lock

.PHONY: demo test lint wheel lock

demo: .venv/core
	$(BIN)/curate dg --group muslim corpora/sample.jsonl -o demo --overwrite

test: .venv/dev
	$(BIN)/python -m compileall -q curate
	OMP_NUM_THREADS=1 $(BIN)/pytest -n 2 --dist worksteal

lint: .venv/dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# The main job as a user runs it: from the wheel, outside the checkout, with the newest libraries.
wheel: | $(BIN)/python
	rm -rf dist
	$(BIN)/pip wheel --quiet --no-deps --wheel-dir dist .
	scratch=$$(mktemp -d) && trap 'rm -rf "$$scratch"' EXIT && cd "$$scratch" \
	&& $(PYTHON) -m venv user && user/bin/pip install --quiet --no-compile "$(CURDIR)"/dist/*.whl \
	&& cp "$(CURDIR)/corpora/sample.jsonl" . && user/bin/curate dg --group muslim sample.jsonl \
	&& user/bin/curate undo sample.dg-muslim -o restored.jsonl && cmp sample.jsonl restored.jsonl

# The tests' figures were checked with this torch.
lock:
	rm -rf .venv && $(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet torch==2.13.0 --editable '.[$(EXTRAS)]'
	$(BIN)/pip freeze --exclude-editable | sed 's/+cpu$$//' > requirements.lock

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/core: pyproject.toml requirements.lock curate/text/_loops.c | $(BIN)/python
	$(INSTALL) --editable .
	touch $@

.venv/dev: pyproject.toml requirements.lock curate/text/_loops.c | $(BIN)/python
	$(INSTALL) --editable '.[$(EXTRAS)]'
	touch $@ .venv/core
