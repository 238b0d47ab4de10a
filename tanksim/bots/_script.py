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
from tanksim.bots._output import Fault, printable

TURNS_A_SECOND = 20
STUCK_SECONDS = 1
SHOWN_TRACEBACKS = 3
BUILTIN_BOTS = {"builtin:hunter": Path(__file__).with_name("hunter.py")}


def locate(bot: str) -> Path:
    path = BUILTIN_BOTS.get(bot, Path(bot))
    if not path.is_file():
        raise ValueError(f"{bot}: no such file, and the built-in bot is {', '.join(BUILTIN_BOTS)}")
    return path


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


def _own_frames(frames: traceback.StackSummary) -> list[traceback.FrameSummary]:
    """Those below this module's call of `act`."""
    ours = [index for index, frame in enumerate(frames) if frame.filename == __file__]
    return frames[ours[-1] + 1 :]


def _fault_of(error: BaseException, frames: list[traceback.FrameSummary], path: Path) -> Fault:
    stack = "".join(traceback.format_list(frames))
    heading = "Traceback (most recent call last):\n" if frames else ""
    cause = "".join(traceback.format_exception_only(error)).rstrip()
    lines = [f"line {frame.lineno}: " for frame in frames if frame.filename == str(path)]
    summary = "".join(lines[-1:]) + cause.partition("\n")[0]
    return Fault(type(error).__name__ + stack, summary, heading + stack + cause)


class Script:
    """Loading it runs the file. `report` is given its first few distinct errors."""

    def __init__(self, bot: str, report: Callable[[Fault], object]) -> None:
        self._path, self._report = locate(bot), report
        self._shown: set[str] = set()
        self._acting_since = math.inf
        with error_context(bot):
            self._act = _load(self._path)

    def turn(self, view: View) -> Controls | None:
        """None if it raised, or gave a bad answer."""
        try:
            return _checked(self._watched_act(view))
        except (Exception, SystemExit) as error:
            frames = _own_frames(traceback.extract_tb(error.__traceback__))
            self._show(_fault_of(error, frames, self._path))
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
            summary, stack = f"act has taken over {STUCK_SECONDS} s", traceback.format_list(frames)
            self._show(Fault(summary, summary, f"{summary}, and is at:\n{''.join(stack).rstrip()}"))

    def _show(self, fault: Fault) -> None:
        """Once for each, as a fault is apt to come again on every turn."""
        if fault.identity not in self._shown and len(self._shown) < SHOWN_TRACEBACKS:
            self._shown.add(fault.identity)
            self._report(fault)
