"""Play from Python. Bots in offline matches use parts of this, and do not wait for trio."""
