"""Where a bot's printed lines and its errors go: to the terminal, or into a transcript."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple, Protocol

Report = Callable[[str], object]


def printable(text: str) -> str:
    """Without the characters that would command a terminal."""
    return "".join(letter if letter.isprintable() else repr(letter)[1:-1] for letter in text)


def printable_lines(text: str) -> list[str]:
    return [printable(line) for line in text.split("\n")]


class Fault(NamedTuple):
    """An error of a bot's, in a turn."""

    identity: str
    """The same whenever this error comes again, though its message may differ."""
    summary: str
    """One line."""
    text: str
    """With the traceback."""


class Output(Protocol):
    def add_text(self, text: str) -> None: ...

    def add_fault(self, fault: Fault) -> None: ...

    def add_load_error(self, cause: str) -> None:
        """If this returns, the match goes on and the bot misses every turn."""


@dataclass(frozen=True)
class Echo:
    """Reports each line at once, after the bot's name. A load error is a ValueError."""

    bot: str
    name: str
    report: Report

    def add_text(self, text: str) -> None:
        for line in printable_lines(text):
            self.report(f"[{self.name}] {line}")

    def add_fault(self, fault: Fault) -> None:
        self.add_text(fault.text)

    def add_load_error(self, cause: str) -> None:
        raise ValueError(printable(f"{self.bot}: {cause}"))


@dataclass
class Transcript:
    """Keeps what one bot said in one match."""

    lines: list[str] = field(default_factory=list)
    faults: list[Fault] = field(default_factory=list)
    load_error: str = ""
    has_printed: bool = False

    def add_text(self, text: str) -> None:
        self.lines += printable_lines(text)
        self.has_printed = True

    def add_fault(self, fault: Fault) -> None:
        self.lines += printable_lines(fault.text)
        self.faults.append(fault)

    def add_load_error(self, cause: str) -> None:
        self.load_error = printable(cause)
        self.add_fault(Fault("loading", self.load_error, f"It cannot be loaded: {self.load_error}"))

    def drop_printed(self) -> None:
        """Only the lines of its errors stay."""
        self.lines = [line for fault in self.faults for line in printable_lines(fault.text)]
