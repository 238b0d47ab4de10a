"""What the names, classes and properties in a Tiled map mean to the game."""

import re
from collections.abc import Iterable
from functools import lru_cache

from tanksim.maps._places import MAX_TEAM
from tanksim.maps._shapes import warn
from tanksim.maps._tiled.nodes import Properties
from tanksim.maps._tiled.records import Layer, Shape, Tile

TEAM_COLOURS = {"red": 1, "blue": 2}

_TRUTHS = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}
_WALL = re.compile(r"\b(wall|collision|collider?|collidable|obstacle|solid)s?(layer)?\b")
# Of the letters alone in a property's name, so that `isSolid` and `is_solid` are one.
_SOLID_PROPERTY = re.compile(
    r"(is|has|can)?(solid|wall|obstacle|barrier|collision|collid(e|er|e?able|ing)"
    r"|block(ed|er|ing)?|impass[ai]ble|(un|non|not)(walk|pass)able)s?(tile|movement|enabled)?"
    r"|(no|cant|cannot)(walk|pass)"
)
_OPEN_PROPERTY = re.compile(r"(is)?(walkable|passable)|can(walk|pass)")
# Other games keep anything under a name such as `wall`, but these can only be meant as truths.
# They overrule the other names.
_STRICT_PROPERTIES = "collidable", "collides", "solid"
_NOT_WALL = re.compile(r"\b(no|non|not|deco|decor|decorations?|shadows?)\b")
# In order, so that a "flag spawn" is a flag and a "spawn zone" is a spawn.
_ROLES = {
    "flag": re.compile(r"\b(red|blue)?flags?(red|blue)?\b"),
    "spawn": re.compile(r"\b(red|blue|re|player)?spawn(er|point|red|blue)?s?\b"),
    "zone": re.compile(r"\bzones?\b"),
}
_BESIDE_A_ROLE = re.compile(r"red|blue|team|player|point|\d+")
_TEAM = re.compile(r"\b(?:flag|spawn|team)?(red|blue)(?:flag|spawn|team)?\b|\bteam (\d{1,3})\b")


@lru_cache(maxsize=1024)
def _words(name: str) -> str:
    """`RedSpawn_2` is `red spawn 2`."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z][a-z])", " ", name)
    return " ".join(re.findall(r"[^\W\d_]+|\d+", spaced.casefold()))


def _as_truth(value: object) -> bool | None:
    return _TRUTHS.get(str(value).strip().lower().removesuffix(".0"))


def _truth(properties: Properties, name: str) -> bool | None:
    if (value := properties.get(name)) is None:
        return None
    if (truth := _as_truth(value)) is None:
        raise ValueError(f"the property {name} must be true or false, not {value!r}")
    return truth


def _says_solid(properties: Properties, name: str) -> bool | None:
    if name in _STRICT_PROPERTIES:
        return _truth(properties, name)
    letters, value = _words(name).replace(" ", ""), properties[name]
    if _OPEN_PROPERTY.fullmatch(letters):  # what can be walked on may still have collision shapes
        return _as_truth(value) is False or None
    if not _SOLID_PROPERTY.fullmatch(letters) or value in (None, ""):
        return None
    if (truth := _as_truth(value)) is None:
        warn(f"the property {name} is neither true nor false, so it makes nothing solid")
    return truth


def declared_solid(properties: Properties) -> bool | None:
    for names in [name for name in properties if name in _STRICT_PROPERTIES], [*properties]:
        if truths := {_says_solid(properties, name) for name in names} - {None}:
            return any(truths)
    return None


def tile_is_solid(tile: Tile, layer_is_solid: bool | None) -> bool:
    """A tileset serves many layers, so a layer that says either way has the last word."""
    declared = declared_solid(tile.properties) if layer_is_solid is None else layer_is_solid
    return tile.collides if declared is None else declared


def stops_bullets(*nearest_first: Properties, default: bool = True) -> bool:
    truths = (_truth(properties, "stops_bullets") for properties in nearest_first)
    return next((truth for truth in truths if truth is not None), default)


def named_like_walls(names: Iterable[str]) -> bool:
    """Of names from the outermost to the innermost, where the innermost can say no."""
    for words in map(_words, reversed(list(names))):
        if _NOT_WALL.search(words):
            return False
        if _WALL.search(words):
            return True
    return False


def class_of(shape: Shape) -> str:
    return shape.class_ or (shape.tile.class_ if shape.tile else "")


def properties_of(shape: Shape) -> Properties:
    return shape.tile.properties | shape.properties if shape.tile else shape.properties


def _roles_in(name: str) -> list[str]:
    return [role for role, pattern in _ROLES.items() if pattern.search(_words(name))]


def _plain_role(name: str) -> str | None:
    """The role of `Red flag 2`, but not that of `rock by the flag`."""
    words = _words(name).split()
    plain = all(_roles_in(word) or _BESIDE_A_ROLE.fullmatch(word) for word in words)
    return next(iter(_roles_in(name)), None) if plain else None


def role_of(shape: Shape, layer: Layer, on_solid_layer: bool) -> str | None:
    """One of _ROLES, or None. The class decides, or else the name, or else the layer's name."""
    if shape.kind == "text" or named_like_walls([class_of(shape)]):
        return None
    if roles := _roles_in(class_of(shape)):
        return "flag" if roles == ["zone"] and _plain_role(shape.name) == "flag" else roles[0]
    if on_solid_layer and shape.kind != "point":
        return _plain_role(shape.name)
    if named_like_walls([shape.name]):
        return None
    of_layer = _roles_in(layer.names[-1])
    return next(iter(_roles_in(shape.name) or (of_layer if len(of_layer) == 1 else [])), None)


def _team_in(name: str) -> int | None:
    found = _TEAM.search(_words(name))
    return None if found is None else TEAM_COLOURS.get(found[1]) or int(found[2])


def _stated_team(value: object) -> int:
    text = str(value).strip().removesuffix(".0")
    team = int(text) if text.isdecimal() else None if text.startswith("#") else _team_in(text)
    if team is None or team > MAX_TEAM:
        raise ValueError(f"the property team must be red, blue or 0 to {MAX_TEAM}, not {value!r}")
    return team


def team_of(shape: Shape, layer: Layer) -> int | None:
    """From the object's property, name or class, or else from those of its layer."""
    for properties, names in (
        (properties_of(shape), (shape.name, class_of(shape))),
        (layer.properties, layer.names[::-1]),
    ):
        if properties.get("team") not in (None, ""):
            return _stated_team(properties["team"])
        if team := next(filter(None, map(_team_in, names)), None):
            return team
    return None


def number_of(shape: Shape) -> int | None:
    """The 2 of `flag 2`, which may be a team or only a way to tell objects apart."""
    found = re.search(r"\b\d{1,3}\b", _words(f"{shape.name} {class_of(shape)}"))
    return int(found[0]) if found else None
