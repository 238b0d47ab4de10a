"""The JSON that each of the host's commands takes."""

import re
from typing import Annotated

from pydantic import AfterValidator, BeforeValidator, ConfigDict, Field

from tanksim._util.player_names import typed_line
from tanksim._util.validation import Model
from tanksim.protocol import Name, chat_line

MAX_REASON_BYTES = 80  # with the words around it, a close frame holds no more
UNIT_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86_400, "w": 604_800}
LONGEST_DAYS = 3650
DURATION_PART = r"(\d{1,9}(?:\.\d{1,9})?)([smhdw])"


def _seconds_of(duration: object) -> float | None:
    if duration is None:
        return None
    text = str(duration).lower().replace(" ", "")
    if not re.fullmatch(f"(?:{DURATION_PART})+", text):
        raise ValueError("must be like 90s, 30m, 2h, 7d or 1w")
    seconds = sum(float(n) * UNIT_SECONDS[unit] for n, unit in re.findall(DURATION_PART, text))
    if not 1 <= seconds <= LONGEST_DAYS * UNIT_SECONDS["d"]:
        raise ValueError(f"must be from 1s to {LONGEST_DAYS}d. Leave it out for no end")
    return seconds


def _reason(text: str) -> str:
    if len((line := typed_line(text)).encode()) > MAX_REASON_BYTES:
        raise ValueError(
            f"must be at most {MAX_REASON_BYTES} bytes, which is as many Latin letters"
        )
    return line


def _visible(line: str) -> str:
    if not line:
        raise ValueError("must not be empty")
    return line


Line = Annotated[str, AfterValidator(chat_line), AfterValidator(_visible)]


class Nothing(Model):
    model_config = ConfigDict(strict=True)


class Search(Nothing):
    search: Annotated[str, AfterValidator(chat_line)] = ""


class Target(Nothing):
    player: Line
    """An id, or a name."""


class Kick(Target):
    reason: Annotated[str, AfterValidator(_reason)] = ""


class Mute(Kick):
    seconds: Annotated[float | None, BeforeValidator(_seconds_of), Field(alias="for")] = None


class Ban(Mute):
    address: bool = False


class Rename(Target):
    name: Name


class Say(Nothing):
    text: Line


class Reload(Nothing):
    now: bool = False
