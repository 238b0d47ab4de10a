"""What is remembered of players and nodes.

`address`, `backlog`, `keeper` and `records` run in the serving process, and import no SQLAlchemy.
The rest runs in the keeper, a child process, so that a tick never shares the GIL with a query.
"""
