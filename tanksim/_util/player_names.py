"""Players' names and lines: which are let in, and which look alike."""

import re
import unicodedata
from collections.abc import Container
from itertools import count

MAX_NAME_LENGTH = 20
MAX_MODE_GIVEN_LENGTH = 64

# What is refused is listed, and not what is allowed, because Python's Unicode tables are older
# than players' keyboards. These are controls, surrogates and lasting changes of direction.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\ud800-\udfff\u202a-\u202e\u2066-\u2069]")
# Unicode's default ignorable code points, and the few others that fonts draw as nothing.
_INVISIBLE = re.compile(
    "[\xad\u034f\u061c\u115f\u1160\u17b4\u17b5\u180b-\u180f\u200b-\u200f\u2060-\u206f\u2800\u3164"
    "\ufe00-\ufe0f\ufeff\uffa0\ufff0-\ufffc\U0001bca0-\U0001bca3\U0001d159\U0001d173-\U0001d17a"
    "\U000e0000-\U000e0fff]"
)
# Cyrillic and Greek letters that are drawn like Latin ones, and a capital i, drawn like an l.
_LOOKALIKES = str.maketrans(
    "аеорсухіјѕАВЕКМНОРСТХІЈЅοΑΒΕΖΗΙΚΜΝΟΡΤΥΧI",  # noqa: RUF001
    "aeopcyxijsABEKMHOPCTXlJSoABEZHlKMNOPTYXl",
)


def appearance(name: str) -> str:
    """Equal for two names that a reader could not tell apart."""
    visible = unicodedata.normalize("NFKD", _INVISIBLE.sub("", name))
    return " ".join(visible.translate(_LOOKALIKES).split())


def _printable(name: str) -> str:
    name = " ".join(name.split())
    if _UNPRINTABLE.search(name):
        raise ValueError("must have only printable characters")
    return name


def _is_blank(text: str) -> bool:
    return all(unicodedata.category(c) in ("Zs", "Mn", "Me", "Cf") for c in appearance(text))


def typed_line(text: str) -> str:
    """On one line, and without what cannot be printed. It is empty if nothing is visible."""
    line = " ".join(_UNPRINTABLE.sub(" ", text).split())
    return "" if _is_blank(line) else line


def typed_name(name: str) -> str:
    """A name that a client sent, with its spaces tidied."""
    name = _printable(name)
    if _is_blank(name) or len(name) > MAX_NAME_LENGTH:
        raise ValueError(f"must be 1 to {MAX_NAME_LENGTH} visible characters long")
    return name


def given_name(name: object) -> str:
    """A name that a mode or a program chose. It may be longer, or empty."""
    if not isinstance(name, str):
        raise ValueError(f"a name must be a str, not {name!r:.60}")
    try:
        return _printable(name)[:MAX_MODE_GIVEN_LENGTH]
    except ValueError as error:
        raise ValueError(f"the name {name!r:.60} {error}") from None


def distinct_name(name: str, taken: Container[str]) -> str:
    """The name, with a number if its appearance is taken."""
    if appearance(name) not in taken:
        return name
    room = max(len(name), MAX_NAME_LENGTH)
    numbered = (f"{name[: room - len(str(n)) - 1].rstrip()} {n}" for n in count(2))
    return next(choice for choice in numbered if appearance(choice) not in taken)
