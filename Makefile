PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
FOLDERS := signatures modules optimize data

# Compiling every installed module takes minutes, so Python compiles those that are used, once.
INSTALL := $(BIN)/pip install --quiet --no-compile
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test lint types reader programs notebooks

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

# This takes about 20 minutes, and installs torch. Run `make programs` after it.
reader: $(VENV)/.local
	$(INSTALL) torch transformers
	$(BIN)/python benchmarks/tune_reader.py

programs: $(VENV)/.local
	$(BIN)/adjudge compile readiness data/readiness --out data/readiness/program --optimizer labeled --demos 4 --budget 24
	$(BIN)/adjudge compile instructions data/instructions --out data/instructions/program --optimizer labeled --demos 13 --budget 30 --max-error 0.03
	$(BIN)/adjudge compile finished data/finished --out data/finished/program --optimizer labeled --demos 9 --lm none

# Executed copies go to build/notebooks.
notebooks: $(VENV)/.all
	mkdir -p build/notebooks
	for notebook in notebooks/*.ipynb; do \
		$(BIN)/jupyter execute "$$notebook" --output "../build/$$notebook" || exit 1; \
	done

# Two workers of one thread each, since threads that share a core spin while they wait.
test: lint types
	ADJUDGE_THREADS=1 OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses 2 --dist loadfile --no-loadscope-reorder

lint: $(VENV)/.all
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .

# mypy does not follow the package-dir mapping, so it checks a copy laid out as it is installed.
types: $(VENV)/.all
	rm -rf build/typed && mkdir -p build/typed
	cp -R adjudge build/typed/ && cp -R $(FOLDERS) build/typed/adjudge/
	cd build/typed && $(abspath $(BIN))/mypy --config-file ../../pyproject.toml --cache-dir ../../.mypy_cache adjudge
