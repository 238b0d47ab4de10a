import pytest

import tanksim
from support.network import memory_server, quiet_settings

SCOTLAND = "\U0001f3f4\U000e0067\U000e0062\U000e0073\U000e0063\U000e0074\U000e007f"
REAL = ["\U0001fa77 Mia", "\U0001fae8", f"Isla {SCOTLAND}", "\u05d3\u05df\u200f", "1\ufe0f\u20e3"]
BLANK = ["\u3164", "\u2800 \u2800", "\ufe0f", "\u200b", "\u0301", "\U000e0067", "\xad\u2060"]


@pytest.mark.parametrize("name", REAL)
async def test_a_name_that_people_really_type_is_let_in(autojump_clock, name):
    async with memory_server() as served, served.join(name) as client:
        assert [*client.names.values()] == [name]


@pytest.mark.parametrize("name", BLANK)
async def test_a_name_that_shows_as_nothing_is_refused(name):
    with pytest.raises(ValueError, match="visible characters"):
        async with tanksim.connect("http://test", name):
            pass


async def test_twins_get_a_number(autojump_clock):
    long = "x" * 20
    tries = ["ada", "ada", "ada\u200b", "\u0430d\u0430", "Ada", "Bot Anvil", long, long]
    async with memory_server(quiet_settings(bots=20)) as served:
        for name in tries:
            last = await served.raw(name=name)
        names = [name for _, name, is_bot in last.welcome["joined"] if not is_bot]
        assert names[:5] == ["ada", "ada 2", "ada\u200b 3", "\u0430d\u0430 4", "Ada"]
        assert names[5:] == ["Bot Anvil 2", long, "x" * 18 + " 2"]
        assert [session.name for session in served.server.lobby.sessions.values()] == tries
