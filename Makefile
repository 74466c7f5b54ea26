PYTHON ?= python3
BIN := .venv/bin
READY := .venv/.ready
CLIENTS := .clients/.ready
PYTEST := $(BIN)/python -m pytest

.PHONY: demo test test-cases test-clients test-install lint bench screenshots

demo: $(READY)  ## The dashboard on a real loop; PRESET=debug picks another, PRESET=night six tasks
	@$(BIN)/wrought-tui demo $(PRESET)
	@$(if $(filter night,$(PRESET)),,echo "From this checkout, that is: make demo PRESET=night")

test: $(READY)  ## The main suite, which needs no npm
	$(PYTEST) -n auto --dist worksteal

test-cases: $(READY)  ## Shortcuts and honest fixes, each through a real loop
	$(PYTEST) -n auto -m cases tests/proof

test-clients: $(READY) $(CLIENTS)  ## The vendors' clients against a scripted model; needs npm, tmux
	$(PYTEST) -m real_client tests/real_clients

test-install: $(READY)  ## Install the wheel and a git URL elsewhere, and run a loop with each
	$(PYTEST) -m installed tests/test_install.py tests/runner/test_machines.py

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy --strict wrought_tui
	$(BIN)/lint-imports

bench: $(READY)  ## Speed and memory beside the peers; JQ=PATH adds another jq
	$(BIN)/python -m tests.benchmarks $(if $(JQ),--jq $(JQ))

screenshots: $(READY)
	$(BIN)/python screenshots/generate.py

$(READY): pyproject.toml constraints.txt
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Python 3.11 or later is needed: make PYTHON=/path/to/python3.11")'
	@echo "Making a virtual environment in .venv."
	@$(PYTHON) -m venv .venv
	@echo "Waiting for pip to fetch and install Textual, the other dependencies and the test tools."
	@echo "This takes about a minute, the first time only."
	@$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable '.[dev]'
	@touch $@

$(CLIENTS): tests/real_clients/package.json
	mkdir -p .clients
	cp $< .clients/package.json
	npm install --prefix .clients --no-package-lock --no-audit --no-fund
	touch $@
