"""The crowd on tanksim and on its peers, in short turns.

A shared machine's speed drifts by a third from one minute to the next. So all the servers are
filled first, and each then plays for a moment while the others are suspended.
"""

import statistics
from contextlib import AbstractContextManager, ExitStack
from dataclasses import replace
from types import ModuleType

from tanksim.bench.harness.report import Results, medians
from tanksim.bench.network import crowd
from tanksim.bench.network.crowd import Crowd, Trial
from tanksim.server.storage.stats_tracker import SWEEP_SECONDS

SETTLE_SECONDS = 0.5
TURN_SECONDS = SWEEP_SECONDS  # so that every turn pays for storing each player's totals once


def _peer_trial(scene: Crowd, peer: ModuleType, size: int) -> AbstractContextManager[Trial]:
    players = min(scene.players, getattr(peer, "MOST_PLAYERS", scene.players))
    return crowd.trial_of(replace(scene, players=players), peer.main, size)


def _turn(trial: Trial, seconds: float) -> Results:
    trial.server.resume()
    trial.load.play(SETTLE_SECONDS)
    cost = trial.timed(seconds).cost
    trial.server.suspend()
    return cost


def measure(scene: Crowd, own: Results, peers: dict[str, ModuleType]) -> Results:
    """Each peer sends as many messages and bytes as tanksim did in the run that cost `own`."""
    size = round(own["bytes_out"] / own["snapshots_out"]) - 2  # less the frame's header
    rivals = {name: _peer_trial(scene, peer, size) for name, peer in peers.items()}
    entrants = {"tanksim": crowd.trial(scene, scene.settings), **rivals}
    with ExitStack() as stack:
        trials = {}
        for name, entrant in entrants.items():
            trial = trials[name] = stack.enter_context(entrant)
            trial.fill()
            trial.server.suspend()
            stack.callback(trial.server.resume)
        laps = [
            {name: _turn(trial, min(TURN_SECONDS, scene.seconds)) for name, trial in trials.items()}
            for _ in range(max(round(scene.seconds / TURN_SECONDS), 1))
        ]
    ratios = {
        f"cpu_against_{name}": statistics.median(
            lap["tanksim"]["cpu_us"] / lap[name]["cpu_us"] for lap in laps
        )
        for name in peers
    }
    return {"in_turns_with_peers": medians(laps), "ratios": ratios}
