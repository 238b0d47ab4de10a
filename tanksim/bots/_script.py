"""One bot file, loaded in this process, and the turns that it takes."""

import math
import time
import traceback
from collections.abc import Callable
from contextlib import AbstractContextManager
from numbers import Real
from pathlib import Path
from types import FrameType

from tanksim import Controls, View
from tanksim._util.player_names import MAX_NAME_LENGTH
from tanksim._util.sampling import sampling
from tanksim._util.user_code import run_file
from tanksim._util.validation import error_context

TURNS_A_SECOND = 20
STUCK_SECONDS = 1
SHOWN_TRACEBACKS = 3
BUILTIN_BOTS = {"builtin:hunter": Path(__file__).with_name("hunter.py")}


def locate(bot: str) -> Path:
    path = BUILTIN_BOTS.get(bot, Path(bot))
    if not path.is_file():
        raise ValueError(f"{bot}: no such file, and the built-in bot is {', '.join(BUILTIN_BOTS)}")
    return path


def printable(text: str) -> str:
    """Without the characters that would command a terminal."""
    return "".join(letter if letter.isprintable() else repr(letter)[1:-1] for letter in text)


def name_of(bot: str) -> str:
    return printable(locate(bot).stem)[:MAX_NAME_LENGTH].strip() or "bot"


def _load(path: Path) -> Callable[[View], object]:
    act: Callable[[View], object] | None = vars(run_file(path, "tanksim_bot")).get("act")
    if not callable(act):
        raise ValueError("it defines no function act(view)")
    return act


def _number(name: str, value: object) -> float:
    if not (isinstance(value, (float, int, Real)) and math.isfinite(value)):
        raise ValueError(f"act returned Controls whose {name} is {value!r}, not a finite number")
    return float(value)


def _checked(answer: object) -> Controls:
    if not isinstance(answer, Controls):
        raise TypeError(f"act must return tanksim.Controls, not {answer!r:.60}")
    throttle, steer, aim, fire = answer
    return Controls(
        min(max(_number("throttle", throttle), -1), 1),
        min(max(_number("steer", steer), -1), 1),
        None if aim is None else math.remainder(_number("aim", aim), math.tau),
        bool(fire),
    )


def _own_frames(frames: traceback.StackSummary) -> str:
    """Those below this module's call of `act`."""
    ours = [index for index, frame in enumerate(frames) if frame.filename == __file__]
    return "".join(traceback.format_list(frames[ours[-1] + 1 :]))


class Script:
    """Loading it runs the file. `report` is given its tracebacks."""

    def __init__(self, bot: str, report: Callable[[str], object]) -> None:
        path, self._report = locate(bot), report
        self._shown: set[str] = set()
        self._acting_since = math.inf
        with error_context(bot):
            self._act = _load(path)

    def turn(self, view: View) -> Controls | None:
        """None if it raised, or gave a bad answer."""
        try:
            return _checked(self._watched_act(view))
        except (Exception, SystemExit) as error:
            frames = _own_frames(traceback.extract_tb(error.__traceback__))
            heading = "Traceback (most recent call last):\n" if frames else ""
            self._show(heading + frames, "".join(traceback.format_exception_only(error)))
            return None

    def _watched_act(self, view: View) -> object:
        self._acting_since = time.perf_counter()
        try:
            return self._act(view)
        finally:
            self._acting_since = math.inf

    def watching(self) -> AbstractContextManager[None]:
        """For the length of the block, a turn that is stuck is told of."""
        return sampling(STUCK_SECONDS / 4, self._tell_if_stuck)

    def _tell_if_stuck(self, frame: FrameType | None) -> None:
        is_stuck = time.perf_counter() - self._acting_since > STUCK_SECONDS
        if is_stuck and frame and (frames := _own_frames(traceback.extract_stack(frame))):
            self._show(f"act has taken over {STUCK_SECONDS} s, and is at:\n", frames)

    def _show(self, place: str, detail: str) -> None:
        """Once for each place, as a fault is apt to come again on every turn."""
        if place not in self._shown and len(self._shown) < SHOWN_TRACEBACKS:
            self._shown.add(place)
            self._report((place + detail).rstrip())
