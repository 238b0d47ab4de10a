# Firing, the flight of bullets, what they do where they end, and damage.
