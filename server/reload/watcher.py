"""`serve --reload`: loads everything again when a file is saved, and plays it at once."""

import logging
from collections.abc import Awaitable, Callable
from contextlib import aclosing
from pathlib import Path

from tanksim.server.reload.loader import Loaded, Loader

SUFFIXES = {".py", ".toml", ".json", ".svg", ".png", ".tmx", ".tmj", ".tsx", ".tsj", ".tx", ".tj"}
QUIET_MS, LONGEST_BURST_MS = 40, 400  # an editor may save in several steps
IDLE_MS = 1000

log = logging.getLogger(__name__)


class Watcher:
    def __init__(self, loader: Loader, apply: Callable[[Loaded], Awaitable[list[str]]]) -> None:
        """`apply` returns what has changed."""
        self._loader, self._apply, self._is_broken = loader, apply, False
        loader.note_served_files()

    async def run(self) -> None:
        from watchfiles import awatch  # slow to import, and most servers never need it

        logging.getLogger("watchfiles").setLevel(logging.WARNING)
        may_have_missed = False  # while the watcher was made anew
        while folders := self._folders():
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
                        await self._reload()
                        if may_have_missed := not self._folders() <= folders:
                            break
        log.warning("there is nothing to reload, as no mode, map or rules come from a file")

    def _folders(self) -> set[Path]:
        """Folders are watched, since many editors save by replacing the file."""
        files = self._loader.files.copy()
        folders = {each for f in files for each in (f.parent.resolve(), f.resolve().parent)}
        return {folder for folder in folders if folder.is_dir()}

    async def _reload(self) -> None:
        try:
            loaded = await self._loader.load(on_save=True)
        except ValueError as error:
            self._is_broken = True
            log.error("%s (the last good version plays on)", error)
            return
        if not await self._apply(loaded) and self._is_broken:
            log.info("the files are again as they are being played")
        self._is_broken = False
