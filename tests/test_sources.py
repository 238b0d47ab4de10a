"""Rules for the source that no linter holds."""

import re
from pathlib import Path

ROOT = Path(__file__).parent.parent


def files_that_match(pattern):
    return {
        path.relative_to(ROOT).as_posix()
        for folder in ("tanksim", "server", "bench")
        for path in (ROOT / folder).rglob("*")
        if path.suffix in (".py", ".pyx", ".pxd") and re.search(pattern, path.read_text("utf-8"))
    }


def test_only_one_module_asks_which_system_it_is_on():
    checks = r"sys\.platform|os\.name|_WIN32|__linux__|__APPLE__|posix\.|import (fcntl|resource)"
    assert files_that_match(checks) == {"tanksim/_system.py", "tanksim/_system.pxd"}
