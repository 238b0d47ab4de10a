"""Brings a lobby's arenas in line with the modes and settings that it now has."""

from collections.abc import Awaitable, Callable

from tanksim.protocol import encode
from tanksim.server.game.lobby import Lobby


async def update_arenas(
    lobby: Lobby, wait_for_slack: Callable[[], Awaitable[None]], *, now: bool, tells_chat: bool
) -> int:
    """Returns how many still play an old version."""
    behind = 0
    for arena in [*lobby.arenas.values()]:
        await wait_for_slack()
        if not lobby.has(arena) or arena.is_over:
            continue
        if tells_chat:
            arena.room.broadcast(encode("news", has_chat=arena.has_chat))
        if (config := lobby.configs.get(arena.config.mode.name)) is not arena.config:
            is_same = config is not None and config.version is arena.config.version
            behind += not (arena.update(config, now=now) or is_same)
    return behind
