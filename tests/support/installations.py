"""Copies of Half-Pi, each in a virtual environment of its own, for tests of upgrading."""

import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

from gateway_core import VERSION

PACKAGES = ("gateway_core", "halfpi_core", "halfpi_mind", "halfpi_hand", "halfpi_face")
NEXT_VERSION = f"{VERSION}.post1"
_PROJECT = Path(__file__).parents[2]


class Installation:
    """It borrows this environment's libraries, but not its Half-Pi."""

    def __init__(self, folder):
        subprocess.run([sys.executable, "-m", "venv", "--without-pip", folder], check=True)
        self.python = folder / "bin/python"
        (self.site,) = folder.glob("lib/*/site-packages")
        (self.site / "libraries.pth").write_text(sysconfig.get_path("purelib"))

    def install(self, version=VERSION):
        """The next version does not mix with this one: modules that load late need a name that only it has."""
        self.remove()
        for name in PACKAGES:
            shutil.copytree(_PROJECT / name, self.site / name)
        if version != VERSION:
            numbers = self.site / "gateway_core/_version.py"
            numbers.write_text(numbers.read_text().replace(f'"{VERSION}"', f'"{version}"') + "NEXT = True\n")
            for module in ("halfpi_hand/packs/needs.py", "halfpi_mind/web/pages.py"):
                with (self.site / module).open("a") as source:
                    source.write("from gateway_core._version import NEXT\n")
        return self

    def remove(self):
        for name in PACKAGES:
            shutil.rmtree(self.site / name, ignore_errors=True)

    def runs(self, *devices):
        """From now on, these devices' programs are this copy's."""
        for device in devices:
            usual = type(device).argv
            device.argv = lambda *words, usual=usual, device=device: [str(self.python), *usual(device, *words)[1:]]
