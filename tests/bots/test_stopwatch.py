from types import SimpleNamespace

import pytest

from support import IS_WINE
from tanksim import Map
from tanksim.bots import Setup, _process, _stopwatch, play_match


@pytest.mark.parametrize(
    ("computed", "charged"),
    [(0.25, 0.25), (1, 1), (0.01, 1), (4, 1)],
    ids=["sharing a core", "alone", "asleep", "in several threads"],
)
def test_a_second_costs_a_bot_only_what_it_used(monkeypatch, computed, charged):
    clocks = SimpleNamespace(real=50, cpu=7)
    monkeypatch.setattr(_stopwatch, "time", SimpleNamespace(perf_counter=lambda: clocks.real))
    monkeypatch.setattr(_stopwatch.system, "cpu_seconds", lambda _: clocks.cpu)
    stopwatch = _stopwatch.Stopwatch()
    stopwatch.watch(1)
    clocks.cpu += 2  # an earlier turn
    stopwatch.restart()
    clocks.real, clocks.cpu = clocks.real + 1, clocks.cpu + computed
    assert stopwatch.charged_seconds() == charged


@pytest.mark.skipif(IS_WINE, reason="Wine gives no processor time of another process")
def test_a_bot_that_is_kept_from_a_core_misses_no_turn(write_bot, monkeypatch):
    """Its first turn lasts longer than it may take, and for most of that it does not run."""
    monkeypatch.setattr(_process, "RESERVE_SECONDS", 0.3)
    monkeypatch.setattr(_stopwatch, "LEAST_SHARE", 0.001)
    source = """
        import time
        def act(view):
            if view.tick == 0:
                until = time.process_time() + 0.05
                while time.process_time() < until: pass
                time.sleep(0.5)
            return Controls()
    """
    outcome = play_match([write_bot("ada", source)], Setup(map=Map(900, 600), seconds=1), 1, print)
    assert outcome["bots"][0]["missed_turns"] == 0
