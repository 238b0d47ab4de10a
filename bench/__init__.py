"""The benchmark harness behind `tanksim bench`."""
