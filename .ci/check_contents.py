"""Checks that each wheel or sdist given holds every file of the checkout that it needs.

A file that setuptools was not told of works in the checkout, and is missing from these.
"""

import sys
import tarfile
import zipfile
from collections.abc import Iterator
from pathlib import Path

CHECKOUT = Path(__file__).parent.parent
INSTALLED_UNDER = {"tanksim": "", "server": "tanksim/", "bench": "tanksim/"}
SHIPPED = {".py", ".pyi", ".json", ".js", ".html", ".css", ".svg", ".txt"}
COMPILED = {".pyx", ".pxd"}
FOR_BUILDING = {"setup.py", "pyproject.toml", "run.py", "README.md", "LICENSE"}


def sources(suffixes: set[str]) -> Iterator[Path]:
    for folder in INSTALLED_UNDER:
        for path in (CHECKOUT / folder).rglob("*"):
            if path.suffix in suffixes:
                yield path.relative_to(CHECKOUT)


def missing_from_wheel(wheel: Path) -> set[str]:
    needed = {INSTALLED_UNDER[path.parts[0]] + path.as_posix() for path in sources(SHIPPED)}
    with zipfile.ZipFile(wheel) as archive:
        return (needed | {"tanksim/server/web/kernel.wasm"}) - set(archive.namelist())


def missing_from_sdist(sdist: Path) -> set[str]:
    needed = FOR_BUILDING | {path.as_posix() for path in sources(SHIPPED | COMPILED)}
    with tarfile.open(sdist) as archive:
        return needed - {name.partition("/")[2] for name in archive.getnames()}


if __name__ == "__main__":
    for given in map(Path, sys.argv[1:]):
        missing = missing_from_wheel(given) if given.suffix == ".whl" else missing_from_sdist(given)
        if missing:
            sys.exit(f"{given.name} lacks {', '.join(sorted(missing))}")
        print(f"{given.name} is complete")
