"""Checking a guess at a secret, with a limit on wrong ones from each address."""

import hmac
import unicodedata

from tanksim.server.token_bucket import TokenBuckets

# A secret this long cannot be guessed. Its holder need not share a neighbour's wait.
UNGUESSABLE_LENGTH = 32


class TooManyGuessesError(Exception):
    """The guess has not been judged, so it tells nothing."""


def _comparable(text: str) -> bytes:
    return unicodedata.normalize("NFC", text.strip()).encode(errors="replace")


def matches(guess: str, secret: str) -> bool:
    return hmac.compare_digest(_comparable(guess), _comparable(secret))


class Guesses:
    def __init__(self, wrong_a_minute: int) -> None:
        self._wrong = TokenBuckets(wrong_a_minute, 60)

    def is_right(self, guess: str, secret: str, address: str) -> bool:
        is_right = matches(guess, secret)
        if is_right and (len(secret) >= UNGUESSABLE_LENGTH or not self._wrong.is_empty(address)):
            return True
        if not self._wrong.allows(address):
            raise TooManyGuessesError
        return False
