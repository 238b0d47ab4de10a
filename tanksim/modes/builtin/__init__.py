"""The built-in modes, one to a file. `load_mode` finds each by its name."""
