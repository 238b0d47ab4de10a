"""The parts of a World: its memory, the handles to its tanks, and saving it."""
