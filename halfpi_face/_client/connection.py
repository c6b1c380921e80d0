"""What each group of a Face's methods is built on."""

from pathlib import Path

from gateway_core import Caller, Pairing
from halfpi_face._client.approving import Approving
from halfpi_face._client.pins import HeldPins, Pins
from halfpi_face._client.projects import Projects, Vouchers
from halfpi_face._client.signing import Signer


class Connection:
    def __init__(self, caller: Caller, pairing: Pairing, keeping: Path | HeldPins, signing_key: str = "") -> None:
        """`keeping` is the Face's folder, or the pins of one that has none.

        `signing_key` is the device's, where the pairing holds only its reading key.
        """
        self.name = pairing.name
        self.role = pairing.role
        self.signing_key = signing_key or pairing.identity.signing_key
        self._caller, self._pairing = caller, pairing
        self._folder = folder = keeping if isinstance(keeping, Path) else None
        self._pins = Pins(keeping) if isinstance(keeping, Path) else keeping
        self._signer = Signer(pairing.identity, self._pins, self.signing_key)
        self._approving = Approving(caller, self._signer)
        self._projects = Projects(caller, self._signer, Vouchers(folder / "verify" if folder else None))

    @property
    def epoch(self) -> str:
        """Changes when Mind is restored from a backup. Keep it with a cursor that is to outlast this connection."""
        return self._caller.welcome.epoch

    @property
    def online(self) -> bool:
        """Whether there is a link to Mind just now."""
        return self._caller.online
