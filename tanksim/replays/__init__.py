"""Replays: recording a game, reading the file, and checking it against the simulation."""

from tanksim.replays._format import Replay
from tanksim.replays._recorder import Recorder, recording
from tanksim.replays._verify import Verdict, verify

__all__ = ["Recorder", "Replay", "Verdict", "recording", "verify"]
