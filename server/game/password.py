"""The server's password, and who may come back with the one before it."""

from tanksim.protocol import NO_PASSWORD, Close, Disconnected, Hello
from tanksim.server.game.arena import player_id
from tanksim.server.game.lobby import Lobby
from tanksim.server.guesses import Guesses, TooManyGuessesError, matches

WRONG_A_MINUTE = 30
WRONG = "that password is wrong"


class Password:
    def __init__(self, lobby: Lobby) -> None:
        self._lobby, self._guesses = lobby, Guesses(WRONG_A_MINUTE)
        self._current = self._previous = lobby.settings.password

    def change_to(self, password: str | None) -> None:
        if password != self._current:
            self._previous, self._current = self._current, password

    def check(self, hello: Hello, address: str) -> None:
        """Raises Disconnected. A change of password takes nobody out of a game."""
        resumed = self._lobby.sessions.get(hello.resume or "")
        if not self._current or (resumed and not resumed.is_dismissed):
            return
        is_old = self._previous != self._current and matches(
            hello.password or "", self._previous or ""
        )
        if is_old and hello.token and self._lobby.visits.is_between_games(player_id(hello.token)):
            return
        if not hello.password:
            raise Disconnected(Close.PASSWORD, NO_PASSWORD)
        try:  # each page tries the old one by itself, so that is no guess
            if is_old or not self._guesses.is_right(hello.password, self._current, address):
                raise Disconnected(Close.PASSWORD, WRONG)
        except TooManyGuessesError:
            why = "too many wrong passwords from your address"
            raise Disconnected(Close.TRY_LATER, why) from None
