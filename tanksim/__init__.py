"""An authoritative multiplayer tank game: its simulation, maps, rules and client."""

from typing import TYPE_CHECKING, Any

from tanksim import geometry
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

if TYPE_CHECKING:
    from tanksim.client._client import Client, connect

__all__ = [
    "ITEM_LOOKS",
    "PERKS",
    "PHASES",
    "Body",
    "BodyView",
    "BulletView",
    "Client",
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
    "connect",
    "geometry",
    "team_name",
]


def __getattr__(name: str) -> Any:
    """The client brings trio with it, which a program that only simulates should not wait for."""
    if name in ("Client", "connect"):
        from tanksim import client

        return getattr(client, name)
    raise AttributeError(f"module 'tanksim' has no attribute {name!r}")
