PYTHON ?= python3
DATA ?= ../shared/data
BIN := .venv/bin
FOLDERS := transcripts models analytics streams training app
JOBS ?= 4
COMPOSE ?= docker compose

# uv installs no bytecode, so with this set every command would compile its libraries again, which doubles its start.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test lint check-deploy bench starter

demo: .venv/serving
	$(BIN)/tonewire demo $(ARGS)

test: lint
	OMP_NUM_THREADS=1 TOKENIZERS_PARALLELISM=false $(BIN)/pytest --numprocesses $(JOBS) $(ARGS)

lint: .venv/developing
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	@mkdir -p build/links/tonewire && touch build/links/tonewire/__init__.py
	@for folder in $(FOLDERS); do ln -sfn ../../../$$folder build/links/tonewire/$$folder; done
	$(BIN)/mypy -p tonewire
	PYTHONPATH=build/links $(BIN)/lint-imports --no-logo

# Needs promtool, kubectl and Docker's client, but starts nothing.
check-deploy:
	promtool check config deploy/prometheus/prometheus.yml
	promtool test rules deploy/prometheus/rules.test.yml
	for overlay in base cpu gpu; do kubectl kustomize deploy/kubernetes/$$overlay >/dev/null || exit; done
	$(COMPOSE) --file deploy/compose.yaml config --no-interpolate --quiet

bench: .venv/developing
	$(BIN)/python -m benchmarks.$(or $(NAME),worker) $(DATA) $(ARGS)

starter: .venv/developing
	rm -rf build/starter
	$(BIN)/python training/starter/build.py $(DATA) build/starter
	rm -rf models/starter build/starter-encoder && mv build/starter models/starter

$(BIN)/uv:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Tonewire needs Python 3.11+; try make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet uv==0.14.0

.venv/serving: pyproject.toml | $(BIN)/uv
	$(BIN)/uv pip install --quiet --python $(BIN)/python --editable .
	@touch $@

.venv/developing: pyproject.toml | $(BIN)/uv
	$(BIN)/uv pip install --quiet --python $(BIN)/python --editable '.[train,dev]'
	@touch $@ .venv/serving
