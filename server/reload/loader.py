"""Reads the settings, modes, maps and certificate again, and tries out the modes that differ."""

import logging
import ssl
import sys
import threading
import traceback
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import replace
from functools import partial
from importlib import invalidate_caches
from itertools import islice
from pathlib import Path
from types import ModuleType
from typing import NamedTuple

import trio

from tanksim import Game
from tanksim.modes import BUILTIN_MODES
from tanksim.modes._base_mode import BaseMode
from tanksim.modes._engine.setup import GameSetup
from tanksim.modes._engine.watchdog import interrupt_thread
from tanksim.modes._loading import find_mode, forget_maps, map_names, map_path
from tanksim.modes._pictures import picture_paths
from tanksim.server.game.mode_config import ModeConfig, mode_configs
from tanksim.server.settings import Settings
from tanksim.server.transport.tls import context_for

FIXED_SETTINGS = (
    "host",
    "port",
    "workers",
    "db",
    "public_url",
    "record",
    "record_megabytes",
    "reload",
)
TRIAL_TICKS = 3
LOAD_SECONDS = 10
MOST_PACKAGE_FILES = 200
# How long the loading thread may keep the interpreter from a tick. Python's own is 5 ms.
SWITCH_SECONDS = 0.0002

Code = dict[Path, bytes]

_turn = trio.Lock()  # all the servers of a process share its imported modules

log = logging.getLogger(__name__)


class Reading(NamedTuple):
    settings: Settings
    files: Sequence[Path] = ()
    overridden: Sequence[str] = ()
    """The config file's keys that a flag or a variable beats."""


SettingsSource = Callable[[], Reading]


class Loaded(NamedTuple):
    settings: Settings
    overridden: Sequence[str]
    configs: dict[str, ModeConfig]
    sources: dict[str, Code]
    modules: dict[str, ModuleType]
    tls: ssl.SSLContext | None


def _check_fixed(old: Settings, new: Settings) -> None:
    changed = [key for key in FIXED_SETTINGS if getattr(old, key) != getattr(new, key)]
    if bool(old.tls_cert) != bool(new.tls_cert):
        changed.append("whether there is a tls_cert")
    if changed:
        raise ValueError(f"{' and '.join(changed)} can be changed only by a restart")


def _mode_files(settings: Settings) -> list[Path]:
    return [Path(m) for m in settings.mode if isinstance(m, str) and m not in BUILTIN_MODES]


def _modules_beside(mode_file: Path) -> dict[str, Path]:
    """Those that have been imported from a mode's folder, and its packages."""
    found, folder = {}, mode_file.parent.resolve()
    for name, module in [*sys.modules.items()]:
        top, file = name.partition(".")[0], str(getattr(module, "__dict__", {}).get("__file__"))
        is_source = file.endswith(".py")
        if is_source and top not in ("tanksim", "__main__") and file.startswith(str(folder / top)):
            found[name] = Path(file)
    return found


def _code_of(mode_file: Path) -> list[Path]:
    return [mode_file, *_modules_beside(mode_file).values()]


def _maps_and_pictures(mode: type[BaseMode]) -> list[Path]:
    return [*filter(None, (map_path(mode, name) for name in map_names(mode))), *picture_paths(mode)]


def _files_of(settings: Settings, configs: list[ModeConfig]) -> Iterator[Path]:
    for file in _mode_files(settings):
        yield from _code_of(file)
        yield from islice(file.parent.glob("*/*.py"), MOST_PACKAGE_FILES)  # one may not import yet
    if isinstance(settings.map, str) and Path(settings.map).suffix:
        yield Path(settings.map)
    for config in configs:
        yield from _maps_and_pictures(config.mode)


def _read_code(settings: Settings) -> Code:
    files = [each for file in _mode_files(settings) for each in _code_of(file)]
    return {file: file.read_bytes() for file in files if file.is_file()}


def _sources_of(config: ModeConfig, code: Code) -> Code:
    source = Path(getattr(sys.modules.get(config.mode.__module__), "__file__", None) or "")
    return {file: code.get(file, b"") for file in _code_of(source)} if source in code else {}


def _parts(config: ModeConfig) -> object:
    """All that it is played with, apart from its code."""
    setup = config.setup
    maps = [each._json for each in setup.maps]
    return maps, setup.pictures, setup.rules, setup.filled_to, setup.max_players


def _keep_names(modes: list[type[BaseMode]], served: dict[str, ModeConfig]) -> None:
    for mode, name in zip(modes, served, strict=False):
        if mode.name != name and mode.name not in served:
            log.warning("the mode %s keeps the name %s until a restart", mode.name, name)
            mode.name = name


def _own_modules(settings: Settings) -> dict[str, ModuleType]:
    names = [name for file in _mode_files(settings) for name in _modules_beside(file)]
    return {name: sys.modules[name] for name in names}


@contextmanager
def _importing_anew(settings: Settings) -> Iterator[None]:
    """Afterwards, a running game's hook still imports the module that its mode was loaded with."""
    forget_maps()
    invalidate_caches()
    for name in (served := _own_modules(settings)):
        # A compiled file misses a change of the same size within one second.
        if (spec := sys.modules.pop(name).__spec__) and spec.cached:
            Path(spec.cached).unlink(missing_ok=True)
    try:
        yield
    finally:
        sys.modules.update(served)


def _try_out(config: ModeConfig) -> None:
    """On each of its maps. The game logs the mode's traceback."""
    maps = config.setup.maps
    for each in {id(each): each for each in maps}.values():
        _try_setup(config, replace(config.setup, maps=(each,) * len(maps)))


def _try_setup(config: ModeConfig, setup: GameSetup) -> None:
    with closing(Game(setup)) as game:
        for number in range(max(config.mode.min_players, 1)):
            if game.has_room:
                game.join("Trial", f"{number:032x}")
        game.step(TRIAL_TICKS)
        if game.errors:
            raise ValueError(f"the mode {config.mode.name} fails as its round begins")


@contextmanager
def _switching_often() -> Iterator[None]:
    usual = sys.getswitchinterval()
    sys.setswitchinterval(SWITCH_SECONDS)
    try:
        yield
    finally:
        sys.setswitchinterval(usual)


async def _in_thread(load: Callable[[], Loaded]) -> Loaded:
    """Games go on meanwhile, even if the user's code never returns."""
    running: list[int] = []

    def run() -> Loaded:
        running.append(threading.get_ident())
        try:
            return load()
        except (ValueError, OSError) as error:
            raise ValueError(str(error)) from None
        except BaseException as error:  # such as a slip in `check_map`
            place = traceback.extract_tb(error.__traceback__)[-1]
            raise ValueError(f"{place.filename}, line {place.lineno}: {error!r}") from None
        finally:
            running.clear()

    with trio.move_on_after(LOAD_SECONDS), _switching_often():
        return await trio.to_thread.run_sync(run, abandon_on_cancel=True)
    place = ""
    for thread in running:
        frame = sys._current_frames()[thread]
        place = f"{frame.f_code.co_filename}, line {frame.f_lineno}: "
        interrupt_thread(thread)
    raise ValueError(f"{place}the mode did not finish loading in {LOAD_SECONDS} s")


class Loader:
    """It changes nothing that is being served. `accept` tells it what is, from then on."""

    def __init__(
        self, settings: Settings, configs: dict[str, ModeConfig], source: SettingsSource
    ) -> None:
        self._source, code = source, _read_code(settings)
        sources = {name: _sources_of(each, code) for name, each in configs.items()}
        self._served = Loaded(settings, (), configs, sources, {}, None)
        self.files: set[Path] = set()
        """Each that a load has needed, also one that failed."""

    def note_served_files(self) -> None:
        """Only a watcher needs them before the first load."""
        served = self._served
        self.files.update(
            self._source().files, _files_of(served.settings, [*served.configs.values()])
        )

    def accept(self, loaded: Loaded) -> None:
        self._served = loaded
        sys.modules.update(loaded.modules)

    async def load(self, *, on_save: bool = False) -> Loaded:
        """Raises ValueError.

        A mode whose file is unchanged may still read another that is not. So it is taken anew,
        except `on_save`. Then too, a mode that has been given another name keeps its own.
        """
        async with _turn:
            return await _in_thread(partial(self._load, on_save))

    def _load(self, on_save: bool) -> Loaded:
        settings, files, overridden = self._source()
        _check_fixed(self._served.settings, settings)
        code = _read_code(settings)  # before it runs, so that a save meanwhile is seen next time
        self.files.update(files, _files_of(settings, []))
        with _importing_anew(settings):
            configs = self._load_modes(settings, on_save)
            code = _read_code(settings) | code
            sources = {name: _sources_of(each, code) for name, each in configs.items()}
            chosen = {n: self._choose(each, sources[n], on_save) for n, each in configs.items()}
            modules = _own_modules(settings)
        return Loaded(settings, overridden, chosen, sources, modules, context_for(settings))

    def _load_modes(self, settings: Settings, keeps_names: bool) -> dict[str, ModeConfig]:
        modes = [*map(find_mode, settings.mode)]
        if keeps_names and settings.mode == self._served.settings.mode:
            _keep_names(modes, self._served.configs)
        self.files.update(file for mode in modes for file in _maps_and_pictures(mode))
        configs = mode_configs(settings.replace(mode=modes))
        self.files.update(_files_of(settings, [*configs.values()]))
        return configs

    def _choose(self, new: ModeConfig, source: Code, on_save: bool) -> ModeConfig:
        """The config that is being served if that will do, or else the new one, tried out."""
        served, name = self._served, new.mode.name
        old = served.configs.get(name)
        if old and source == served.sources[name] and _parts(old) == _parts(new):
            if on_save or not source:
                return old
            new = replace(new, version=old.version)
        if new.rules.tick_rate != next(iter(served.configs.values())).rules.tick_rate:
            raise ValueError("tick_rate can be changed only by a restart")
        _try_out(new)
        new.routes()  # so that its maps are packed in this thread
        return new
