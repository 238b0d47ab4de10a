"""The cap on what a bot prints."""

import io
from collections.abc import Callable

SHOWN_LINES = 200
LINE_LENGTH = 500


class Printer(io.TextIOBase):
    """Passes on the first lines that are written to it."""

    def __init__(self, show: Callable[[str], object]) -> None:
        self._show, self._unfinished, self._lines = show, "", 0

    def write(self, text: str) -> int:
        if self._lines < SHOWN_LINES:
            *lines, rest = (self._unfinished + text).split("\n")
            self._unfinished = rest[:LINE_LENGTH]
            for line in lines[: SHOWN_LINES - self._lines]:
                self._show(line[:LINE_LENGTH])
            self._lines += len(lines)
            if self._lines >= SHOWN_LINES:
                self._show(f"(only the first {SHOWN_LINES} lines are shown)")
        return len(text)

    def end_line(self) -> None:
        if self._unfinished:
            self.write("\n")
