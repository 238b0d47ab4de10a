"""What is stored of players and nodes.

These modules run in the serving process, and import no SQLAlchemy. Those in `worker` run in the
database worker.
"""
