"""`tanksim new`."""

import keyword
import re
import sys
from importlib.metadata import packages_distributions
from importlib.resources import files
from pathlib import Path
from string import Template

import click

from tanksim._util.validation import error_context

NAME = re.compile(r"[^\W\d_][\w-]{0,31}")
NEXT_STEPS = {
    "mode": "tanksim serve --mode $file --reload",
    "bot": "tanksim match $file builtin:hunter",
}


def _checked_name(name: str) -> str:
    name = name.removesuffix(".py")
    if not NAME.fullmatch(name):
        raise ValueError(
            f"{name!r:.60} will not do: a name begins with a letter, and has up to 32 letters, "
            "digits, hyphens and underscores"
        )
    # Some file systems ignore case.
    if name.lower() in {"tanksim", "conftest", *sys.stdlib_module_names, *packages_distributions()}:
        raise ValueError(f"{name}.py would hide the Python module of that name: choose another")
    return name


def _blanks(name: str) -> dict[str, str]:
    words = re.split("[-_]+", name.strip("-_"))
    kind = "".join(word[0].upper() + word[1:] for word in words)
    is_taken = keyword.iskeyword(kind) or kind in (
        "Body",
        "Kit",
        "Mode",
        "Player",
        "Weapon",
        "Item",
    )
    return {
        "name": name.lower(),
        "file": f"{name}.py",
        "class": kind + "Mode" * is_taken,
        "title": " ".join(words).capitalize(),
    }


@click.command()
@click.argument("kind", type=click.Choice([*NEXT_STEPS]))
@click.argument("name")
def new(kind: str, name: str) -> None:
    """Write a working mode or bot as NAME.py, and a test for it, in the current folder."""
    blanks = _blanks(name := _checked_name(name))
    paths = {kind: Path(blanks["file"]), f"{kind}_test": Path(f"test_{name.replace('-', '_')}.py")}
    for path in paths.values():
        if path.exists():
            raise ValueError(f"{path} is already there, and nothing was written")
    for template, path in paths.items():
        text = files(__package__).joinpath(f"{template}.txt").read_text("utf-8")
        with error_context(path), path.open("x", encoding="utf-8") as file:
            file.write(Template(text).substitute(blanks))
    click.echo(f"Wrote {' and '.join(map(str, paths.values()))}. Next:")
    click.echo(f"  {Template(NEXT_STEPS[kind]).substitute(blanks)}")
    click.echo(f"  pytest {paths[f'{kind}_test']}    (after pip install pytest)")
