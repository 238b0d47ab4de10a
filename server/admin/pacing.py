"""Going through all of a node's players or arenas without delaying a tick."""

from collections.abc import Callable, Iterable
from typing import TypeVar

from tanksim.server.tick.ticker import Ticker

AT_ONCE = 50

Thing = TypeVar("Thing")
Found = TypeVar("Found")


async def paced(
    ticker: Ticker, things: Iterable[Thing], visit: Callable[[Thing], Found | None]
) -> list[Found]:
    """Returns what `visit` finds. Ticks run meanwhile, so a thing may have gone by its turn."""
    waiting, found = [*things], list[Found]()
    for start in range(0, len(waiting), AT_ONCE):
        await ticker.wait_for_slack()
        found += filter(None, map(visit, waiting[start : start + AT_ONCE]))
    return found
