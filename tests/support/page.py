"""Playing in Chromium, and Python players to play against."""

import os
import textwrap
import threading
import time
from contextlib import contextmanager
from functools import partial
from itertools import permutations
from pathlib import Path

import trio

import tanksim
from support import running
from support.fleet import get

# Lets a test see and drop the page's sockets, and count what it sends.
SPY = """
const Real = WebSocket;
window.sockets = [];
window.sent = [];
window.WebSocket = class extends Real {
  constructor(url) { super(url); sockets.push(this); }
  send(data) { if (typeof data !== "string") sent.push([...data]); super.send(data); }
};
"""
# WebGL in software would take most of the CPU. The page still runs all its code on every frame.
DRAW_ON_DEMAND = """{
  let isDrawing = false;
  for (const name of ["clear", "drawArraysInstanced"]) {
    const real = WebGL2RenderingContext.prototype[name];
    WebGL2RenderingContext.prototype[name] = function (...given) {
      if (isDrawing) real.apply(this, given);
    };
  }
  window.drawOneFrame = async () => {
    await new Promise(requestAnimationFrame); // in which a new size may yet wipe the canvas
    isDrawing = true;
    await new Promise(requestAnimationFrame);
    isDrawing = false;
  };
}"""

# What a page spends between a test's steps: 20 frames a second in place of 60, and no thread that
# polls for gamepads.
THRIFT = """{
  const real = requestAnimationFrame;
  const waiting = [];
  const frame = (time) => waiting.splice(0).forEach((callback) => callback(time));
  window.requestAnimationFrame = (callback) => {
    if (waiting.push(callback) === 1) setTimeout(real, 35, frame);
  };
  navigator.getGamepads = () => [];
}"""


def wait_for(read, seconds=30):
    """Playwright's own polling evaluates a string in the page, which the page's policy forbids."""
    start = time.monotonic()
    while not (value := read()):
        waited = time.monotonic() - start
        assert waited < seconds, "it did not happen"
        time.sleep(min(0.05 + waited / 4, 0.25))  # each look at a page costs about 10 ms of CPU
    return value


def wait_for_database(server):
    """On a busy machine, the start screen could ask before the worker is up, and log a 503."""
    wait_for(lambda: get(server.url + "api/leaderboard")[0] == 200, 60)


@contextmanager
def served_fleet(*options):
    """Two workers, once each knows the other. A page may reach only those known as it loads."""
    with running("serve", "--port", 0, "--workers", 2, *options) as supervisor:
        for own, other in permutations([supervisor.port, supervisor.port + 1]):
            wait_for(partial(_admits, own, other), 60)
        yield supervisor


def _admits(port, other):
    return f":{other}" in get(f"http://127.0.0.1:{port}/")[1]["Content-Security-Policy"]


def stats(page):
    return page.evaluate("tanksim.stats()")


def stats_where(page, holds, seconds=30):
    return wait_for(lambda: (now := stats(page))["playing"] and holds(now) and now, seconds)


def join(page, name="ada"):
    page.fill("#name", name)
    page.keyboard.press("Enter")
    return stats_where(page, lambda now: True)


def says(page, selector, words, seconds=30):
    """Wait until an element is shown with those words in it."""
    return wait_for(
        lambda: page.is_visible(selector) and words in page.inner_text(selector), seconds
    )


def sees(page, name):
    """Wait until another player is on the page's scoreboard, and the page is playing."""
    return stats_where(page, lambda now: name in page.text_content("#scores"))


def drop(page):
    """As if the network had cut the page's connection. It needs SPY."""
    page.evaluate("sockets.at(-1).close(4001)")


def picture_of(page, name):
    """A PNG, which is also kept in TANKSIM_SCREENSHOTS if that names a folder."""
    folder = os.environ.get("TANKSIM_SCREENSHOTS")
    page.evaluate("window.drawOneFrame?.()")
    return page.screenshot(path=Path(folder, f"{name}.png") if folder else None)


def screenshot(page, name):
    """For people to look at. It costs up to a second of CPU, so it is taken only to be kept."""
    if os.environ.get("TANKSIM_SCREENSHOTS"):
        picture_of(page, name)


@contextmanager
def in_background(main):
    """Run `main(ready)` under trio in a thread. Yields what it gives to `ready`."""
    given, stop = [], threading.Event()

    async def until_stopped():
        async with trio.open_nursery() as nursery:
            nursery.start_soon(main, given.append)
            await trio.to_thread.run_sync(stop.wait, abandon_on_cancel=True)
            nursery.cancel_scope.cancel()

    thread = threading.Thread(target=trio.run, args=(until_stopped,))
    thread.start()
    try:
        yield wait_for(lambda: given)[0]
    finally:
        stop.set()
        thread.join()


def served_mode(folder, source, *options):
    """`tanksim serve` with the one mode that `source` defines."""
    (folder / "mode.py").write_text("from tanksim import *\n" + textwrap.dedent(source))
    return running("serve", "--port", 0, "--mode", folder / "mode.py", *options)


class PythonPlayer:
    """`view` is its latest, and `controls` is what it drives with."""

    def __init__(self, url, name, options):
        self.url, self.name, self.options, self.controls = url, name, options, {}

    async def play(self, ready):
        async with tanksim.connect(self.url, self.name, **self.options) as self.client:
            self.view = await self.client.next_view()
            ready(self)
            try:
                while True:
                    self.client.drive(**self.controls)
                    self.view = await self.client.next_view()
            except tanksim.Disconnected as why:
                if why.code != 1000:  # a match that is over
                    raise


def python_player(url, name="bob", **options):
    return in_background(PythonPlayer(url, name, options).play)
