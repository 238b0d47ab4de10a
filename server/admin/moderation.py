"""What a host does to one node's players, and the keeping of sanctions that last."""

from functools import partial
from typing import Any

from tanksim.protocol import KICKED, Close, Disconnected, encode
from tanksim.server.admin.pacing import paced
from tanksim.server.game.arena import Session, player_id
from tanksim.server.game.lobby import Lobby
from tanksim.server.game.sanctions import Kind, Sanction, Sanctions, with_details
from tanksim.server.game.spectators import Spectator
from tanksim.server.storage.database_client import DatabaseClient
from tanksim.server.tick.ticker import Ticker

Row = dict[str, Any]


class Moderation:
    """Without a database, sanctions last until the node stops."""

    def __init__(
        self, lobby: Lobby, ticker: Ticker, sanctions: Sanctions, database: DatabaseClient | None
    ) -> None:
        self._lobby, self._ticker, self._database = lobby, ticker, database
        self.sanctions = sanctions
        self._enforced: set[Sanction] = set()
        self.version: str | None = None
        """That of the database's sanctions, when they were last read."""

    async def find(self, id_or_name: str) -> list[Row]:
        """Those who have a tank here, or had one lately."""

        def row(id: str, name: str, address: str, has_tank: bool) -> Row:
            hashed = self.sanctions.hash_of(address)
            return {"player": id, "name": name, "address": hashed, "has_tank": has_tank}

        def if_wanted(session: Session) -> Row | None:
            if id_or_name not in (session.id, session.name, session.player.name):
                return None
            return row(session.id, session.player.name, session.address, not session.is_dismissed)

        departed = [
            row(id, visitor.name, visitor.address, False)
            for id, visitor in self._lobby.visits.departed.items()
            if id_or_name in (id, visitor.name)
        ]
        return departed + await paced(self._ticker, self._lobby.sessions.values(), if_wanted)

    async def players_at(self, hashed_address: str) -> list[str]:
        def id_if_there(session: Session) -> str | None:
            return session.id if self.sanctions.hash_of(session.address) == hashed_address else None

        return await paced(self._ticker, self._lobby.sessions.values(), id_if_there)

    async def kick(self, player: str, reason: str) -> None:
        why = Disconnected(Close.REMOVED, with_details(KICKED, reason))

        def dismiss_if_theirs(session: Session) -> None:
            if session.id == player and self._lobby.has(session):
                session.arena.dismiss(session, why)

        await paced(self._ticker, self._lobby.sessions.values(), dismiss_if_theirs)

    async def say(self, text: str) -> int:
        """Returns how many players are told."""
        arenas, message = self._lobby.arenas.values(), encode("news", announce=[text], host=text)
        await paced(self._ticker, arenas, lambda arena: arena.room.broadcast(message))
        return sum(arena.connected for arena in arenas)

    async def find_stored(self, id_or_name: str) -> dict[str, str]:
        """Names by id."""
        found = {s.player: s.name for s in self.sanctions if id_or_name in (s.player, s.name)}
        if self._database:
            found |= await self._database.call("find_players", id_or_name)
        return found

    async def impose(self, sanction: Sanction) -> None:
        if self._database:
            await self._database.call("impose_sanction", sanction._asdict())
        else:
            await self._enforce([*self.sanctions, sanction])

    async def lift(self, player: str, kind: Kind) -> None:
        if self._database:
            await self._database.call("lift_sanction", player, kind)
        else:
            await self._enforce([s for s in self.sanctions if (s.player, s.kind) != (player, kind)])

    async def take(self, changes: Row) -> None:
        """The database's sanctions, which differ from those that were last read."""
        await self._enforce([Sanction(**row) for row in changes["sanctions"]], changes["salt"])
        self.version = changes["version"]

    async def _enforce(self, sanctions: list[Sanction], salt: str | None = None) -> None:
        """Newcomers meet them at once. Then the new ones are applied to those who are here."""
        new = {*sanctions} - self._enforced
        self.sanctions.replace(sanctions, salt)
        if names := {each.player: each.name for each in new if each.kind == "rename"}:
            await paced(self._ticker, self._lobby.sessions.values(), partial(self._rename, names))
        if any(each.kind == "ban" for each in new):
            await paced(self._ticker, self._lobby.sessions.values(), self._dismiss_if_banned)
            watching = [each for arena in self._lobby.arenas.values() for each in arena.spectators]
            await paced(self._ticker, watching, self._end_if_banned)
        self._enforced = {*sanctions}

    def _rename(self, names: dict[str, str], session: Session) -> None:
        if session.id in names and self._lobby.has(session):
            session.arena.run(session.arena.game._rename, session.player, names[session.id])

    def _dismiss_if_banned(self, session: Session) -> None:
        refusal = self.sanctions.refusal_of(session.id, session.address)
        if refusal and self._lobby.has(session):
            session.arena.dismiss(session, refusal)

    def _end_if_banned(self, spectator: Spectator) -> None:
        id = player_id(spectator.token) if spectator.token else None
        if refusal := self.sanctions.refusal_of(id, spectator.address):
            spectator.end(refusal)
