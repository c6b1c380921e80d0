"""`halfpi-mind` whose event loop is stuck from SIGUSR1 until SIGUSR2, while its other threads run on."""

import signal
import time

from halfpi_mind.__main__ import main as mind


def main():
    freed = []

    def hang(*_):
        freed.clear()
        while not freed:
            time.sleep(0.05)

    signal.signal(signal.SIGUSR1, hang)
    signal.signal(signal.SIGUSR2, lambda *_: freed.append(True))
    mind()


if __name__ == "__main__":
    main()
