"""The host's commands, each carried out across the fleet by the node that was asked."""

import logging
import secrets
import time
from collections.abc import Iterable
from typing import Any, NamedTuple

from tanksim.server.admin import arguments
from tanksim.server.admin.fleet import Answers, Fleet
from tanksim.server.admin.moderation import Moderation
from tanksim.server.admin.status import MOST_ROWS
from tanksim.server.game.sanctions import Kind, Sanction, with_details
from tanksim.server.reload.loader import LOAD_SECONDS

OVERVIEW_SECONDS = 2
RELOAD_SECONDS = LOAD_SECONDS + 5
SHOWN_NAMESAKES = 5
PARTICIPLES = {"ban": "banned", "mute": "muted", "rename": "renamed"}

Row = dict[str, Any]

log = logging.getLogger(__name__)


class _Player(NamedTuple):
    id: str
    name: str
    address: str | None = None
    """Its hash, if a node remembers it."""

    def __str__(self) -> str:
        return f"{self.name!r} ({self.id})"


def _only(players: Iterable[_Player], wanted: str) -> _Player | None:
    by_id = {player.id: player for player in players}
    if wanted in by_id:
        return by_id[wanted]
    if len(by_id) > 1:
        ids = ", ".join(map(str, [*by_id.values()][:SHOWN_NAMESAKES]))
        ids += ", and more" * (len(by_id) > SHOWN_NAMESAKES)
        raise ValueError(f"several players are called {wanted!r}, so give an id: {ids}")
    return next(iter(by_id.values()), None)


def _problems(errors: dict[str, str]) -> list[str]:
    return [f"{url}: {error}" for url, error in errors.items()]


def _done(message: str, errors: dict[str, str] | None = None) -> Row:
    log.info("admin: %s", message)
    return {"message": message, "problems": _problems(errors or {})}


def _sanction_row(sanction: Sanction) -> Row:
    return sanction._asdict() | {"address": bool(sanction.address), "left": sanction.time_left}


def _until(seconds: float | None) -> float | None:
    return None if seconds is None else time.time() + seconds


def _causes(answers: Answers) -> str:
    """Workers read the same files, so they mostly fail alike."""
    causes = {*answers.errors.values()}
    is_alike = len(causes) == 1 and not answers.values
    return "; ".join(causes if is_alike else _problems(answers.errors))


class Commands:
    """Each raises ValueError to refuse, and UnavailableError if the database is down."""

    def __init__(self, fleet: Fleet, moderation: Moderation) -> None:
        self._fleet, self._moderation, self._sanctions = fleet, moderation, moderation.sanctions

    async def who(self, _: arguments.Nothing) -> Row:
        values, errors = await self._fleet.call("who")
        for url, rows in values.items():
            for row in rows:
                row["node"] = url
        players = [row for url in sorted(values) for row in values[url]]
        return {"players": players, "problems": _problems(errors)}

    async def overview(self, given: arguments.Search) -> Row:
        values, errors = await self._fleet.call("overview", given.search, seconds=OVERVIEW_SECONDS)
        wanted = given.search.casefold()
        sanctions = [
            s for s in self._sanctions if wanted in s.name.casefold() or wanted in s.player
        ]
        return {
            "nodes": [{"url": url} | values[url] for url in sorted(values)],
            "sanctions": [*map(_sanction_row, sanctions[:MOST_ROWS])],
            "problems": _problems(errors),
        }

    async def bans(self, _: arguments.Nothing) -> Row:
        await self._fleet.load_sanctions()
        bans = [_sanction_row(each) for each in self._sanctions if each.kind == "ban"]
        return {"bans": bans, "problems": []}

    async def kick(self, given: arguments.Kick) -> Row:
        player = await self._find(given.player, with_tank=True)
        _, errors = await self._fleet.call("kick", player.id, given.reason)
        return _done(with_details(f"kicked {player}", given.reason), errors)

    async def ban(self, given: arguments.Ban) -> Row:
        await self._fleet.load_sanctions()  # with the salt for addresses
        player, address, also = await self._find(given.player), None, ""
        errors: dict[str, str] = {}
        if given.address:
            before = self._sanctions.of("ban", player.id)
            if not (address := player.address or (before and before.address)):
                raise ValueError(f"the address of {player} is not known, as they left too long ago")
            there, errors = await self._fleet.call("players_at", address)
            others = len({id for ids in there.values() for id in ids} - {player.id})
            also = " and their address"
            if others:
                also += f", with {others} more who are playing from it"
        ban = Sanction(player.id, "ban", player.name, given.reason, address, _until(given.seconds))
        await self._impose(ban)
        return _done(ban.explained(f"banned {player}{also}"), errors)

    async def mute(self, given: arguments.Mute) -> Row:
        player = await self._find(given.player)
        mute = Sanction(player.id, "mute", player.name, given.reason, until=_until(given.seconds))
        await self._impose(mute)
        return _done(mute.explained(f"muted {player}"))

    async def rename(self, given: arguments.Rename) -> Row:
        player = await self._find(given.player)
        await self._impose(Sanction(player.id, "rename", given.name))
        return _done(f"renamed {player} to {given.name!r}")

    async def lift(self, kind: Kind, given: arguments.Target) -> Row:
        wanted = given.player
        await self._fleet.load_sanctions()
        named = [
            _Player(each.player, each.name)
            for each in self._sanctions
            if each.kind == kind and wanted in (each.player, each.name)
        ]
        player = _only(named, wanted) or await self._find(wanted)
        if not self._sanctions.of(kind, player.id):
            raise ValueError(f"{player} is not {PARTICIPLES[kind]}")
        await self._moderation.lift(player.id, kind)
        await self._fleet.poll()
        return _done(f"{player} is no longer {PARTICIPLES[kind]}")

    async def say(self, given: arguments.Say) -> Row:
        values, errors = await self._fleet.call("say", given.text)
        count = sum(values.values())
        return _done(f"told {count:,} player{'s' * (count != 1)}: {given.text}", errors)

    async def reload(self, given: arguments.Reload) -> Row:
        """No node changes anything until each has read its files and found them good."""
        id = secrets.token_hex(8)
        prepared = await self._fleet.call("prepare_reload", id, seconds=RELOAD_SECONDS)
        if prepared.errors:
            raise ValueError(f"{_causes(prepared)} (nothing was changed)")
        values, errors = await self._fleet.call(
            "commit_reload", id, given.now, seconds=RELOAD_SECONDS
        )
        changes = dict.fromkeys(change for each in values.values() for change in each)
        nodes = f"{len(values)} node{'s' * (len(values) != 1)}"
        return _done(f"reloaded {nodes}: {'; '.join(changes) or 'nothing differs'}", errors)

    async def _impose(self, sanction: Sanction) -> None:
        await self._moderation.impose(sanction)
        await self._fleet.poll()

    async def _find(self, wanted: str, *, with_tank: bool = False) -> _Player:
        """Those who have a tank come before those who have left, and those who are only stored."""
        values, errors = await self._fleet.call("find", wanted)
        found = [
            (row["has_tank"], _Player(row["player"], row["name"], row["address"]))
            for rows in values.values()
            for row in rows
        ]
        player = _only([player for has_tank, player in found if has_tank], wanted)
        if not (player or with_tank):
            stored = await self._moderation.find_stored(wanted)
            departed = [player for _, player in found]
            player = _only([*(_Player(*each) for each in stored.items()), *departed], wanted)
        if not player:
            nobody = "nobody who is playing" if with_tank else "no player"
            why = [f"{nobody} has exactly the name or id {wanted!r}", *_problems(errors)]
            raise ValueError("; ".join(why))
        if errors and wanted != player.id:
            raise ValueError(
                f"{' and '.join(errors)} did not answer, and may have another {wanted!r}:"
                f" give the id, if you mean {player}"
            )
        return player
