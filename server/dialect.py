"""The JSON dialect: a player's view and controls as text, for clients without the kernel."""

import math
from typing import Annotated, Any, Literal

from pydantic import BaseModel, Field
from pydantic_core import to_json

from tanksim import Game, Tank, TankView
from tanksim._client import Eye

RAYS = 8
RAY_REACH = 400

Number = Annotated[float, Field(allow_inf_nan=False, ge=-1e9, le=1e9)]


class TextControls(BaseModel, frozen=True):
    """Every message is the whole of the controls. Without an aim, the turret stays as it is."""

    type: Literal["controls"]
    throttle: Number = 0
    steer: Number = 0
    aim: Number | None = None
    fire: bool = False


class Narrator:
    """Tells one player just what its snapshots would."""

    def __init__(self, game: Game, tank: Tank) -> None:
        self._game, self._eye = game, Eye(tank)
        self._names: dict[int, str] = {}

    def _tank(self, tank: TankView) -> dict[str, Any]:
        if tank.id not in self._names:
            self._names = {tank.id: ""} | {p.tank.id: p.name for p in self._game.players}
        return tank._asdict() | {"name": self._names[tank.id]}

    def describe(self) -> bytes:
        view = self._eye.view({})
        angles = (view.me.heading + math.tau * ray / RAYS for ray in range(RAYS))
        return to_json(
            {
                "type": "view",
                "tick": view.tick,
                "me": self._tank(view.me),
                "tanks": [self._tank(t) | {"clear_shot": view.can_see(t)} for t in view.tanks],
                "bullets": [bullet._asdict() for bullet in view.bullets],
                "props": [prop._asdict() for prop in view.props],
                "rays": [view.ray(angle, RAY_REACH) for angle in angles],
                "score": view.score,
                "kills": view.kills,
                "deaths": view.deaths,
                "reload_seconds": view.reload_seconds,
                "bullet_speed": view.bullet_speed,
            }
        )
