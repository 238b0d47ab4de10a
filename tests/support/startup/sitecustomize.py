"""Runs first in each Python process that a test starts.

Most live for a second or two, and would spend a fifth of that collecting garbage while they import
and exit. A server sets thresholds of its own before it serves.
"""

import atexit
import gc

gc.set_threshold(200_000)
atexit.register(gc.freeze)
