"""Builds tanksim in .venv, and runs it. This needs nothing but Python.

python run.py serve [ARGS]         serve the game; ARGS are those of `tanksim serve`
python run.py test [ARGS]          run the tests; ARGS are those of pytest
python run.py install [GROUP...]   only build, with dependency groups from pyproject.toml
"""

from __future__ import annotations

import os
import shutil
import signal
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NoReturn

if sys.version_info < (3, 11):  # noqa: UP036
    sys.exit(f"tanksim needs Python 3.11 or later, and this is {sys.version.split()[0]}.")

import tomllib

CHECKOUT = Path(__file__).resolve().parent
PYPROJECT = CHECKOUT / "pyproject.toml"
SETTINGS = tomllib.loads(PYPROJECT.read_text(encoding="utf-8"))
PACKAGE_FOLDERS = ["tanksim", "server", "bench"]
VENV = CHECKOUT / ".venv"
SCRIPTS = VENV / ("Scripts" if os.name == "nt" else "bin")
PYTHON = SCRIPTS / "python"
# Many tests wait for a server, so it pays to run more of them at once than there are cores.
PYTEST_OPTIONS = ["--numprocesses=4", "--dist=loadfile", "--no-loadscope-reorder"]


def quietly(*command: str | Path) -> None:
    subprocess.run(
        command, cwd=CHECKOUT, check=True, stdout=subprocess.PIPE, stderr=subprocess.STDOUT
    )


def pip_install(*arguments: str) -> None:
    quietly(PYTHON, "-m", "pip", "install", "--prefer-binary", *arguments)


def say(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


def is_stale(stamp: str, *inputs: Path) -> bool:
    newest = max(path.stat().st_mtime for path in inputs)
    return not (VENV / stamp).exists() or (VENV / stamp).stat().st_mtime < newest


@contextmanager
def fresh_venv() -> Iterator[None]:
    """An interrupted pip can leave half a package, so an unfinished environment is made again."""
    unfinished = VENV / "unfinished"
    if unfinished.exists():
        shutil.rmtree(VENV)
    if not VENV.exists():
        VENV.mkdir()
        unfinished.touch()
        quietly(sys.executable, "-m", "venv", VENV)
    elif not any(SCRIPTS.glob("pip*")):  # uv makes one so
        quietly(PYTHON, "-m", "ensurepip")
    yield
    unfinished.unlink(missing_ok=True)


def build() -> None:
    """The build requirements stay beside tanksim, so that a rebuild compiles only what changed."""
    cython = [path for name in PACKAGE_FOLDERS for path in (CHECKOUT / name).rglob("*.p[xy][dx]")]
    if is_stale("ready", PYPROJECT):
        say("Installing tanksim into .venv. The first time, this takes a few minutes.")
        with fresh_venv():
            pip_install(*SETTINGS["build-system"]["requires"])
            pip_install("--no-build-isolation", "--editable", ".")
        (VENV / "ready").touch()
    elif is_stale("built", CHECKOUT / "setup.py", *cython):
        say("Compiling what has changed.")
        quietly(PYTHON, "setup.py", "build_ext", "--inplace")
    else:
        return
    (VENV / "built").touch()


def install_peers() -> None:
    """Not every peer of the benchmarks has a wheel for every system, and few tests need one."""
    for peer in SETTINGS["project"]["optional-dependencies"]["bench"]:
        try:
            pip_install("--only-binary=:all:", peer)
        except subprocess.CalledProcessError:
            say(f"Going on without {peer}, which pip could not install from a wheel.")


def install(*groups: str) -> None:
    build()
    for group in groups:
        if is_stale(f"has-{group}", PYPROJECT):
            say(f"Installing the {group} tools.")
            pip_install(*SETTINGS["dependency-groups"][group])
            if group == "test":
                install_peers()
            (VENV / f"has-{group}").touch()


def become(program: str, *arguments: str) -> NoReturn:
    """Hands the terminal, Ctrl-C and the exit status over to a program of the environment."""
    command = [str(SCRIPTS / program), *arguments]
    if os.name != "nt":
        os.execv(command[0], command)
    # Windows has no exec. Its console sends Ctrl-C to the child too, which decides when to end.
    signal.signal(signal.SIGINT, lambda *_: None)
    sys.exit(subprocess.call(command))


def serve(*arguments: str) -> None:
    install()
    become("tanksim", "serve", *arguments)


def test(*arguments: str) -> None:
    install("test")
    os.chdir(CHECKOUT)
    # The tests start hundreds of processes. Where Python writes no bytecode, each would compile.
    quietly(PYTHON, "-m", "compileall", "-q", *PACKAGE_FOLDERS)
    become("pytest", *PYTEST_OPTIONS, *arguments)


def main(name: str = "", *arguments: str) -> None:
    commands = {"serve": serve, "test": test, "install": install}
    if name not in commands:
        sys.exit(__doc__)
    try:
        commands[name](*arguments)
    except subprocess.CalledProcessError as error:
        sys.stderr.buffer.write(error.output)
        sys.exit(f"\nThis failed: {subprocess.list2cmdline(error.cmd)}")
    except KeyboardInterrupt:
        say("Interrupted. Run this again to finish installing.")
        sys.exit(128 + signal.SIGINT)


if __name__ == "__main__":
    main(*sys.argv[1:])
