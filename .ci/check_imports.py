"""Holds the imports of the Python and Cython sources to their layers, and to having no cycle.

import-linter cannot follow setuptools' package-dir or read Cython. So it runs on a shadow tree in
the installed layout, where each module is only the import and cimport lines of its source files.
Imports inside functions and under TYPE_CHECKING count. The layers are in pyproject.toml.
"""

import ast
import contextlib
import re
import sys
import tempfile
from collections.abc import Iterator
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

import grimp
from importlinter.cli import lint_imports

PACKAGE_FOLDERS = {"tanksim": "tanksim", "tanksim/server": "server", "tanksim/bench": "bench"}
PYTHON_SUFFIXES, CYTHON_SUFFIXES = (".py", ".pyi"), (".pyx", ".pxd")
CYTHON_IMPORT = re.compile(r"^ *((?:from [\w.]+ )?c?import (?:\([^)]*\)|[\w*].*))", re.MULTILINE)


def imports_of(path: Path) -> list[str]:
    """Each as a Python statement."""
    source = path.read_text(encoding="utf-8")
    if path.suffix in CYTHON_SUFFIXES:
        source = re.sub(r"\bcimport\b", "import", "\n".join(CYTHON_IMPORT.findall(source)))
    nodes = ast.walk(ast.parse(source, path))
    return [ast.unparse(node) for node in nodes if isinstance(node, ast.Import | ast.ImportFrom)]


def write_shadow_tree(checkout: Path, shadow: Path) -> None:
    for package, folder in PACKAGE_FOLDERS.items():
        for path in sorted((checkout / folder).rglob("*")):
            if path.suffix in PYTHON_SUFFIXES + CYTHON_SUFFIXES:
                module = shadow / package / path.relative_to(checkout / folder).with_suffix(".py")
                module.parent.mkdir(parents=True, exist_ok=True)
                module.with_name("__init__.py").touch()
                with module.open("a", encoding="utf-8") as file:
                    file.writelines(f"{line}\n" for line in imports_of(path))


def cycles(graph: grimp.ImportGraph) -> Iterator[list[str]]:
    """import-linter's own check compares only siblings, so it misses those through a package."""
    importers = {
        module: sorted(graph.find_modules_that_directly_import(module) - {module})
        for module in sorted(graph.modules)
    }
    while True:
        try:
            TopologicalSorter(importers).prepare()
            return
        except CycleError as error:
            cycle: list[str] = error.args[1]
            yield cycle
            importers[cycle[1]].remove(cycle[0])


def check(checkout: Path) -> bool:
    with tempfile.TemporaryDirectory() as shadow, contextlib.chdir(shadow):
        write_shadow_tree(checkout, Path(shadow))
        sys.path.insert(0, shadow)
        status = lint_imports(str(checkout / "pyproject.toml"), no_cache=True, no_logo=True)
        found = list(cycles(grimp.build_graph("tanksim", cache_dir=None)))
    for cycle in found:
        print("Import cycle:", " -> ".join(cycle))
    return not (status or found)


if __name__ == "__main__":
    sys.exit(0 if check(Path.cwd()) else 1)
