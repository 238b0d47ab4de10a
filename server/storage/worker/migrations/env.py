"""Alembic runs this, inside the transaction that `database.migrate` has opened."""

from alembic import context

from tanksim.server.storage.compatibility import VERSION_TABLE

context.configure(connection=context.config.attributes["connection"], version_table=VERSION_TABLE)
context.run_migrations()
