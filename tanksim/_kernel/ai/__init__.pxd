# The built-in bots, and how they find their way.
