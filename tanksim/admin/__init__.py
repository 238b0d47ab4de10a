"""`tanksim admin`, and what it shares with the servers of its machine. Nothing here is public."""
