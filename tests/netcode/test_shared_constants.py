"""What Python, the kernel and the page must each know is the same in all three."""

import enum
import json
import re
import runpy
from pathlib import Path

import numpy as np
import pytest

from tanksim._world.records import EVENT_KINDS
from tanksim.protocol import encode
from tanksim.views import ITEM_LOOKS, LOOKS, PERKS

CHECKOUT = Path(__file__).parents[2]


def kernel_enum(file, heading):
    """Its members in order, in lower case, each with the value that it is given, if any."""
    source = (CHECKOUT / "tanksim/_kernel/sim" / file).read_text()
    members = source.partition(f"{heading}:\n")[2].partition("\n\n")[0].lower()
    return dict(re.findall(r"^    (\w+)(?: = (\d+))?", members, re.MULTILINE))


def test_the_pages_constants_are_what_python_generates():
    script = runpy.run_path(str(CHECKOUT / ".ci/page_constants.py"))
    assert script["TARGET"].read_text() == script["source"](), "run `make constants`"


def test_the_kernel_numbers_perks_and_events_in_pythons_order():
    perks, events = (*PERKS, "perks"), EVENT_KINDS
    assert [*kernel_enum("body.pxd", "cdef enum Perk").items()] == [(p, "") for p in perks]
    assert [*kernel_enum("state.pxd", "cdef enum EventKind").items()] == [(e, "") for e in events]


def test_the_kernel_numbers_looks_in_pythons_order():
    looks = kernel_enum("looks.pxd", "cdef enum")
    before_items = [look or "no_look" for look in LOOKS[: LOOKS.index(ITEM_LOOKS[0])]]
    assert [*looks][: [*looks].index("first_item")] == before_items
    assert len(LOOKS) == int(looks["looks"]) == 1 << int(looks["look_bits"])


class Seconds(int):
    pass


@pytest.mark.parametrize(
    "value",
    [
        'é "坦克" \\ \n \0 🙂',
        [None, True, 2**53, -0.25, 0.1, (1, 2)],
        {1: {"a": []}},
        np.str_("gem"),
        np.float64(1.5),
        Seconds(3),
        enum.StrEnum("Look", "gem").gem,
        enum.IntEnum("Team", "red").red,
    ],
)
def test_a_text_message_has_the_bytes_that_the_standard_library_gives(value):
    plain = json.dumps({"type": "news", "it": value}, separators=(",", ":"), ensure_ascii=False)
    assert encode("news", it=value) == plain.encode()
