"""Makes Python start faster under Wine, where each look at a file is calls to another process.

Installed files do not change. So `record` imports tanksim once, and keeps every answer that the
import system got in one file. Each later process takes its answers from there.
"""

import marshal
import os
import sys
from collections.abc import Callable
from contextlib import suppress
from typing import Any

INSTALLED = sys.base_prefix, sys.prefix
CACHE = sys.prefix + "/import.cache"
USUAL_MODULES = (
    "tanksim.__main__ tanksim.server.cli tanksim.server.cluster.worker tanksim.bots.cli "
    "tanksim.server.storage.worker.main tanksim.client._client alembic.command alembic.config "
    "numpy.random rich.progress"
)

answers: dict[tuple[str, str], Any] = {}
with suppress(FileNotFoundError), open(CACHE, "rb") as cache:  # noqa: PTH123
    answers = marshal.loads(cache.read())


def answer(question: str, path: str, ask: Callable[[str], Any]) -> Any:
    if not path.startswith(INSTALLED):
        return ask(path)
    if (question, path) not in answers:
        answers[question, path] = ask(path)
    return answers[question, path]


def stat(path: str) -> os.stat_result:
    if not path.startswith(INSTALLED):
        return os.stat(path)  # noqa: PTH116
    return os.stat_result(answer("stat", path, lambda _: tuple(os.stat(path))))  # noqa: PTH116


def record() -> None:
    for name in USUAL_MODULES.split():
        __import__(name)
    with open(CACHE, "wb") as file:  # noqa: PTH123
        marshal.dump(answers, file)


importing = vars(sys.modules["_frozen_importlib_external"])
read = importing["FileLoader"].get_data
importing["_path_stat"] = stat
importing["FileLoader"].get_data = lambda self, path: answer(
    "data", path, lambda _: read(self, path)
)
