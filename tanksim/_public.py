"""The names of `tanksim`, apart from the client's."""

from tanksim._core import PHASES, World
from tanksim._world.bodies import WorldBody
from tanksim._world.handles import Prop, Tank
from tanksim._world.records import Event, RayHit, WorldStatistics
from tanksim.kits import Kit, Weapon
from tanksim.looks import Look
from tanksim.maps import Map, MapWarning, Wall, Zone
from tanksim.modes import Body, Game, Item, Mode, Player, Timer, team_name
from tanksim.protocol import Disconnected
from tanksim.rules import Rules
from tanksim.views import (
    ITEM_LOOKS,
    PERKS,
    BodyView,
    BulletView,
    Controls,
    KitView,
    PropView,
    TankView,
    View,
    WeaponView,
)

__all__ = [
    "ITEM_LOOKS",
    "PERKS",
    "PHASES",
    "Body",
    "BodyView",
    "BulletView",
    "Controls",
    "Disconnected",
    "Event",
    "Game",
    "Item",
    "Kit",
    "KitView",
    "Look",
    "Map",
    "MapWarning",
    "Mode",
    "Player",
    "Prop",
    "PropView",
    "RayHit",
    "Rules",
    "Tank",
    "TankView",
    "Timer",
    "View",
    "Wall",
    "Weapon",
    "WeaponView",
    "World",
    "WorldBody",
    "WorldStatistics",
    "Zone",
    "team_name",
]
