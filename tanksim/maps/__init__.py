"""Maps: built in Python, generated, or read from a file."""

from tanksim.maps._map import Map
from tanksim.maps._places import Zone
from tanksim.maps._shapes import MapWarning, Wall
from tanksim.maps._space import tightness_warning

__all__ = ["Map", "MapWarning", "Wall", "Zone", "tightness_warning"]
