"""`run`."""

from halfpi_core.logs import FormatOption, Level, LevelOption, logging_as
from halfpi_core.supervision import HAND, supervised
from halfpi_hand.cli.options import Quiet
from halfpi_hand.files import HandFiles


def run(quiet: Quiet = False, log_format: FormatOption = None, log_level: LevelOption = None) -> None:
    """Run the Hand in the foreground. Ctrl-C ends every run; after SIGTERM or a crash they carry on."""
    from halfpi_hand.daemon import run_daemon

    with logging_as("hand", log_format, Level.WARNING if quiet else log_level, supervised(HAND)):
        run_daemon(HandFiles.of_this_home())
