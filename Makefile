PYTHON ?= python3
VENV ?= .venv
OUT ?= out
BIN = $(VENV)/bin

.PHONY: help install baselines check-baselines locks check-locks demo test lint bench gallery field reference
.DEFAULT_GOAL := help
.SECONDARY:

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / {printf "  %-16s %s\n", $$1, $$2}' Makefile

$(BIN)/gbic: pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --quiet --editable .
	@touch $@

$(VENV)/with-%: $(BIN)/gbic
	$(BIN)/python -m pip install --quiet --editable ".[$*]"
	@touch $(BIN)/gbic $@

install: $(BIN)/gbic ## Set up gbic in .venv

baselines: $(BIN)/gbic ## Generate the six baselines into out/
	$(BIN)/gbic generate baseline -o $(OUT)

check-baselines: $(BIN)/gbic ## Check that the baselines still give their locked bytes
	$(BIN)/gbic lock --check baseline

demo: $(BIN)/gbic ## Compare three built-in algorithms, and write a report
	$(BIN)/gbic run studies/demo -o $(OUT)

test: $(VENV)/with-test ## Run the tests
	$(BIN)/python -m pytest --numprocesses auto --maxprocesses 4 --dist worksteal --quiet

lint: $(VENV)/with-test $(VENV)/with-lint ## Check style, types and the layers
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

BENCHMARKS ?= generating verifying reading naming scoring ceiling running mining rivals drawing features fitting
bench: $(VENV)/with-bench ## Time everything beside its peers (needs Java, 10 GB of disk and 40 minutes)
	@$(BIN)/python -m compileall -q gbic_cli
	@set -e; for topic in $(BENCHMARKS); do $(BIN)/python benchmarks/$$topic.py; done

LOCKED = $(filter-out %/recommendation.yaml,$(wildcard specs/*/*.yaml))
locks: $(BIN)/gbic ## Write the shipped specs' locks
	$(BIN)/gbic lock $(LOCKED)

check-locks: $(BIN)/gbic ## Check the shipped specs' locks
	$(BIN)/gbic lock --check $(LOCKED)

gallery: $(VENV)/with-test ## Redraw the pictures in docs/
	$(BIN)/python docs/draw_gallery.py
	$(BIN)/python docs/draw_tutorial.py
	$(BIN)/python docs/draw_report.py
	$(BIN)/python docs/draw_form.py

field: $(BIN)/gbic ## Run all the built-in algorithms on every kind of data, and redraw their league map
	$(BIN)/gbic run studies/field -o $(OUT) --no-report
	$(BIN)/gbic plot league $(OUT)/studies-field --by data --dpi 150 -o docs/images/field.png --force

reference: $(BIN)/gbic ## Write docs/spec-reference.md and the editors' schema from the spec's schema
	$(BIN)/python docs/write_reference.py
