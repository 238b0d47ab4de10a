"""`serve --record`: the folder of replays, and the cap on its size."""
