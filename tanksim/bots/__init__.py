"""Bots that people write: one file with `act(view)`, played live or in offline matches."""

from tanksim.bots._match import Setup, play_match

__all__ = ["Setup", "play_match"]
