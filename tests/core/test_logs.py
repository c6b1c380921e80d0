import json
import logging
import signal
import subprocess
import sys
from contextlib import contextmanager, nullcontext

import pytest
from pydantic import TypeAdapter

from halfpi_core import HalfPiError
from halfpi_core.logs import Format, Level, logging_as
from tests.support.world import until

HOSTILE = 'a\nb\r\x1b[2J\u2028\x85 "c"=\udc80'
log = logging.getLogger("halfpi_mind.test")


@pytest.fixture(autouse=True)
def logging_as_it_was(monkeypatch):
    monkeypatch.setattr(logging.root, "handlers", [])
    monkeypatch.setattr(logging, "raiseExceptions", True)
    names = ("", "uvicorn", "gateway_core", "halfpi_core", "halfpi_mind", "halfpi_hand", "halfpi_face")
    levels = {name: logging.getLogger(name).level for name in names}
    yield
    logging.captureWarnings(False)
    for name, level in levels.items():
        logging.getLogger(name).setLevel(level)


@pytest.mark.parametrize("format", Format)
def test_a_record_is_one_line_and_a_traceback_quotes_no_value(capsys, format):
    with logging_as("mind", format, Level.INFO, nullcontext()):
        log.info("Hello, %s.", HOSTILE, extra={"event": "greeted", "device": HOSTILE, "exit_code": 0, "run": None})
        log.debug("too fine")
        logging.getLogger("httpx").info("GET https://a-secret-url")
        try:
            TypeAdapter(int).validate_python("my diary")
        except ValueError:
            log.exception("x" * 100_000)
    greeting, broken = capsys.readouterr().err.splitlines()
    assert greeting.isprintable() and len(broken) < 3000
    assert "ValidationError at" in broken and "test_logs.py" in broken and "diary" not in broken
    if format is Format.JSON:
        record = json.loads(greeting)
        assert record.pop("time").endswith("+00:00")
        same = {"level": "info", "program": "mind", "logger": log.name, "event": "greeted", "exit_code": 0}
        assert record == same | {"message": f"Hello, {HOSTILE}.", "device": HOSTILE}
    else:
        assert " INFO Hello, a\\nb" in greeting and greeting.endswith(" exit_code=0")


def test_in_json_the_error_that_ends_a_program_is_a_record_too(capsys):
    with pytest.raises(SystemExit, match="1"), logging_as("hand", Format.JSON, Level.ERROR, nullcontext()):
        raise HalfPiError("No pairing.", "Join first.")
    assert json.loads(capsys.readouterr().err)["message"] == "No pairing. Join first."


def test_the_variables_are_read_once_a_service_has_loaded_them(capsys, monkeypatch):
    @contextmanager
    def service(format):
        monkeypatch.setenv("HALFPI_LOG_FORMAT", format)
        yield

    with pytest.raises(HalfPiError, match="one of: text, json"), logging_as("web", None, None, service("xml")):
        pass
    with logging_as("web", None, None, service("JSON")):
        log.warning("Here.")
    assert json.loads(capsys.readouterr().err)["program"] == "web"


@pytest.mark.parametrize(("within_s", "signals"), [(0.1, [signal.SIGTERM]), (1000, [signal.SIGTERM, signal.SIGINT])])
def test_a_daemon_whose_loop_is_stuck_is_ended_all_the_same(within_s, signals):
    code = f"""
import asyncio, time, halfpi_core
async def main():
    halfpi_core.Stopping(asyncio.get_running_loop(), {within_s})
    print(flush=True)
    time.sleep(1000)
asyncio.run(main())"""
    with subprocess.Popen([sys.executable, "-c", code], stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        try:
            process.stdout.readline()
            process.send_signal(signals[0])
            for number in signals[1:]:  # repeated, since one that comes at the same instant may not wake the sleeper
                until(lambda number=number: process.send_signal(number) or process.poll() is not None)
            assert process.wait(60) == 1
        finally:
            process.kill()
        assert b"did not stop in time" in process.stderr.read()
