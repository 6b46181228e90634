# Each target makes .venv and installs the versions in requirements.lock first. Needs Python 3.11 or later.
PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/uv pip install --quiet --python $(BIN)/python --constraint requirements.lock --editable .

.PHONY: demo test test-deployed lint bounds benchmark engines focus docs lock

demo: $(BIN)/uv
	@$(INSTALL)
	@$(BIN)/tasklake demo

# Without chromium, the browser tests are skipped.
test: $(BIN)/uv
	$(INSTALL) --group dev
	$(BIN)/pytest --numprocesses 3 -m "not deployed"

# A plain install, Prefect's server and worker, Dask and the notebooks.
test-deployed: $(BIN)/uv
	$(INSTALL) --group dev
	$(BIN)/pytest --numprocesses 2 -m deployed

lint: $(BIN)/uv
	$(INSTALL) --group dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/deptry pipeline flows sql

# The main job from a plain install, on the lowest and then on the newest versions that pyproject.toml allows.
bounds: $(BIN)/uv
	$(INSTALL) --group dev
	UV_RESOLUTION=lowest-direct $(BIN)/pytest tests/test_deployed.py
	UV_RESOLUTION=highest $(BIN)/pytest tests/test_deployed.py

# docs/reference/benchmarks.md has the method.
benchmark: $(BIN)/uv
	$(INSTALL) --group peers
	$(BIN)/python -m benchmarks $(ARGS)

# Spark, dbt and DuckDB 1 read a lake. Their versions conflict with ours, so they get a venv of their own. Needs Java 17.
engines: $(BIN)/uv
	$(INSTALL) --group dev
	$(BIN)/uv venv --quiet --allow-existing --python $(BIN)/python .venv-engines
	$(BIN)/uv pip install --quiet --no-config --python .venv-engines/bin/python --group tests/engines/pyproject.toml:engines
	ENGINES_VENV=$(CURDIR)/.venv-engines $(BIN)/pytest tests/engines

# The FinOps Foundation's validator needs Python 3.12, which uv finds or fetches.
# It holds NumPy below 2, which pyarrow 26 refuses.
FOCUS_PYTHON ?= 3.12
focus: $(BIN)/uv
	$(INSTALL) --group dev
	$(BIN)/uv venv --quiet --allow-existing --python $(FOCUS_PYTHON) .venv-focus
	$(BIN)/uv pip install --quiet --no-config --python .venv-focus/bin/python focus-validator==2.2.1 'pyarrow<26'
	FOCUS_VENV=$(CURDIR)/.venv-focus $(BIN)/pytest tests/focus

# Rewrites the generated pages: tables, commands and lineage.
docs: $(BIN)/uv
	$(INSTALL)
	$(BIN)/python -m tasklake.manual docs

# Pins the versions in requirements.lock.
lock: $(BIN)/uv
	$(BIN)/uv export --quiet --all-extras --all-groups --no-emit-project --no-hashes --no-annotate --no-header \
		--output-file requirements.lock

$(BIN)/uv:
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet uv
