"""Maps: built in Python, generated, or read from a file."""

from tanksim.maps._check.reachability import tightness_warning
from tanksim.maps._map import Map
from tanksim.maps._places import Zone
from tanksim.maps._shapes import MapWarning, Wall

__all__ = ["Map", "MapWarning", "Wall", "Zone", "tightness_warning"]
