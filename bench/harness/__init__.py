"""What the benchmarks share: options, reports, profiling, and a server in its own process."""
