"""What is remembered of players and nodes.

`address`, `database`, `records` and what they import run in the serving process, with no SQLAlchemy.
The rest runs in the database worker, a child process, so that a tick never shares the GIL with a query.
"""
