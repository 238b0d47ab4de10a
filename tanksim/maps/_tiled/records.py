"""The parts of a Tiled map, checked, and with templates and tilesets looked up."""

from typing import Annotated

from pydantic import Field

from tanksim._util.validation import Model
from tanksim.maps._points import Point
from tanksim.maps._tiled.nodes import Properties

Length = Annotated[float, Field(ge=0)]
Count = Annotated[int, Field(ge=0)]


class Grid(Model, extra="ignore"):
    """The map's cells. An infinite map's width and height mean nothing."""

    width: Count
    height: Count
    tilewidth: Annotated[float, Field(gt=0)]
    tileheight: Annotated[float, Field(gt=0)]
    infinite: bool = False


class Block(Model, extra="ignore"):
    """The cells that a tile layer, or one chunk of it, covers."""

    x: Annotated[int, Field(ge=-(2**31), lt=2**31)] = 0
    y: Annotated[int, Field(ge=-(2**31), lt=2**31)] = 0
    width: Count
    height: Count


class Layer(Model):
    names: tuple[str, ...]
    """Those of the groups around it, outermost first, and then its own."""
    classes: tuple[str, ...]
    offset: Point
    """With the groups' offsets added."""
    properties: Properties
    """Its own, over those of its groups."""

    @property
    def path(self) -> str:
        return "/".join(self.names)

    @property
    def label(self) -> str:
        return f"layer {self.path!r}"


class Tile(Model):
    label: str
    class_: str
    properties: Properties
    size: tuple[Length, Length]
    offset: Point
    alignment: Annotated[str, Field(pattern="^(unspecified|center|(top|bottom)?(left|right)?)$")]
    fills_cell: bool
    keeps_aspect: bool
    shapes: list["Shape"]
    """What was drawn on it in the collision editor."""

    @property
    def collides(self) -> bool:
        """Whether any of its shapes is more than a mark."""
        return any(
            shape.kind != "point" and (any(shape.size) or shape.points) for shape in self.shapes
        )


class Shape(Model):
    """An object of an object layer, or one of a tile's collision shapes."""

    label: str
    kind: str
    name: str
    class_: str
    properties: Properties
    position: Point
    size: Point
    rotation_degrees: float
    points: tuple[Point, ...]
    tile: Tile | None
    flips: int
    """The top bits of the tile's global id."""
