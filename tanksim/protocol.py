"""What the server and its clients agree on, apart from the kernel's binary formats."""

from enum import IntEnum
from typing import Annotated, Any, Literal

import msgspec
from pydantic import AfterValidator, BaseModel, Field, StringConstraints

from tanksim._util.player_names import typed_line, typed_name

PROTOCOL_VERSION = 2
MAX_CHAT_LENGTH = 200
MAX_PASSWORD_LENGTH = 64
# The reasons of close frames. A colon and the host's own words may follow the last two.
STOPPING = "the server is stopping"
REMOVED = "the game has removed you"
NO_PASSWORD = "this server needs a password"
KICKED = "the host has removed you"
BANNED = "you are banned"


class Close(IntEnum):
    """WebSocket close codes. A client reconnects only after those in RETRIED.

    Those end only one of a player's two connections, and any other ends both.
    """

    NORMAL = 1000
    GOING_AWAY = 1001
    PROTOCOL_ERROR = 1002
    UNSUPPORTED_DATA = 1003
    DROPPED = 1006
    REFUSED = 1008
    TOO_LARGE = 1009
    SERVER_ERROR = 1011
    TRY_LATER = 1013
    DISPLACED = 4000
    TIMED_OUT = 4001
    REMOVED = 4002
    PASSWORD = 4003
    ELSEWHERE = 4004
    REPLACED = 4005


RETRIED = frozenset(
    {Close.GOING_AWAY, Close.DROPPED, Close.SERVER_ERROR, Close.TIMED_OUT}
    | {Close.ELSEWHERE, Close.REPLACED}
)


class Disconnected(ConnectionError):  # noqa: N818
    """A connection ended, or is to be ended, with a close code and a reason for people."""

    def __init__(self, code: int, reason: str) -> None:
        super().__init__(reason)
        self.code, self.reason = code, reason


Name = Annotated[str, AfterValidator(typed_name)]
Secret = Annotated[str, StringConstraints(pattern=r"^[A-Za-z0-9_-]{16,64}$")]
Count = Annotated[int, Field(ge=0, lt=2**32)]


class Second(BaseModel, frozen=True, strict=True):
    """A connection that is to carry a copy of another's messages."""

    number: Count
    beside: Count
    """The number of the other. That of a player's first is 0."""
    inputs: Count
    """How many were sent before the first that it copies."""


class Hello(BaseModel, frozen=True, strict=True):
    """A client's first message. Unknown keys are ignored, so that newer clients can join."""

    type: Literal["hello"]
    name: Name
    mode: str | None = None
    arena: Name | None = None
    switch: bool | None = None
    token: Secret | None = None
    resume: Secret | None = None
    second: Second | None = None
    spectate: bool | None = None
    format: Literal["binary", "json"] | None = None
    password: Annotated[str | None, Field(repr=False)] = None


class Choice(BaseModel, frozen=True, strict=True):
    """The player has pressed one of the buttons that the mode offers."""

    type: Literal["choice"]
    choice: str


class Chat(BaseModel, frozen=True, strict=True):
    """The player has typed a line, for the arena or for their team."""

    type: Literal["chat"]
    text: str
    team: bool = False


def chat_line(text: str) -> str:
    """What others are shown of a typed line. It is empty if there is nothing to see."""
    if len(line := typed_line(text)) > MAX_CHAT_LENGTH:
        raise ValueError(f"a line has at most {MAX_CHAT_LENGTH} characters")
    return line


def _as_builtin(value: object) -> object:
    """msgspec refuses subclasses of these, such as the numpy values that a mode may pick."""
    for kind, convert in (str, str.__str__), (int, int.__int__), (float, float.__float__):
        if isinstance(value, kind):
            return convert(value)  # type: ignore[arg-type]
    raise TypeError(f"JSON has no form for {value!r:.60}")


to_json = msgspec.json.Encoder(enc_hook=_as_builtin).encode
"""Compact UTF-8, for the wire and for replays."""


def encode(type: str, **fields: Any) -> bytes:
    """A text message."""
    return to_json({"type": type, **fields})
