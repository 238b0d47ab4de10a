"""The JSON protocol: a player's view and controls as text, for clients without the kernel."""

import math
from typing import Annotated, Literal

from pydantic import BaseModel, Field

from tanksim import Game, Tank
from tanksim._netcode import ViewEncoder
from tanksim.modes._values import text
from tanksim.protocol import to_json

RAY_ANGLES = [math.tau * eighth / 8 for eighth in range(8)]
RAY_REACH = 400

Number = Annotated[float, Field(allow_inf_nan=False, ge=-1e9, le=1e9)]


class TextControls(BaseModel, frozen=True):
    """Every message is the whole of the controls. Without an aim, the turret stays as it is."""

    type: Literal["controls"]
    throttle: Number = 0
    steer: Number = 0
    aim: Number | None = None
    fire: bool = False


class _Names(dict[int, str]):
    """By tank id. All are read anew when one is missing, so those who have left are dropped."""

    def __init__(self, game: Game) -> None:
        self._game = game

    def __missing__(self, id: int) -> str:
        self.clear()
        self.update((player.tank.id, text(player.name)) for player in self._game.players)
        return self.setdefault(id, "")


class JsonViews:
    """Tells one player just what its snapshots would."""

    def __init__(self, game: Game, tank: Tank) -> None:
        self._encoder, self._names = ViewEncoder(tank), _Names(game)

    def describe(self) -> bytes:
        view = self._encoder.view(self._names)
        heading = view.me.heading
        return to_json(
            {
                "type": "view",
                "tick": view.tick,
                "me": view.me,
                "tanks": view.tanks,
                "bullets": view.bullets,
                "props": view.props,
                "bodies": view.bodies,
                "rays": [view.ray(heading + angle, RAY_REACH) for angle in RAY_ANGLES],
                "score": view.score,
                "kills": view.kills,
                "deaths": view.deaths,
                "reload_seconds": view.reload_seconds,
                "bullet_speed": view.bullet_speed,
            }
        )
