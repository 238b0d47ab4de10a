"""The host's control of a live fleet: the API behind `tanksim admin` and the console."""
