"""Other software on the same scenes. Each module imports a library of the `bench` extra."""

from tanksim.server.tick.ticker import CATCH_UP_SECONDS


def next_tick(last: float, now: float, period: float) -> float:
    """As tanksim does, a server drops the ticks that it missed in a long stall."""
    missed = (now - last) // period if now - last > CATCH_UP_SECONDS + period else 0
    return last + (1 + missed) * period
