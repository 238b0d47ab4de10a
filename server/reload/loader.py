"""`serve --reload`: loads the modes again when a file is saved, and swaps in those that differ."""

import logging
import sys
import threading
import traceback
from collections.abc import Callable, Iterator
from contextlib import aclosing, closing
from dataclasses import replace
from importlib import invalidate_caches
from itertools import islice
from pathlib import Path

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

SUFFIXES = {".py", ".toml", ".json", ".svg", ".png", ".tmx", ".tmj", ".tsx", ".tsj", ".tx", ".tj"}
QUIET_MS, LONGEST_BURST_MS = 40, 400  # an editor may save in several steps
IDLE_MS = 1000
TRIAL_TICKS = 3
LOAD_SECONDS = 10
MOST_PACKAGE_FILES = 200

Changes = list[tuple[ModeConfig, object]]
"""The modes that differ, each with its version."""

SettingsSource = Callable[[], tuple[Settings, list[Path]]]
"""Reads the settings, and tells from which files."""

log = logging.getLogger(__name__)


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


def _read_code(settings: Settings) -> dict[Path, bytes]:
    files = [each for file in _mode_files(settings) for each in _code_of(file)]
    return {file: file.read_bytes() for file in files if file.is_file()}


def _version_of(config: ModeConfig, code: dict[Path, bytes]) -> object:
    """Equal for two loads of a mode between which nothing that it uses was changed."""
    source, setup = Path(sys.modules[config.mode.__module__].__file__ or ""), config.setup
    sources = {file: code.get(file) for file in _code_of(source)} if source in code else {}
    maps = [each._json for each in setup.maps]
    return sources, maps, setup.pictures, setup.rules, setup.filled_to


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


async def _in_thread(load: Callable[[], Changes]) -> Changes:
    """Games go on meanwhile, even if the user's code never returns."""
    running: list[int] = []

    def run() -> Changes:
        running.append(threading.get_ident())
        try:
            return load()
        except (ValueError, OSError):
            raise
        except BaseException as error:  # such as a slip in `check_map`
            place = traceback.extract_tb(error.__traceback__)[-1]
            raise ValueError(f"{place.filename}, line {place.lineno}: {error!r}") from None
        finally:
            running.clear()

    with trio.move_on_after(LOAD_SECONDS):
        return await trio.to_thread.run_sync(run, abandon_on_cancel=True)
    place = ""
    for thread in running:
        frame = sys._current_frames()[thread]
        place = f"{frame.f_code.co_filename}, line {frame.f_lineno}: "
        interrupt_thread(thread)
    raise ValueError(f"{place}the mode did not finish loading in {LOAD_SECONDS} s")


class Reloader:
    def __init__(
        self,
        configs: dict[str, ModeConfig],
        source: SettingsSource,
        replace: Callable[[ModeConfig], None],
    ) -> None:
        self._configs, self._source, self._replace = configs, source, replace
        settings, files = source()
        code = _read_code(settings)
        self._versions = {name: _version_of(each, code) for name, each in configs.items()}
        self._folders: set[Path] = set()
        self._watch(*files, *_files_of(settings, [*configs.values()]))
        self._is_broken = False

    async def run(self) -> None:
        """Folders are watched, since many editors save by replacing the file."""
        from watchfiles import awatch  # slow to import, and most servers never need it

        logging.getLogger("watchfiles").setLevel(logging.WARNING)
        may_have_missed = False
        while folders := {folder for folder in self._folders if folder.is_dir()}:
            known = len(self._folders)
            log.info("watching %s for changes", ", ".join(sorted(map(str, folders))))
            saves = awatch(
                *folders,
                watch_filter=lambda _, path: Path(path).suffix.lower() in SUFFIXES,
                step=QUIET_MS,
                debounce=LONGEST_BURST_MS,
                recursive=False,
                rust_timeout=IDLE_MS,
                yield_on_timeout=True,
            )
            async with aclosing(saves):
                async for changes in saves:
                    if changes or may_have_missed:
                        await self.reload()
                    if (
                        may_have_missed := len(self._folders) != known
                    ):  # while the watcher is made anew
                        break
        log.warning("there is nothing to reload, as no mode, map or rules come from a file")

    async def reload(self) -> None:
        try:
            changed = await _in_thread(self._load)
        except (ValueError, OSError) as error:
            self._is_broken = True
            log.error("%s (the last good version plays on)", error)
            return
        if self._is_broken and not changed:
            log.info("the files are again as they are being played")
        self._is_broken = False
        for config, version in changed:
            self._versions[config.mode.name] = version
            self._replace(config)
            log.info("reloaded the mode %s", config.mode.name)

    def _watch(self, *files: Path) -> None:
        self._folders.update(
            folder for f in files for folder in (f.parent.resolve(), f.resolve().parent)
        )

    def _load(self) -> Changes:
        settings, files = self._source()
        code = _read_code(settings)  # before it runs, so that a save meanwhile is seen next time
        self._watch(*files, *_files_of(settings, []))
        self._forget(settings)
        modes = [*map(find_mode, settings.mode)]
        for mode, name in zip(modes, self._configs, strict=False):
            if mode.name != name and mode.name not in self._configs:
                log.warning("the mode %s keeps the name %s until a restart", mode.name, name)
                mode.name = name
        self._watch(*(file for mode in modes for file in _maps_and_pictures(mode)))
        configs = mode_configs(settings.replace(mode=modes))
        self._watch(*_files_of(settings, [*configs.values()]))
        if [*configs] != [*self._configs]:
            raise ValueError("the modes on offer can be changed only by a restart")
        changed, code = [], _read_code(settings) | code
        for name, config in configs.items():
            if (version := _version_of(config, code)) != self._versions[name]:
                if config.rules.tick_rate != self._configs[name].rules.tick_rate:
                    raise ValueError("tick_rate can be changed only by a restart")
                _try_out(config)
                changed.append((config, version))
        return changed

    def _forget(self, settings: Settings) -> None:
        """Compiled files go too, as they miss a change of the same size within one second."""
        forget_maps()
        invalidate_caches()
        for file in _mode_files(settings):
            for name in _modules_beside(file):
                if compiled := getattr(sys.modules.pop(name), "__cached__", None):
                    Path(compiled).unlink(missing_ok=True)
