"""Orthogonal maps drawn in Tiled (https://www.mapeditor.org), in either of its formats."""

from tanksim.maps._tiled.reader import from_tiled

__all__ = ["from_tiled"]
