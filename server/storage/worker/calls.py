"""The SQL for calls between nodes. Requests and answers are JSON, which is not read here."""

import sqlalchemy as sa

from tanksim.server.storage.worker.database import NOW
from tanksim.server.storage.worker.schema import node_calls

TAKEN_WITHIN_SECONDS = 5  # an older call is of a node that has died, or has given up
KEPT_SECONDS = 60

AGE = sa.func.abs(NOW - node_calls.c.at)


def place(connection: sa.Connection, id: str, fleet: str, urls: list[str], request: str) -> None:
    rows = [{"id": id, "url": url, "fleet": fleet, "at": NOW, "request": request} for url in urls]
    connection.execute(sa.insert(node_calls).values(rows))


def unanswered(connection: sa.Connection, fleet: str, url: str) -> dict[str, str]:
    """The requests to one node, by id."""
    is_own = sa.and_(node_calls.c.fleet == fleet, node_calls.c.url == url)
    is_open = sa.and_(node_calls.c.answer.is_(None), AGE < TAKEN_WITHIN_SECONDS)
    query = sa.select(node_calls.c.id, node_calls.c.request).where(is_own, is_open)
    return {row.id: row.request for row in connection.execute(query.order_by(node_calls.c.at))}


def answer(connection: sa.Connection, id: str, url: str, text: str) -> None:
    call = sa.update(node_calls).where(node_calls.c.id == id, node_calls.c.url == url)
    connection.execute(call.values(answer=text))


def answers(connection: sa.Connection, id: str, urls: list[str]) -> dict[str, str]:
    """Of those among the nodes that have answered, by URL."""
    query = sa.select(node_calls.c.url, node_calls.c.answer).where(
        node_calls.c.id == id, node_calls.c.url.in_(urls), node_calls.c.answer.is_not(None)
    )
    return {row.url: row.answer for row in connection.execute(query)}


def end(connection: sa.Connection, id: str) -> None:
    connection.execute(sa.delete(node_calls).where(node_calls.c.id == id))
