"""What runs a mode: rounds, the roster, events, timers, and the boundary around its errors."""
