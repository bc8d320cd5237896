PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
PIP := $(BIN)/python -m pip install --quiet --constraint constraints.txt
TORCH := $(shell grep '^torch==' constraints.txt)

.PHONY: demo test test-heavy lint

demo: $(VENV)/installed
	$(BIN)/python examples/demo/typeset.py out/demo-papers
	$(BIN)/python examples/demo/glossary.py out/demo-glossary.yaml
	$(BIN)/predcouncil map out/demo-papers --out out/demo --council light --glossary out/demo-glossary.yaml

test: $(VENV)/installed
	$(BIN)/pytest -m "not heavy" --numprocesses 2 --dist loadfile

test-heavy: $(VENV)/installed
	$(BIN)/pytest -m heavy --durations=15

lint: $(VENV)/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# On Linux, PyPI's torch brings 5 GB of CUDA. With no NVIDIA driver, take the CPU build: from pip's own sources, or
# else from PyTorch's.
$(VENV)/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv $(VENV)
	[ "$$(uname)" != Linux ] || command -v nvidia-smi >/dev/null || $(PIP) $(TORCH)+cpu 2>/dev/null \
		|| $(PIP) --no-deps --index-url https://download.pytorch.org/whl/cpu $(TORCH) || true
	$(PIP) --editable ".[dev]"
	touch $@
