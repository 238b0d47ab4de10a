"""Firefox and WebKit under Selenium, each with its own way to hear of a page's errors."""

import itertools
import json
import os
import subprocess
from contextlib import closing, contextmanager
from pathlib import Path
from urllib.parse import urljoin

import pytest
import websocket
from selenium import webdriver

from support import program
from support.page import wait_for

RECORDER = Path(__file__).with_name("record_errors.js")
SCREENSHOTS = os.environ.get("TANKSIM_SCREENSHOTS")
WINDOW = (1100, 800) if SCREENSHOTS else (640, 480)  # WebGL in software pays for every pixel
# No requests of Firefox's own, beyond those that geckodriver stops, and no spare processes.
FIREFOX_PREFERENCES = {
    "app.normandy.enabled": False,
    "browser.newtab.preload": False,
    "browser.region.network.url": "",
    "dom.ipc.processPrelaunch.enabled": False,
    "dom.push.connection.enabled": False,
    "extensions.getAddons.cache.enabled": False,
    "extensions.systemAddon.update.enabled": False,
    "media.gmp-manager.updateEnabled": False,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "network.dns.disabled": True,
    "network.trr.mode": 5,
}


class Browser:
    """Elements are named by CSS selectors. A subclass hears of one engine's errors."""

    def __init__(self, driver):
        self.driver, self.name = driver, type(self).__name__.lower()

    def open(self, url):
        raise NotImplementedError

    def leave(self):
        raise NotImplementedError

    def take_errors(self):
        """The open page's errors since the last call, as text."""
        raise NotImplementedError

    def find(self, selector):
        return self.driver.find_element("css selector", selector)

    def evaluate(self, expression):
        return self.driver.execute_script(f"return {expression}")

    def says(self, selector, words):
        wait_for(lambda: words in self.find(selector).get_property("innerText"))

    def actions(self):
        return webdriver.ActionChains(self.driver, duration=0)

    @contextmanager
    def holding(self, key):
        self.actions().key_down(key).perform()
        yield
        self.actions().key_up(key).perform()

    def screenshot(self, name):
        """Kept in TANKSIM_SCREENSHOTS, if that names a folder."""
        if SCREENSHOTS:
            png = self.driver.get_screenshot_as_png()
            Path(SCREENSHOTS, f"{self.name}-{name}.png").write_bytes(png)


class Firefox(Browser):
    """WebDriver BiDi tells of the console and of loads, which Firefox does not log.

    Selenium's own BiDi client gives each event a thread, so it cannot say when all have arrived.
    """

    def __init__(self, driver, socket):
        super().__init__(driver)
        driver.set_window_size(*WINDOW)
        self.socket, self.ids = socket, itertools.count()
        events = ["log.entryAdded", "network.responseCompleted", "network.fetchError"]
        self.events_until_reply("session.subscribe", events=events)

    def open(self, url):
        self.take_errors()  # of the loads that leaving the last page cut short
        self.driver.get(url)

    def leave(self):
        self.driver.get("about:blank")

    def events_until_reply(self, method, **params):
        self.socket.send(json.dumps({"id": next(self.ids), "method": method, "params": params}))
        events = []
        while (message := json.loads(self.socket.recv()))["type"] == "event":
            events.append(message["params"])
        assert message["type"] == "success", message
        return events

    def take_errors(self):
        page = {"context": self.driver.current_window_handle}
        events = self.events_until_reply(
            "script.evaluate", expression="0", target=page, awaitPromise=False
        )
        return [error for event in events if (error := self.error_in(event))]

    @staticmethod
    def error_in(event):
        match event:
            case {"level": "error", "text": text}:
                return text
            case {"errorText": why, "request": {"url": url}}:
                return f"{url}: {why}"
            case {"response": {"status": status, "url": url}} if status >= 400:
                return f"{url}: {status}"
        return None


class WebKit(Browser):
    """Its driver has no log, and it prints no console under automation, so a script records."""

    def __init__(self, driver):
        super().__init__(driver)
        self.opener = driver.current_window_handle

    def open(self, url):
        self.driver.get(urljoin(url, "/healthz"))  # any document of the same origin
        self.driver.execute_script(RECORDER.read_text() + "openRecorded(arguments[0]);", url)
        (window,) = wait_for(lambda: set(self.driver.window_handles) - {self.opener})
        self.driver.switch_to.window(window)
        self.driver.set_window_size(*WINDOW)
        wait_for(lambda: self.evaluate("location.host && document.readyState") == "complete")

    def leave(self):
        if self.driver.current_window_handle != self.opener:
            self.driver.close()
            self.driver.switch_to.window(self.opener)

    def take_errors(self):
        return self.evaluate("recordedErrors.splice(0)")


@contextmanager
def firefox(environment, log):
    options = webdriver.FirefoxOptions()
    options.binary_location = program("firefox-esr", "firefox")
    options.enable_bidi = True
    for name, value in FIREFOX_PREFERENCES.items():
        options.set_preference(name, value)
    service = webdriver.FirefoxService(program("geckodriver"), log_output=str(log), env=environment)
    with webdriver.Firefox(options, service) as driver:
        url = driver.capabilities["webSocketUrl"]
        with closing(websocket.create_connection(url, 60, suppress_origin=True)) as socket:
            yield Firefox(driver, socket)


@contextmanager
def webkit(environment, log):
    """The driver knows where its MiniBrowser is, which makes no requests of its own."""
    options = webdriver.WebKitGTKOptions()
    options.add_argument("--automation")
    options.add_argument("--javascript-can-open-windows-automatically=true")
    service = webdriver.WebKitGTKService(
        program("WebKitWebDriver"), log_output=str(log), env=environment
    )
    with webdriver.WebKitGTK(options, service) as driver:
        yield WebKit(driver)


@pytest.fixture(scope="session")
def display():
    """MiniBrowser has no headless mode."""
    if name := os.environ.get("DISPLAY"):
        yield name
        return
    command = [program("Xvfb"), "-displayfd", "1", "-nolisten", "tcp", "-noreset"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as xvfb:
        try:
            yield f":{int(xvfb.stdout.readline())}"
        finally:
            xvfb.terminate()


@pytest.fixture(scope="session", params=[firefox, webkit])
def running_browser(request, display, tmp_path_factory):
    folder = tmp_path_factory.mktemp("browser")
    with pytest.MonkeyPatch.context() as patch:
        # Selenium Manager does not run when it is given a driver. If it did, it would stay offline.
        patch.setenv("SE_OFFLINE", "true")
        patch.setenv("SE_AVOID_STATS", "true")
        environment = os.environ | {"DISPLAY": display, "XDG_CACHE_HOME": str(folder)}
        with request.param(environment, folder / "driver.log") as browser:
            yield browser


@pytest.fixture
def browser(running_browser):
    """List it after the server, so that it leaves first."""
    yield running_browser
    running_browser.actions().reset_actions()
    running_browser.leave()


def pytest_configure(config):
    """Selenium does not close the answers of a driver that refuses a request."""
    config.addinivalue_line("filterwarnings", "ignore:.*cleaning up <HTTPError:ResourceWarning")
