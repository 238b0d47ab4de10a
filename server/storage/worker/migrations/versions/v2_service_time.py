"""Service time, by which old rows are deleted. It only adds, so nodes of 0.1.0 go on working."""

import sqlalchemy as sa
from alembic import op

revision = "2"
down_revision = "1"


def upgrade() -> None:
    op.add_column("players", sa.Column("due_day", sa.Integer))
    op.create_index("ix_players_due_day", "players", ["due_day"])
    service_time = op.create_table(
        "service_time",
        sa.Column("id", sa.Integer, primary_key=True, autoincrement=False),
        sa.Column("seconds", sa.Double, nullable=False),
    )
    op.execute(service_time.insert().values(id=1, seconds=0))
    op.create_table(
        "expiries",
        sa.Column("kind", sa.Text, primary_key=True),
        sa.Column("name", sa.Text, primary_key=True),
        sa.Column("due", sa.Double, nullable=False),
    )
