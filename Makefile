PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin

.PHONY: demo test test-jax test-onnx install format bench

demo: $(VENV)/.installed
	$(BIN)/roadseg demo

test: $(VENV)/.dev-installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports --no-cache
	$(BIN)/mypy
	$(BIN)/pytest -n 2

test-jax: $(VENV)/.dev-installed
	$(BIN)/pip install --quiet -c constraints.txt -e '.[jax]'
	$(BIN)/pytest -m slow tests/test_jax.py

test-onnx: $(VENV)/.dev-installed
	$(BIN)/pytest -m slow tests/prediction/test_hand_over.py

install: $(VENV)/.installed

format: $(VENV)/.dev-installed
	$(BIN)/ruff check --fix .
	$(BIN)/ruff format .
	$(BIN)/python docs/settings_reference.py

# The peer needs PyTorch, so it gets an environment of its own.
PEER_VENV ?= $(VENV)/peer
bench: $(VENV)/.installed $(PEER_VENV)/.installed
	$(BIN)/python -m benchmarks.speed --peer $(PEER_VENV)/bin/python

$(PEER_VENV)/.installed: benchmarks/peer/requirements.txt
	$(PYTHON) -m venv $(PEER_VENV)
	$(PEER_VENV)/bin/pip install --quiet -r $<
	touch $@

$(VENV)/.installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet -c constraints.txt -e .
	touch $@

$(VENV)/.dev-installed: $(VENV)/.installed
	$(BIN)/pip install --quiet -c constraints.txt -e '.[dev]'
	touch $@

-include docker/targets.mk
