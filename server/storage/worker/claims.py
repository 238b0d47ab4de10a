"""Which node of a fleet has which arena. The first to ask has it, for as long as it is alive."""

from collections.abc import Iterable

import sqlalchemy as sa

from tanksim.server.storage.worker.database import NOW, upsert
from tanksim.server.storage.worker.schema import arena_claims, nodes


def claim(
    connection: sa.Connection, fleet: str, url: str, ids: Iterable[str], silence_seconds: float
) -> dict[str, str]:
    """Returns the URLs of the other nodes that have some of them, by arena."""
    is_live = sa.func.abs(NOW - nodes.c.seen_at) < silence_seconds
    live = sa.select(nodes.c.url).where(nodes.c.fleet == fleet, is_live)
    taking = upsert(connection.engine, arena_claims).on_conflict_do_update(
        index_elements=["fleet", "id"], set_={"url": url}, where=arena_claims.c.url.not_in(live)
    )
    holder = sa.select(arena_claims.c.url).where(arena_claims.c.fleet == fleet)
    holders = {}
    for id in sorted(ids):  # so that two nodes lock rows in one order
        connection.execute(taking, {"fleet": fleet, "id": id, "url": url})
        holders[id] = connection.execute(holder.where(arena_claims.c.id == id)).scalar_one()
    return {id: other for id, other in holders.items() if other != url}


def keep_only(connection: sa.Connection, fleet: str, url: str, ids: set[str]) -> set[str]:
    """Give up a node's other arenas. Returns those of `ids` that it does not have."""
    is_own = sa.and_(arena_claims.c.fleet == fleet, arena_claims.c.url == url)
    held = set(connection.scalars(sa.select(arena_claims.c.id).where(is_own)))
    for id in sorted(held - ids):
        connection.execute(sa.delete(arena_claims).where(is_own, arena_claims.c.id == id))
    return ids - held
