"""Other software on the same scenes. Each module imports a library of the `bench` extra."""
