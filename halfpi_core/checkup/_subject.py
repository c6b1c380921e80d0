"""Making checks, and running a probe so that neither its errors nor its silence stop the others."""

import threading
from collections.abc import Callable, Iterable
from dataclasses import dataclass

from gateway_core import GatewayError
from gateway_core.wire import Check
from halfpi_core._errors import HalfPiError
from halfpi_core.checkup import _limits as limits


@dataclass(frozen=True)
class Subject:
    name: str

    def ok(self, name: str, detail: str) -> Check:
        return Check(subject=self.name, name=name, status="ok", detail=detail)

    def skipped(self, name: str, detail: str) -> Check:
        return Check(subject=self.name, name=name, status="skipped", detail=detail)

    def warning(self, name: str, detail: str, fix: str) -> Check:
        return Check(subject=self.name, name=name, status="warning", detail=detail, fix=fix)

    def failed(self, name: str, detail: str, fix: str) -> Check:
        return Check(subject=self.name, name=name, status="failed", detail=detail, fix=fix)

    def probe(
        self, name: str, look: Callable[[], Iterable[Check]], fix: str, wait_s: float = limits.PROBE_S
    ) -> list[Check]:
        """What `look` yields in time. If it raises or stays silent, also a failure, with `fix` unless it has its own.

        One that is stuck, on a dead mount for instance, is left behind in its thread.
        """
        found: list[Check] = []

        def run() -> None:
            try:
                for check in look():
                    found.append(check)
            except (HalfPiError, GatewayError, OSError) as error:
                found.append(self.failed(name, str(error), getattr(error, "advice", "") or fix))
            except Exception as error:  # not quoted, since nobody has seen to it that it holds no secret
                found.append(self.failed(name, f"The check broke ({type(error).__name__}).", fix))

        thread = threading.Thread(target=run, name=f"probe of {name}", daemon=True)
        thread.start()
        thread.join(wait_s)
        return [*found, self.failed(name, f"There was no answer in {wait_s:g} s.", fix)] if thread.is_alive() else found
