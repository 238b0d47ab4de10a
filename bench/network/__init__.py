"""Benchmarks of a real server on loopback, and the clients that load it."""
