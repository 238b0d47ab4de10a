from textwrap import dedent

import pytest


@pytest.fixture
def write_bot(tmp_path):
    def written(name, source):
        path = tmp_path / f"{name}.py"
        path.write_text("from tanksim import Controls\n" + dedent(source), "utf-8")
        return str(path)

    return written
