"""The tables as they are now. A change here needs a revision in migrations/versions."""

import sqlalchemy as sa

metadata = sa.MetaData()


def _player(*, primary_key: bool = True) -> sa.Column[str]:
    owner = sa.ForeignKey("players.id", ondelete="CASCADE")
    return sa.Column("player", sa.Text, owner, primary_key=primary_key, nullable=False)


def _numbers(*names: str) -> list[sa.Column[int]]:
    return [sa.Column(name, sa.BigInteger, nullable=False) for name in names]


players = sa.Table(
    "players",
    metadata,
    sa.Column("id", sa.Text, primary_key=True),  # a hash of the token
    sa.Column("name", sa.Text, nullable=False),
    sa.Column("review_day", sa.Integer, index=True),  # set only by nodes of 0.1.0
    # The day of service time on which to see if it was a throw-away guest.
    sa.Column("due_day", sa.Integer, index=True),
)

# These rows change every second, so no index covers the numbers.
totals = sa.Table(
    "totals",
    metadata,
    _player(),
    sa.Column("mode", sa.Text, primary_key=True),
    *_numbers("kills", "deaths", "shots", "hits", "rounds", "wins"),
)

# Summed as they are written, so that a leaderboard reads only the rows that it shows.
standings = sa.Table(
    "standings",
    metadata,
    _player(),
    sa.Column("period", sa.Text, primary_key=True),
    sa.Column("mode", sa.Text, primary_key=True),  # empty for all modes together
    *_numbers("kills", "wins"),
    sa.Index("ix_standings_rank", "period", "mode", "kills", "wins", "player"),
)

results = sa.Table(
    "results",
    metadata,
    sa.Column("id", sa.BigInteger().with_variant(sa.Integer, "sqlite"), primary_key=True),
    _player(primary_key=False),
    sa.Column("mode", sa.Text, nullable=False),
    sa.Column("at", sa.Double, nullable=False),
    sa.Column("seconds", sa.Double, nullable=False),
    sa.Column("won", sa.Boolean, nullable=False),
    *_numbers("place", "score", "kills", "deaths", "shots", "hits"),
    sa.Index("ix_results_player", "player", "at"),
)

saves = sa.Table(
    "saves",
    metadata,
    _player(),
    sa.Column("mode", sa.Text, primary_key=True),
    sa.Column("at", sa.Double, nullable=False),
    sa.Column("data", sa.Text, nullable=False),
)

# The number of the last batch from each run of a node, which is what makes a repeat harmless.
writers = sa.Table(
    "writers",
    metadata,
    sa.Column("id", sa.Text, primary_key=True),
    *_numbers("batch", "day"),
)

nodes = sa.Table(
    "nodes",
    metadata,
    sa.Column("fleet", sa.Text, primary_key=True),
    sa.Column("url", sa.Text, primary_key=True),
    sa.Column("listing", sa.JSON, nullable=False),
    sa.Column("seen_at", sa.Double, nullable=False),
)

arena_claims = sa.Table(
    "arena_claims",
    metadata,
    sa.Column("fleet", sa.Text, primary_key=True),
    sa.Column("id", sa.Text, primary_key=True),  # a hash of the arena's name
    sa.Column("url", sa.Text, nullable=False, index=True),  # of the node that has it
)

# What the host has imposed. It outlasts the player's own row, and may come before it.
sanctions = sa.Table(
    "sanctions",
    metadata,
    sa.Column("player", sa.Text, primary_key=True),
    sa.Column("kind", sa.Text, primary_key=True),  # ban, mute or rename
    sa.Column("name", sa.Text, nullable=False),  # for a rename, the new one
    sa.Column("reason", sa.Text, nullable=False),
    sa.Column("address", sa.Text),  # a hash, keyed with the salt
    sa.Column("until", sa.Double),
)

# One row. The version is random, so that nodes also notice a database that has been restored.
sanctions_version = sa.Table(
    "sanctions_version",
    metadata,
    sa.Column("id", sa.Integer, primary_key=True, autoincrement=False),
    sa.Column("version", sa.Text, nullable=False),
    sa.Column("salt", sa.Text, nullable=False),
)

# One node's request to another, and then its answer. The caller deletes it within seconds.
node_calls = sa.Table(
    "node_calls",
    metadata,
    sa.Column("id", sa.Text, primary_key=True),
    sa.Column("url", sa.Text, primary_key=True),  # of the node that is called
    sa.Column("fleet", sa.Text, nullable=False),
    sa.Column("at", sa.Double, nullable=False),
    sa.Column("request", sa.Text, nullable=False),
    sa.Column("answer", sa.Text),
)

# One row: for how long some node has been serving. Setting a clock does not move it.
service_time = sa.Table(
    "service_time",
    metadata,
    sa.Column("id", sa.Integer, primary_key=True, autoincrement=False),
    sa.Column("seconds", sa.Double, nullable=False),
)

# What a clock has called old, and the service time at which that is believed.
expiries = sa.Table(
    "expiries",
    metadata,
    sa.Column("kind", sa.Text, primary_key=True),
    sa.Column("name", sa.Text, primary_key=True),
    sa.Column("due", sa.Double, nullable=False),
)
