import subprocess
import sys

import pytest

from support import on_linux
from tanksim import Map
from tanksim.bots import Setup, _process, play_match


def play(bot):
    lines = []
    setup = Setup(map=Map(900, 600), seconds=1)
    own, other = play_match([bot, "builtin:hunter"], setup, 1, lines.append)["bots"]
    assert other["missed_turns"] == 0
    return own, lines


@pytest.mark.parametrize("descriptor", [1, 2])
def test_what_a_bot_writes_to_a_descriptor_is_capped_with_what_it_prints(
    write_bot, descriptor, capfd
):
    source = f"""
        import os
        print("loading")
        def act(view):
            os.write({descriptor}, b"\\x1b[2J\\xff\\n" * 20_000)
            return Controls()
    """
    own, lines = play(write_bot("loud", source))
    assert lines[:200] == ["[loud] loading", *["[loud] \\x1b[2J\ufffd"] * 199]
    assert lines[200:] == ["[loud] (only the first 200 lines are shown)"]
    assert (own["missed_turns"], capfd.readouterr()) == (0, ("", ""))


def test_a_bot_that_writes_for_ever_only_misses_its_turns(write_bot, monkeypatch):
    monkeypatch.setattr(_process, "RESERVE_SECONDS", 0.2)
    source = """
        import os
        def act(view):
            while True: os.write(2, b"x" * 9999)
    """
    own, lines = play(write_bot("endless", source))
    assert own["missed_turns"] == own["turns"] == 20
    assert "[endless] " + "x" * 500 in lines


def test_the_last_words_of_a_bot_that_dies_are_shown(write_bot):
    source = "import os\ndef act(view): os.write(2, b'fatal\\r\\nerror'); os._exit(1)"
    assert {"[doomed] fatal", "[doomed] error"} < {*play(write_bot("doomed", source))[1]}


@on_linux
@pytest.mark.parametrize(("gigabytes", "errors"), [(1, 0), (3, 20)])
def test_a_bots_memory_is_limited(write_bot, gigabytes, errors):
    source = f"import numpy\ndef act(view): numpy.empty({gigabytes} << 30, 'u1'); return Controls()"
    own, lines = play(write_bot("greedy", source))
    assert (own["errors"], "MemoryError" in "".join(lines)) == (errors, bool(errors))


def test_a_match_and_its_bots_do_not_load_trio():
    code = "import sys, tanksim.bots.cli; tanksim.Controls; print('trio' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "False\n"
