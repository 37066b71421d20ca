# Each target sets up what it needs. `run` and `demo` install no extra.
PYTHON ?= python3
# At a terminal, `run` and `demo` also serve the dashboard.
AT_A_TERMINAL = test -t 1 && serve=--serve;
DEV = .venv-dev/bin

.PHONY: run demo test soak lint models benchmark

run: .venv/installed
	@$(AT_A_TERMINAL) exec .venv/bin/contrex run $$serve $(ARGS)

demo: .venv/installed
	@$(AT_A_TERMINAL) exec .venv/bin/contrex demo $$serve $(ARGS)

# Two workers that each start threads on every core slow each other down.
test soak: export OMP_NUM_THREADS = 1

test: lint
	$(DEV)/pytest -n 2 --dist loadfile $(ARGS)

soak: .venv-dev/installed
	$(DEV)/pytest -n 2 -m soak -rP --show-capture=stdout $(ARGS)

# DATA holds sharp/nrt, sharp/definitive and flares.csv: see docs/model-card.md.
models: .venv-dev/installed
	$(DEV)/contrex train $(DATA)/sharp/nrt $(DATA)/sharp/definitive --flares $(DATA)/flares.csv \
		--out contrex_model/pretrained/contrex
	$(DEV)/contrex train $(DATA)/sharp/definitive --flares $(DATA)/flares.csv --plain \
		--name contrex-paper --out contrex_model/pretrained/contrex-paper --parameters \
		TOTUSJH,TOTPOT,TOTUSJZ,ABSNJZH,SAVNCPP,USFLUX,MEANPOT,MEANSHR,SHRGT45,MEANGAM,MEANGBT,MEANGBZ,MEANGBH,MEANJZH,MEANJZD,R_VALUE

benchmark: build/large/tenth.db
	$(DEV)/python benchmarks/speed.py $(DATA)/sharp/nrt $(DATA)/flares.csv build/large
	$(DEV)/python benchmarks/readers.py latency build/large/ten.db
	$(DEV)/python benchmarks/readers.py crowd

build/large/tenth.db: | .venv-dev/installed
	$(DEV)/python benchmarks/large_database.py $(DATA)/sharp/nrt $(DATA)/flares.csv $(@D)

lint: .venv-dev/installed
	$(DEV)/ruff check
	$(DEV)/ruff format --check
	$(DEV)/mypy
	$(DEV)/lint-imports

.venv-dev/installed: EXTRAS = [dev]
.venv/installed .venv-dev/installed: pyproject.toml constraints.txt
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("Python 3.11 or later is needed: make PYTHON=python3.11")'
	$(PYTHON) -m venv $(@D)
	$(@D)/bin/pip install --quiet --constraint constraints.txt --editable '.$(EXTRAS)'
	touch $@
