# run.py makes the virtual environment that each target needs, and rebuilds what has changed.

PYTHON ?= python3
RUN := $(PYTHON) run.py
BIN := .venv/bin
CYTHON := $(shell find tanksim server bench -name '*.pyx' -o -name '*.pxd')
SCRIPTS := $(shell grep -rlE '^\#!/usr/bin/env bash|^\# shellcheck' .ci)
MYPY := cd .typing && ../$(BIN)/mypy --config-file ../pyproject.toml

.PHONY: serve test lint constants wheels dist-check
.PHONY: test-portable test-browsers test-windows test-arm test-no-compiler

serve:
	@$(RUN) serve $(ARGS)

test:
	@$(RUN) test $(if $(JOBS),--numprocesses $(JOBS)) $(ARGS)

lint: .typing node_modules
	@$(RUN) install test lint
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	@PATH="$(BIN):$$PATH" cython-lint $(CYTHON)
	$(BIN)/python .ci/check_imports.py
	$(MYPY) -p tanksim
	$(MYPY) ../.ci/page_constants.py ../.ci/check_serving.py
	$(MYPY) -p tanksim --platform win32 --cache-dir .mypy_cache/win32
	$(MYPY) -p tanksim --platform darwin --cache-dir .mypy_cache/darwin
	$(BIN)/mypy setup.py run.py .ci/check_contents.py .ci/check_determinism.py .ci/check_imports.py \
		.ci/wine/import_cache.py
	cd .typing && ../$(BIN)/stubtest --mypy-config-file ../pyproject.toml \
		$$(find -L tanksim -name '*.pyi' | sed 's/\.pyi$$//; s,/,.,g')
	npx eslint --max-warnings 0
	npx tsc
	linters=$$(.ci/conda_env linters actionlint shellcheck) && PATH="$$linters/bin:$$PATH" && \
		actionlint && shellcheck --external-sources --source-path=SCRIPTDIR $(SCRIPTS)

# The page's copy of what Python defines. It is committed, and a test says when it is stale.
constants:
	@$(RUN) install
	$(BIN)/python .ci/page_constants.py

wheels:
	.ci/build_wheel native
	.ci/build_wheel windows
	.ci/build_wheel arm

dist-check: wheels
	$(BIN)/python -m build --sdist --no-isolation --config-setting=--global-option=--quiet
	$(BIN)/python .ci/check_contents.py dist/*

# Linux takes the code that macOS uses.
test-portable:
	TANKSIM_PORTABLE=1 $(RUN) test tests/server tests/bots tests/test_system.py

test-browsers:
	driver=$$(.ci/conda_env geckodriver geckodriver) && PATH="$$driver/bin:$$PATH" && \
		$(RUN) test tests/browsers

test-windows:
	.ci/build_wheel windows
	.ci/wine/install
	.ci/wine/check

test-arm:
	.ci/build_wheel arm
	.ci/qemu/install
	.ci/qemu/check

test-no-compiler:
	.ci/no_compiler/install
	.ci/no_compiler/check

# mypy cannot follow setuptools' package-dir, so it gets the installed layout as links.
.typing: $(wildcard tanksim/*)
	rm -rf $@ && mkdir -p $@/tanksim
	cd $@/tanksim && ln -s ../../tanksim/* ../../server ../../bench .

node_modules: package-lock.json
	npm ci
	touch $@
