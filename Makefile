PYTHON ?= python3
BIN = .venv/bin

.PHONY: lab demo test test-full pictures

lab: .venv/installed
	$(BIN)/cbow lab

# The example class is our own code, so it may run where there is no confinement.
demo: .venv/installed
	$(BIN)/python -m grader.examples demo
	$(BIN)/cbow grade demo/submissions --roster demo/roster.csv --out demo/graded --allow-unconfined

test: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/pytest -n 2 --dist loadfile

test-full: .venv/installed
	$(BIN)/pytest -m full --durations 0

pictures: .venv/installed
	$(BIN)/python docs/pictures.py

.venv/installed: pyproject.toml
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable '.[dev]'
	touch $@
