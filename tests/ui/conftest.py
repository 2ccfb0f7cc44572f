import shutil
import threading
from contextlib import ExitStack

import pytest

from skeptic.ledger.store import Ledger
from skeptic.ui.server import listen, server


@pytest.fixture
def ledger(tmp_path):
    with Ledger.open(tmp_path / "out", create=True) as opened:
        yield opened


@pytest.fixture
def serve():
    """Starts the real server on a free port, and returns its address."""

    def start(directory, build):
        socket, running = stack.enter_context(listen(0)), server(directory, build)
        url = f"http://127.0.0.1:{socket.getsockname()[1]}/"
        thread = threading.Thread(target=running.run, kwargs={"sockets": [socket]})
        thread.start()
        stack.callback(thread.join)
        stack.callback(setattr, running, "should_exit", True)
        return url

    with ExitStack() as stack:
        yield start


@pytest.fixture(scope="module")
def browser():
    playwright = pytest.importorskip("playwright.sync_api", reason="playwright is not installed")
    with playwright.sync_playwright() as driver:
        path = next(
            filter(None, map(shutil.which, ("chromium", "chromium-browser", driver.chromium.executable_path))), ""
        )
        if not path:
            pytest.skip("Chromium is not installed")
        yield driver.chromium.launch(executable_path=path)


@pytest.fixture
def page(browser, serve):
    """A tab that fails the test on any console error, and on any request that leaves its server."""
    tab, faults = browser.new_page(viewport={"width": 1440, "height": 900}), []
    tab.on("console", lambda message: message.type == "error" and faults.append(message.text))
    tab.on("pageerror", lambda error: faults.append(str(error)))
    local = ("http://127.0.0.1:", "file:", "data:")
    tab.on("request", lambda request: request.url.startswith(local) or faults.append(request.url))
    yield tab
    tab.close()
    assert faults == []
