import json
import os
import platform
import subprocess
import sys
from pathlib import Path

import pytest

from support import program

SCRIPT = Path(__file__).with_name("count_allocations.py")


@pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="the counter wraps glibc's malloc")
def test_a_thousand_busy_ticks_call_no_allocator(tmp_path):
    counter = tmp_path / "counter.so"
    compiling = [program("cc"), "-shared", "-fPIC", SCRIPT.with_suffix(".c"), "-o", counter]
    subprocess.run(compiling, check=True)
    counted = os.environ | {"LD_PRELOAD": str(counter), "PYTHONMALLOC": "malloc"}
    found = json.loads(subprocess.check_output([sys.executable, SCRIPT], env=counted))
    assert (found["steps"], found["loop"]) == (0, 0)
    assert found["control"] >= 10
    assert found["kills"] > 500
    assert found["snapshots"] > 6000
