"""The database worker: a child process, so that a tick never shares the GIL with a query."""
