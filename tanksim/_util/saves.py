"""What a mode and the database worker agree on about `player.saved`."""

WHOLE_VALUE = "\0"
"""The one key of a save that is no dictionary, such as a list or a number."""
