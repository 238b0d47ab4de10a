"""The processes of `tanksim serve`: a node, and the supervisor of several."""
