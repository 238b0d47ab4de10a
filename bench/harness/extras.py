"""The parts of the harness that need the `bench` extra, or are slow to import."""

import importlib
from types import ModuleType


def missing(library: object) -> ValueError:
    return ValueError(f"this needs {library}: install tanksim with its bench extra, '.[bench]'")


def module(name: str) -> ModuleType:
    try:
        return importlib.import_module(name, "tanksim.bench")
    except ModuleNotFoundError as error:
        raise missing(error.name) from None
