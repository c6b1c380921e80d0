"""The entry point of `halfpi`."""

import sys

from halfpi_core.console import run_command
from halfpi_face._cli.app import application
from halfpi_face._cli.guide import GUIDE


def main() -> None:
    run_command(lambda: GUIDE.run(application(*sys.argv[1:2])))


if __name__ == "__main__":
    main()
