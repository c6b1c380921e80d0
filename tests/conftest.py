import gc
import signal
import socket
import sys
from contextlib import closing

import pytest

pytest.register_assert_rewrite("tests.support")
pytest_plugins = ["tests.support.forking", "tests.support.selection"]

# Every worker imports every test. Without these, half of that time goes to compiling and to looking for garbage.
sys.dont_write_bytecode = False
gc.disable()

# `nohup` and a shell's `&` leave these ignored, which the processes that tests signal would inherit. A handler is not.
for number in (signal.SIGHUP, signal.SIGINT, signal.SIGQUIT):
    if signal.getsignal(number) is signal.SIG_IGN:
        signal.signal(number, lambda *_: None)


@pytest.fixture
def closed_port():
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield held.getsockname()[1]


@pytest.fixture
def world():
    """A world of this test's own, for faults and special settings. Call `world.start()`."""
    from tests.support.world import World

    with World() as fresh:
        yield fresh


@pytest.fixture(scope="module")
def module_world():
    from tests.support.world import World

    with World() as started:
        yield started.start()


@pytest.fixture
def shared(module_world):
    """A running world that a module's tests share. Leave its processes up, and use conversations of your own."""
    yield module_world
    violations = list(module_world.model.violations)
    module_world.model.violations.clear()
    (module_world.hand.work / "go").unlink(missing_ok=True)
    assert not violations, f"a provider would have refused: {violations}"


@pytest.fixture(scope="session")
def postgresql():
    """A running server, for `create_database()`. A test that stops one makes its own `Server()`."""
    from tests.support.postgresql import shared_server

    return shared_server()


@pytest.fixture(scope="session")
def chromium():
    from tests.support.browser import Chromium

    with closing(Chromium()) as started:
        yield started


@pytest.fixture
def browser(chromium):
    """Gives pages, and fails the test for their errors. Name it after the world, so that it closes first."""
    from tests.support.browser import Browser

    with chromium.awake():
        pages = Browser(chromium)
        yield pages
        faults = pages.close()
    assert not faults, "\n".join(faults)


@pytest.fixture
def phone(shared, browser):
    """An operator's page at `/`, for a module whose world has a `web`."""
    return browser.paired(shared.web)


@pytest.hookimpl(tryfirst=True)
def pytest_runtestloop():
    gc.freeze()
    gc.enable()


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    """Captured logs may hold lone surrogates, which would crash the xdist worker that sends them."""
    report = yield
    report.sections = [(title, text.encode(errors="backslashreplace").decode()) for title, text in report.sections]
    return report


def pytest_make_parametrize_id(val, argname):
    """Binary data may hold the time, as gzip and zip do, and the workers must agree on each test's id."""
    return argname if isinstance(val, bytes) and b"\0" in val else None
