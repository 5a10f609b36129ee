PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
FOLDERS := signatures modules optimize data

# Compiling every installed module takes minutes, so Python compiles those that are used, once.
INSTALL := $(BIN)/pip install --quiet --no-compile
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test imports lint types programs notebooks

$(VENV)/.local: pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(INSTALL) --editable ".[local,learned]"
	touch $@

$(VENV)/.all: pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(INSTALL) --editable ".[all,dev]"
	touch $(VENV)/.local $@

demo: $(VENV)/.local
	$(BIN)/adjudge compile choose data/tickets --out build/router --optimizer labeled --demos 6 --budget 20 --max-error 0.05
	echo '{"text": "You charged my card twice this month"}' | $(BIN)/adjudge run build/router
	$(BIN)/adjudge eval build/router data/tickets --baselines --sample 20 --out build/report.html

# Every shipped program and its weights, from the example sets. It calls the local model.
programs: $(VENV)/.local
	$(BIN)/python -m adjudge.optimize.shipped

# Executed copies go to build/notebooks.
notebooks: $(VENV)/.all
	mkdir -p build/notebooks
	for notebook in notebooks/*.ipynb; do \
		$(BIN)/jupyter execute "$$notebook" --output "../build/$$notebook" || exit 1; \
	done

# Two workers of one thread each, since threads that share a core spin while they wait.
test: $(VENV)/.all
	$(MAKE) --jobs 2 types imports lint
	ADJUDGE_THREADS=1 OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses 2 --dist loadfile --no-loadscope-reorder

# While mypy takes one core, the other compiles what both workers would each have to.
imports: $(VENV)/.all
	$(BIN)/pytest --collect-only --quiet --quiet

lint: $(VENV)/.all
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .

# mypy and import-linter do not follow the package-dir mapping, so they check a copy laid out as it is installed.
types: $(VENV)/.all
	rm -rf build/typed && mkdir -p build/typed
	cp -R adjudge build/typed/ && cp -R $(FOLDERS) build/typed/adjudge/
	cd build/typed && $(abspath $(BIN))/lint-imports ../../pyproject.toml --no-cache --no-logo
	cd build/typed && $(abspath $(BIN))/mypy --config-file ../../pyproject.toml --cache-dir ../../.mypy_cache adjudge
