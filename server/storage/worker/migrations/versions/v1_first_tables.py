"""Players, their scores and saved data, and the registry of nodes."""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "1"
down_revision = None


def _key(name: str) -> sa.Column[str]:
    return sa.Column(name, sa.Text, primary_key=True)


def _required(kind: type[sa.types.TypeEngine[Any]], *names: str) -> list[sa.Column[Any]]:
    return [sa.Column(name, kind, nullable=False) for name in names]


def _owned() -> sa.ForeignKeyConstraint:
    return sa.ForeignKeyConstraint(["player"], ["players.id"], ondelete="CASCADE")


def upgrade() -> None:
    op.create_table(
        "players",
        _key("id"),
        *_required(sa.Text, "name"),
        sa.Column("review_day", sa.Integer, index=True),
    )
    op.create_table(
        "totals",
        *map(_key, ("player", "mode")),
        *_required(sa.BigInteger, "kills", "deaths", "shots", "hits", "rounds", "wins"),
        _owned(),
    )
    op.create_table(
        "standings",
        *map(_key, ("player", "period", "mode")),
        *_required(sa.BigInteger, "kills", "wins"),
        _owned(),
    )
    op.create_index("ix_standings_rank", "standings", ["period", "mode", "kills", "wins", "player"])
    op.create_table(
        "results",
        sa.Column("id", sa.BigInteger().with_variant(sa.Integer, "sqlite"), primary_key=True),
        *_required(sa.Text, "player", "mode"),
        *_required(sa.Double, "at", "seconds"),
        *_required(sa.Boolean, "won"),
        *_required(sa.BigInteger, "place", "score", "kills", "deaths", "shots", "hits"),
        _owned(),
    )
    op.create_index("ix_results_player", "results", ["player", "at"])
    op.create_table(
        "saves",
        *map(_key, ("player", "mode")),
        *_required(sa.Double, "at"),
        *_required(sa.Text, "data"),
        _owned(),
    )
    op.create_table("writers", _key("id"), *_required(sa.BigInteger, "batch", "day"))
    op.create_table(
        "nodes",
        *map(_key, ("fleet", "url")),
        *_required(sa.JSON, "listing"),
        *_required(sa.Double, "seen_at"),
    )
