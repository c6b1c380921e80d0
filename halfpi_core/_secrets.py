"""A pack's secret on its way from a Face to one Hand. Mind stores and carries it, and cannot read it."""

import base64
from typing import Literal, Self

from pydantic import BaseModel, ConfigDict, Field

from gateway_core import Identity, encrypt_for
from halfpi_core import _limits as limits
from halfpi_core._errors import HalfPiError


class PackSecret(BaseModel):
    """The names are sealed with the value, so it cannot be passed to another pack or as another variable."""

    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True, hide_input_in_errors=True)

    purpose: Literal["halfpi.secret.1"] = "halfpi.secret.1"
    pack: str
    name: str
    value: str = Field(repr=False)

    @classmethod
    def of(cls, pack: str, name: str, value: str) -> Self:
        """Raises `HalfPiError` for a value that could not be passed on or masked."""
        if "\0" in value or value.encode(errors="replace").decode() != value:
            raise HalfPiError("A secret must be text, with no NUL character.", "Encode other bytes as base64.")
        if len(value.strip()) < limits.SECRET_MIN_CHARS:
            raise HalfPiError(f"A secret needs at least {limits.SECRET_MIN_CHARS} characters, or it cannot be masked.")
        if len(value.encode()) > limits.SECRET_BYTES:
            raise HalfPiError(f"A secret may have {limits.SECRET_BYTES:,} bytes at most.")
        return cls(pack=pack.lower(), name=name, value=value)

    def sealed_for(self, hand_key: str) -> str:
        if (box := encrypt_for(hand_key, self.model_dump_json().encode())) is None:
            raise HalfPiError("Mind gives a Hand something that is not a key.")
        return base64.b64encode(box).decode()

    @classmethod
    def opened(cls, sealed: str, hand: Identity) -> Self | None:
        """None unless it is a valid secret that was sealed for that Hand."""
        try:
            secret = cls.model_validate_json(hand.decrypt(base64.b64decode(sealed)) or b"")
            return cls.of(secret.pack, secret.name, secret.value)
        except (ValueError, HalfPiError):
            return None
