"""`run`."""

import logging

from halfpi_core.console import printable
from halfpi_core.supervision import HAND, supervised
from halfpi_hand.cli.options import Quiet
from halfpi_hand.files import HandFiles


class _Printable(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        return printable(super().format(record))


@supervised(HAND)
def run(quiet: Quiet = False) -> None:
    """Run the Hand in the foreground. Ctrl-C ends every run; after SIGTERM or a crash they carry on."""
    from halfpi_hand.daemon import run_daemon

    handler = logging.StreamHandler()
    handler.setFormatter(_Printable("%(asctime)s %(message)s", "%Y-%m-%d %H:%M:%S"))
    logging.basicConfig(handlers=[handler])
    logging.getLogger("halfpi_hand").setLevel(logging.WARNING if quiet else logging.INFO)
    run_daemon(HandFiles.of_this_home())
