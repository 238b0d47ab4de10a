# The world's state, and the phases of a step.
