"""The entry point of `halfpi`."""

import sys

from halfpi_core.console import run_command


def _face() -> None:
    from halfpi_face._cli.app import application
    from halfpi_face._cli.guide import GUIDE

    GUIDE.run(application(*sys.argv[1:2]))


def main() -> None:
    run_command(_face)


if __name__ == "__main__":
    main()
