"""Draws a map as SVG, with a tank under it for scale."""

from xml.etree.ElementTree import Element, SubElement, tostring

from tanksim.maps._check.reachability import HALF_WIDTH, TANK_LENGTH, TANK_WIDTH
from tanksim.maps._map import Map
from tanksim.maps._places import Zone, with_team
from tanksim.maps._shapes import WallArrays

LONGER_SIDE_PIXELS = 1200
PAPER, GROUND, INK = "#ffffff", "#efe9da", "#20242a"
WALL, LOW_WALL, TANK = "#3d434d", "#8fb8c9", "#5a8a3c"
TEAM_COLOURS = {0: "#b8860b", 1: "#d1403a", 2: "#2f6fd0"}


def _add(parent: Element, tag: str, **attributes: object) -> Element:
    return SubElement(parent, tag, {k.replace("_", "-"): str(v) for k, v in attributes.items()})


def _path(outlines: WallArrays) -> str:
    pattern = "".join(f"M{'%.7g,%.7g ' * count}Z" for count in outlines.corner_counts.tolist())
    return pattern % tuple(outlines.corners.ravel().tolist())


def _label(svg: Element, text: str, x: float, y: float, size: float, anchor: str) -> None:
    element = _add(svg, "text", x=x, y=y, font_size=size, text_anchor=anchor, fill=INK)
    # XML has no way to write most control characters.
    element.text = "".join(letter if letter.isprintable() else "\ufffd" for letter in text)


def _draw_map(svg: Element, game_map: Map, text_size: float) -> None:
    (left, top), line = game_map.origin, text_size / 10
    edge = {"stroke": WALL, "stroke_width": line}
    _add(
        svg,
        "rect",
        x=left,
        y=top,
        width=game_map.width,
        height=game_map.height,
        fill=GROUND,
        **edge,
    )
    for stops_bullets, colour in (False, LOW_WALL), (True, WALL):
        walls = game_map._pieces.selected(game_map._pieces.stops_bullets == stops_bullets)
        _add(svg, "path", d=_path(walls), fill=colour)
    areas = [
        Zone("", points, with_team(game_map._spawns[index])[2])
        for index, points in game_map.spawn_areas.items()
    ]
    for zone in game_map.zones + areas:
        colour = TEAM_COLOURS.get(zone.team, INK)
        paint = {"fill": colour, "fill_opacity": 0.2, "stroke": colour, "stroke_width": line}
        _add(svg, "path", d=_path(WallArrays.of([zone.points])), **paint)
        x, y = zone.centre
        _label(svg, zone.name, x, y + text_size / 3, text_size, "middle")
    for x, y, team in map(with_team, game_map.spawns):
        _add(svg, "circle", cx=x, cy=y, r=HALF_WIDTH, fill=TEAM_COLOURS.get(team, INK))


def _draw_tank(svg: Element, x: float, y: float, text_size: float) -> None:
    middle_x, middle_y = x + TANK_LENGTH / 2, y + TANK_WIDTH / 2
    _add(svg, "rect", id="tank", x=x, y=y, width=TANK_LENGTH, height=TANK_WIDTH, rx=4, fill=TANK)
    _add(svg, "circle", cx=middle_x, cy=middle_y, r=11, fill=INK)
    _add(svg, "rect", x=middle_x, y=middle_y - 3, width=TANK_LENGTH / 2, height=6, fill=INK)
    caption = f"A tank, {TANK_LENGTH} x {TANK_WIDTH}. Dots are spawns, and pale walls are low."
    _label(svg, caption, x + TANK_LENGTH + text_size, middle_y + text_size / 3, text_size, "start")


def as_svg(game_map: Map) -> bytes:
    (left, top), text_size = (
        game_map.origin,
        max(game_map.width, game_map.height, 2 * TANK_LENGTH) / 70,
    )
    width = max(game_map.width, TANK_LENGTH + 32 * text_size) + 2 * text_size
    height = game_map.height + TANK_WIDTH + 4 * text_size
    x, y, pixels = left - text_size, top - text_size, LONGER_SIDE_PIXELS / max(width, height)
    svg = Element(
        "svg",
        {"font-family": "sans-serif"},
        xmlns="http://www.w3.org/2000/svg",
        viewBox=f"{x} {y} {width} {height}",
        width=f"{width * pixels:.0f}",
        height=f"{height * pixels:.0f}",
    )
    _add(svg, "rect", x=x, y=y, width=width, height=height, fill=PAPER)
    _draw_map(svg, game_map, text_size)
    _draw_tank(svg, left, top + game_map.height + 1.5 * text_size, text_size)
    return bytes(tostring(svg, "utf-8"))
