"""Arenas and the people in them: matchmaking, sessions, spectators and JSON clients."""
