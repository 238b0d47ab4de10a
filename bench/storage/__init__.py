"""Benchmarks of the database and of replays."""
