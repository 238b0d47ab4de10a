"""Benchmarks of the simulation and of modes, without sockets."""
