"""Which node has which arena. It only adds, so older nodes go on working."""

import sqlalchemy as sa
from alembic import op

revision = "3"
down_revision = "2"


def upgrade() -> None:
    op.create_table(
        "arena_claims",
        sa.Column("fleet", sa.Text, primary_key=True),
        sa.Column("id", sa.Text, primary_key=True),
        sa.Column("url", sa.Text, nullable=False),
    )
    op.create_index("ix_arena_claims_url", "arena_claims", ["url"])
