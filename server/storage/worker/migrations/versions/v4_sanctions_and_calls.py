"""Bans, mutes and renames, and calls between nodes. It only adds."""

import secrets

import sqlalchemy as sa
from alembic import op

revision = "4"
down_revision = "3"


def upgrade() -> None:
    op.create_table(
        "sanctions",
        sa.Column("player", sa.Text, primary_key=True),
        sa.Column("kind", sa.Text, primary_key=True),
        sa.Column("name", sa.Text, nullable=False),
        sa.Column("reason", sa.Text, nullable=False),
        sa.Column("address", sa.Text),
        sa.Column("until", sa.Double),
    )
    version = op.create_table(
        "sanctions_version",
        sa.Column("id", sa.Integer, primary_key=True, autoincrement=False),
        sa.Column("version", sa.Text, nullable=False),
        sa.Column("salt", sa.Text, nullable=False),
    )
    op.bulk_insert(
        version, [{"id": 1, "version": secrets.token_hex(8), "salt": secrets.token_hex(16)}]
    )
    op.create_table(
        "node_calls",
        sa.Column("id", sa.Text, primary_key=True),
        sa.Column("url", sa.Text, primary_key=True),
        sa.Column("fleet", sa.Text, nullable=False),
        sa.Column("at", sa.Double, nullable=False),
        sa.Column("request", sa.Text, nullable=False),
        sa.Column("answer", sa.Text),
    )
