import re
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def examples(name):
    return re.findall(r"```python\n(.*?)```", (ROOT / "docs" / name).read_text(), re.DOTALL)


@pytest.mark.parametrize("name", ["hosting.md", "modes.md", "python.md"])
def test_the_examples_run(name, tmp_path):
    assert examples(name)
    for source in examples(name):
        subprocess.run([sys.executable, "-c", source], check=True, cwd=tmp_path, timeout=60)


def test_the_manual_shows_the_example_as_it_is():
    assert (ROOT / "examples/king_of_the_hill.py").read_text() in examples("modes.md")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_leads_somewhere(page):
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []
