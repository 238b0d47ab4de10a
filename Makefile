# Each target makes the virtual environment that it needs, and rebuilds what has changed.

PYTHON ?= python3
# Many tests wait for a server, so it pays to run more of them at once than there are cores.
JOBS ?= 3
BIN := .venv/bin
COMPILED := setup.py pyproject.toml $(shell find tanksim server bench -name '*.pyx' -o -name '*.pxd')

.PHONY: serve test lint dist-check constants

serve: .venv/built
	$(BIN)/tanksim serve $(ARGS)

# The tests start hundreds of processes. Where Python writes no bytecode, each would compile anew.
test: .venv/built .venv/has-test
	$(BIN)/python -m compileall -q tanksim server bench
	$(BIN)/pytest --numprocesses $(JOBS) --dist loadfile --no-loadscope-reorder $(ARGS)

lint: .venv/built .venv/has-test .venv/has-lint .typing node_modules
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	PATH="$(BIN):$$PATH" cython-lint $(filter %.pyx %.pxd,$(COMPILED))
	$(BIN)/python .ci/check_imports.py
	cd .typing && ../$(BIN)/mypy --config-file ../pyproject.toml -p tanksim
	cd .typing && ../$(BIN)/mypy --config-file ../pyproject.toml ../.ci/page_constants.py
	$(BIN)/mypy setup.py .ci/check_wheel.py .ci/check_imports.py
	cd .typing && ../$(BIN)/stubtest --mypy-config-file ../pyproject.toml \
		$$(find -L tanksim -name '*.pyi' | sed 's/\.pyi$$//; s,/,.,g')
	npx eslint --max-warnings 0
	npx tsc

# The page's copy of what Python defines. It is committed, and a test says when it is stale.
constants: .venv/built
	$(BIN)/python .ci/page_constants.py

# sdist -> wheel -> a clean environment, where a client joins a server away from the checkout.
dist-check: .venv/has-lint
	rm -rf dist
	$(BIN)/python -m build
	$(PYTHON) .ci/check_wheel.py dist/*.whl

# The build requirements are installed beside tanksim, so that a rebuild compiles only what changed.
.venv/ready: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet 'pip>=25.1'
	$(BIN)/pip install --quiet --group build
	$(BIN)/pip install --quiet --no-build-isolation --editable '.[bench,postgres]'
	touch $@

# The install has compiled everything that is older than itself.
.venv/built: .venv/ready $(COMPILED)
	@test -z "$$(find $(COMPILED) -newer $<)" || $(BIN)/python setup.py --quiet build_ext --inplace
	touch $@

.venv/has-%: .venv/ready
	$(BIN)/pip install --quiet --group $*
	touch $@

# mypy cannot follow setuptools' package-dir, so it gets the installed layout as links.
.typing: $(wildcard tanksim/*)
	rm -rf $@ && mkdir -p $@/tanksim
	cd $@/tanksim && ln -s ../../tanksim/* ../../server ../../bench .

node_modules: package-lock.json
	npm ci
	touch $@
