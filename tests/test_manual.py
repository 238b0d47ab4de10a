"""Runs the manual. A block whose first line is a comment that names a file is saved as that."""

import re
import shlex
import shutil
import subprocess
import sys
from contextlib import ExitStack, suppress
from pathlib import Path

import click
import pytest
import trustme

from support import run, running
from support.processes import interrupt
from tanksim.__main__ import main

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"^```(\w*)\n(.*?)^```", re.DOTALL | re.MULTILINE)
MANUALS_URL = "http://127.0.0.1:8000"
ON_LOOPBACK = ["--host", "127.0.0.1", "--port", "0"]  # the last of a flag counts


def blocks(page, language):
    return [text for kind, text in BLOCK.findall(page.read_text()) if kind == language]


def prose(page):
    return BLOCK.sub("", page.read_text())


def commands(page):
    """The arguments of each `tanksim` line in a shell block."""
    script = "".join(blocks(page, "sh")).replace("\\\n", " ")
    lines = re.findall(r"^tanksim (.*)", script, re.MULTILINE)
    return [shlex.split(line, comments=True) for line in lines]


def mentions(page):
    """The arguments of each command in a sentence or a table."""
    spans = re.findall(r"`([^`]+)`", prose(page))
    named = [span for span in spans if span.startswith(("tanksim ", "bench "))]
    return [shlex.split(span.removeprefix("tanksim ")) for span in named]


def pages_with(things):
    return pytest.mark.parametrize("page", [p for p in PAGES if things(p)], ids=lambda p: p.name)


def parse(arguments):
    command, context = main, None
    while isinstance(command, click.Group) and arguments:
        context = click.Context(command, context)
        _, command, arguments = command.resolve_command(context, arguments)
    if not isinstance(command, click.Group):
        command.make_context("tanksim", list(arguments), context).close()


def can_run_here(arguments):
    """Benchmarks take minutes, and example.com stands for other machines."""
    return arguments[0] != "bench" and not any("example.com" in word for word in arguments)


@pytest.fixture
def desk(page, tmp_path, monkeypatch):
    """Work in a folder with the files that the page gives, and those that its reader has."""
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    for _, text in BLOCK.findall(page.read_text()):
        if named := re.match(r"# (\w+\.\w+)\n", text):
            (tmp_path / named[1]).write_text(text)
    certificate = trustme.CA().issue_cert("127.0.0.1")
    certificate.cert_chain_pems[0].write_to_path(tmp_path / "fullchain.pem")
    certificate.private_key_pem.write_to_path(tmp_path / "key.pem")
    monkeypatch.chdir(tmp_path)


@pages_with(lambda page: blocks(page, "python"))
def test_the_python_examples_run(page, desk):
    for source in blocks(page, "python"):
        subprocess.run([sys.executable, "-c", source], check=True, timeout=60)


def stop(process):
    interrupt(process)
    assert process.wait(30) == 0, process.args


@pages_with(commands)
def test_the_commands_run_in_their_order(page, desk):
    """Those that go on until Ctrl-C get it when the page ends."""
    with ExitStack() as stack:

        def start(*arguments):
            process = stack.enter_context(running(*arguments))
            stack.callback(stop, process)
            return process.url

        for arguments in commands(page):
            parse(arguments)
            if not can_run_here(arguments):
                continue
            if arguments[0] == "serve":
                url = start(*arguments, *ON_LOOPBACK)
            elif arguments[:2] == ["replay", "watch"]:
                start(*arguments, *ON_LOOPBACK)
            elif arguments[0] == "bot":
                assert MANUALS_URL in arguments
                start(*(url if word == MANUALS_URL else word for word in arguments))
            else:
                done = run(*arguments)
                assert done.returncode == 0, done.stderr


@pages_with(mentions)
def test_the_commands_in_the_text_exist_with_their_flags(page):
    for arguments in mentions(page):
        with suppress(click.BadParameter):  # a value may be left out, or be a placeholder
            parse(arguments)


@pytest.mark.parametrize("line", ["surf", "replay rewind", "serve --colour red", "bench sim 7"])
def test_a_command_that_has_gone_would_be_noticed(line):
    with pytest.raises(click.UsageError) as caught:
        parse(line.split())
    assert not isinstance(caught.value, click.BadParameter)


def test_the_manual_shows_the_example_as_it_is():
    source = (ROOT / "examples/king_of_the_hill.py").read_text()
    assert source in blocks(ROOT / "docs/modes.md", "python")


def leads_somewhere(page, link):
    name, _, anchor = link.partition("#")
    target = page.parent / name if name else page
    if not (anchor and target.exists()):
        return target.exists()
    headings = re.findall(r"^#+ (.*)", prose(target), re.MULTILINE)
    return anchor in [re.sub(r"[^\w -]", "", text).lower().replace(" ", "-") for text in headings]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_leads_somewhere(page):
    links = re.findall(r"\]\((?!https?:)([^)]+)", prose(page))
    assert [link for link in links if not leads_somewhere(page, link)] == []


def test_the_files_that_the_architecture_names_exist():
    named = re.findall(r"`((?:server|tanksim)/[\w/.]+)`", prose(ROOT / "docs/architecture.md"))
    assert len(named) > 15
    assert [name for name in named if not (ROOT / name).exists()] == []


def test_the_readme_lists_every_page():
    listed = re.findall(r"^\| \[.*?\]\((.*?)\)", PAGES[0].read_text(), re.MULTILINE)
    assert sorted(ROOT / name for name in listed) == PAGES[1:]
