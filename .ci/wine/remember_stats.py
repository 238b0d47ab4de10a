"""Makes Python start faster under Wine, where each `stat` is a few calls to another process.

An import asks about the same folders and files again and again. Those that are installed do not
change, so their answers are kept.
"""

import os
import sys

INSTALLED = sys.base_prefix, sys.prefix
known: dict[str, os.stat_result] = {}


def stat(path: str) -> os.stat_result:
    if not path.startswith(INSTALLED):
        return os.stat(path)  # noqa: PTH116
    if path not in known:
        known[path] = os.stat(path)  # noqa: PTH116
    return known[path]


vars(sys.modules["_frozen_importlib_external"])["_path_stat"] = stat
