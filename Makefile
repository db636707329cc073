# Each target installs what it needs into .venv. Bring Python 3.14 or later, make and a C++ compiler.

PYTHON ?= python3
PROFILE ?= fast
BIN := .venv/bin

# Without bytecode, every server and worker that a test starts compiles its libraries anew.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: help run test vectors crashes faults netlist fuzz fuzz-api bench bench-scale soak image
.PHONY: integration thorough lint bitstream papers core lock setup

help: ## List the targets
	@sed -n 's/^\([a-z-]*\):.*## /\1\t/p' Makefile | expand -t 12

run: setup ## Serve on loopback, with the simulated device
	$(BIN)/lutlock serve --dev

test: lint ## Lint, then run every test
	$(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist loadfile

integration: setup ## Run the integration tests that have a device, on a simulated PROFILE
	LUTLOCK_TEST_PROFILE=$(PROFILE) $(BIN)/pytest \
		$(patsubst %,tests/integration/test_%.py,device_keys durability enrolment fallback vectors)

thorough: setup ## Run the slow tests of the core, which `make test` leaves out for nodsp
	$(BIN)/pytest -m thorough tests/fpga

vectors: setup ## Run every public test vector through HTTP, on software, a simulated PROFILE and multi
	LUTLOCK_TEST_PROFILE=$(PROFILE) $(BIN)/pytest --all-vectors tests/integration/test_vectors.py

crashes: setup ## Kill a loaded server 200 times on each database
	$(BIN)/pytest --kill-rounds 200 tests/integration/test_durability.py -k kill_9

faults: setup ## Flip bits in a simulated PROFILE: SCALE times as many as the tests do, from SEED
	$(BIN)/python -m tests.fpga.core.campaign $(PROFILE) $(or $(SCALE),10) $(or $(SEED),0)
	$(BIN)/python -m tests.fpga.warden.campaign $(PROFILE) $(or $(SCALE),10) $(or $(SEED),0)

netlist: setup ## Synthesise the device, and simulate its cells
	$(BIN)/pytest -m netlist tests/fpga/core/test_netlist.py

fuzz: setup ## Fuzz the frame parser and the key reader, for SECONDS each
	$(BIN)/pip install --quiet atheris==3.1.0
	$(BIN)/python -m tests.fuzz frames build/fuzz $(or $(SECONDS),60)
	$(BIN)/python -m tests.fuzz keys build/fuzz $(or $(SECONDS),60)

fuzz-api: setup ## Run schemathesis at length against a server
	$(BIN)/pytest --examples=50 -s tests/fuzz/test_api.py

bench: setup ## Measure beside Vault and SoftHSM. Needs wrk, softhsm2 and micromamba
	$(BIN)/python -m tests.bench $(OPTIONS)

bench-scale: setup ## Compare a small store with a large one, which is made and kept in STORES
	$(BIN)/python -m tests.bench.scale $(or $(STORES),build/stores) $(OPTIONS)

soak: setup ## Check that memory stays flat for ten minutes
	$(BIN)/python -m tests.bench.soak

image: setup ## Build both images with buildah, and run the compose services in them. Needs root
	$(BIN)/pytest --image=build/image tests/integration/test_compose.py -k up_gives

lint: setup ## Check style, types, the direction of imports and the RTL
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/python -m lutlock_fpga.simulator.lint --top-module ulx3s fpga/boards/ulx3s/*.sv
	$(BIN)/python -m lutlock_fpga.simulator.lint --top-module litefury \
		fpga/boards/litefury/*.sv fpga/boards/litefury/vendor/*.sv

bitstream: setup ## Route the ULX3S bitstreams into build/PROFILE, and record their figures
	$(BIN)/python -m lutlock_fpga bitstream $(PROFILE) build/$(PROFILE)

papers: setup ## Run all the papers' designs, measure those that changed, and rewrite docs/papers.md
	$(BIN)/python -m lutlock_fpga.papers measure

core: .venv/installed ## Write the core alone into build/core, for use in another design
	$(BIN)/python -m lutlock_fpga core $(PROFILE) build/core

lock: setup ## Bring requirements.lock into line with pyproject.toml. OPTIONS=--upgrade renews it
	$(BIN)/uv pip compile pyproject.toml --all-extras --group dev --universal --python-version 3.14 \
		--generate-hashes --no-emit-package coincurve --custom-compile-command "make lock" --quiet \
		-o requirements.lock $(OPTIONS)

setup: .venv/installed ## Only install
	@$(BIN)/python -m lutlock_fpga.simulator.install

.venv/installed: requirements.lock pyproject.toml deploy/coincurve/retag.py | $(BIN)/pip
	@echo "Installing Lutlock and the Python packages of requirements.lock into .venv"
	@$(BIN)/pip install --quiet --require-hashes --no-deps -r requirements.lock
	@$(BIN)/pip install --quiet --no-deps --no-build-isolation deploy/coincurve --editable .
	@touch $@

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 14) or sys.exit("Lutlock needs Python 3.14 or later: make PYTHON=...")'
	$(PYTHON) -m venv .venv
