"""The tick: the task that keeps time, the native loop, and each client's seat in it."""
