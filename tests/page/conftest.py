import re

import pytest
from playwright.sync_api import sync_playwright

from support import program
from support.page import DRAW_ON_DEMAND, SPY, THRIFT

FLAGS = [
    "--use-angle=swiftshader",
    "--enable-unsafe-swiftshader",
    # Only WebGL needs the emulated GPU. The rest of the page is far cheaper to draw without it.
    "--disable-gpu-compositing",
    "--disable-gpu-rasterization",
    "--disable-accelerated-2d-canvas",
]


def is_fault(message):
    """The icon and the start screen's boards may be fetched after a test's server has stopped."""
    is_optional = re.search(r"icon\.svg|healthz|api/(?!modes)", message.location["url"])
    is_late = is_optional and "net::ERR_" in message.text
    return message.type == "error" and "WebSocket" not in message.text and not is_late


@pytest.fixture(scope="module")
def browser():
    """The headless shell is the same engine without a browser's windows, and takes less CPU."""
    chromium = program("chromium-headless-shell", "chromium", "chromium-browser", "google-chrome")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=FLAGS)


@pytest.fixture
def new_context(browser, request):
    """Opens browser profiles. WebGL draws only for a screenshot, unless the test is marked."""

    def opener(**options):
        context = browser.new_context(**options)
        if not request.node.get_closest_marker("draws_every_frame"):
            context.add_init_script(THRIFT + DRAW_ON_DEMAND)
        return context

    return opener


@pytest.fixture
def open_page(new_context):
    """Opens pages, and fails the test if one logs an error or asks another origin for anything."""
    contexts, faults = [], []

    def opener(url, script="", width=640, height=360, **options):
        context = new_context(viewport={"width": width, "height": height}, **options)
        contexts.append(context)
        page, origin = context.new_page(), "/".join(url.split("/")[:3])
        page.on("pageerror", faults.append)
        page.on("console", lambda m: is_fault(m) and faults.append((m.text, m.location)))
        page.on("request", lambda r: r.url.startswith(origin) or faults.append(r))
        page.add_init_script(script)
        page.goto(url)
        return page

    yield opener
    for context in contexts:
        context.close()
    assert not faults


@pytest.fixture
def new_player(new_context):
    """A browser profile may meet a dead node, but breaks no policy and raises nothing."""
    contexts, faults = [], []

    def opener(width=640, height=360):
        contexts.append(new_context(viewport={"width": width, "height": height}))
        contexts[-1].add_init_script(SPY)
        contexts[-1].on("weberror", lambda fault: faults.append(fault.error))
        contexts[-1].on("console", lambda m: "olicy" in m.text and faults.append(m.text))
        return contexts[-1].new_page()

    yield opener
    for context in contexts:
        context.close()
    assert not faults
