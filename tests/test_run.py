"""What run.py decides to install. CI runs the real installs, which take minutes."""

import importlib.util
import shutil
import threading
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent


@pytest.fixture
def clone(tmp_path):
    (folder := tmp_path / "clone").mkdir()
    for name in "run.py", "setup.py", "pyproject.toml":
        shutil.copy(ROOT / name, folder)
    return folder


def steps_of_install(clone, on_pip=lambda: None):
    """The modules that it runs, with `venv` making only what run.py looks for."""
    spec = importlib.util.spec_from_file_location("run", clone / "run.py")
    spec.loader.exec_module(run := importlib.util.module_from_spec(spec))
    steps = []

    def note(python, _, module, *arguments):
        steps.append(module)
        if module == "pip":
            on_pip()
        else:
            run.SCRIPTS.mkdir(exist_ok=True)
            (run.SCRIPTS / "pip").touch()

    run.quietly = note
    run.install()
    return steps


def test_it_installs_once_and_again_in_a_copy(clone):
    assert [steps_of_install(clone) for _ in range(2)] == [["venv", "pip", "pip"], []]
    copy = shutil.copytree(clone, clone.with_name("copy"))
    assert (steps_of_install(copy), steps_of_install(clone)) == (["venv", "pip", "pip"], [])


def test_an_interrupted_first_install_starts_again(clone):
    def interrupt():
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        steps_of_install(clone, interrupt)
    assert steps_of_install(clone) == ["venv", "pip", "pip"]


def test_an_environment_of_the_users_is_kept_and_given_pip(clone):
    (clone / ".venv").mkdir()
    (mine := clone / ".venv/mine").touch()
    assert (steps_of_install(clone), mine.exists()) == (["ensurepip", "pip", "pip"], True)


def test_a_second_run_waits_for_the_first(clone):
    its_steps = []
    second = threading.Thread(target=lambda: its_steps.append(steps_of_install(clone)))

    def start_second():
        if not second.ident:
            second.start()
            second.join(1.5)

    assert steps_of_install(clone, start_second) == ["venv", "pip", "pip"]
    second.join()
    assert its_steps == [[]]
