PYTHON ?= python3
BIN := .venv/bin
READY := .venv/.installed

.PHONY: run test lint bench

# For another study or target: make run ARGS="--config study=cifar10-quick"
run: $(READY)
	$(BIN)/pcprobe run --cores all $(ARGS)

test: $(READY)
	$(BIN)/pytest --numprocesses 2 --dist worksteal $(ARGS)

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

bench: $(READY)
	$(BIN)/python benchmarks/study.py $(ARGS)

$(READY): pyproject.toml envs/constraints.txt
	@$(PYTHON) scripts/check_system.py
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --constraint envs/constraints.txt --editable ".[dev,slurm]"
	touch $@
