"""The keys of a device or of Mind. Public keys, signatures and secrets are written as lower-case hex."""

import hashlib
import hmac
import os
import re
import secrets
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Self

from nacl.bindings import crypto_box_beforenm, crypto_box_seal, crypto_box_seal_open
from nacl.exceptions import CryptoError
from nacl.signing import SigningKey, VerifyKey

from gateway_core._files import load_key_file, save_key_file
from gateway_core._noise import KEY_BYTES, KeyPair

_SECRET_BYTES = 16


@dataclass(frozen=True)
class Identity:
    """An X25519 key for links and an Ed25519 key for signatures, derived independently from one random seed."""

    _seed: bytes = field(repr=False)

    @classmethod
    def generate(cls) -> Self:
        return cls(secrets.token_bytes(KEY_BYTES))

    @classmethod
    def load(cls, path: Path) -> Self:
        """Raises KeyFileError."""
        advice = "Restore it from a backup. Removing it makes a new key, with which devices must join again."
        return load_key_file(path, cls.from_fields, advice)

    @classmethod
    def load_or_create(cls, path: Path) -> Self:
        """The identity in that file, durably made if there is none. Processes that race get the same one."""
        if not os.path.lexists(path):
            save_key_file(path, cls.generate().to_fields(), replace=False)
        return cls.load(path)

    @classmethod
    def from_fields(cls, fields: Mapping[str, str]) -> Self:
        """The reverse of `to_fields`. Raises KeyError or ValueError."""
        identity = cls(bytes.fromhex(fields["seed"]))
        if identity.public_key != fields["public_key"]:
            raise ValueError("The seed does not match its public key.")
        return identity

    def to_fields(self) -> dict[str, str]:
        """What to store. It includes the private seed."""
        return {"seed": self._seed.hex(), "public_key": self.public_key}

    @cached_property
    def static(self) -> KeyPair:
        """The key pair for the Noise handshake."""
        return KeyPair.of(self._derive(b"halfpi static"))

    @property
    def public_key(self) -> str:
        return self.static.public.hex()

    @property
    def signing_key(self) -> str:
        """The public key that verifies this identity's signatures."""
        return bytes(self._signer.verify_key).hex()

    def sign(self, data: bytes) -> str:
        return self._signer.sign(data).signature.hex()

    def seal(self, public_key: str, data: bytes) -> str | None:
        """A tag that only this identity and the owner of that key can compute. None if it is no usable key."""
        try:
            shared = crypto_box_beforenm(bytes.fromhex(public_key), self.static.private)
        except (CryptoError, ValueError):
            return None
        return hmac.digest(shared, data, "sha256").hex()

    def decrypt(self, box: bytes) -> bytes | None:
        """What `encrypt_for` made for this identity; None for anything else. It says nothing of who made it."""
        try:
            return crypto_box_seal_open(box, self.static.public, self.static.private)
        except CryptoError:
            return None

    def derive_secret(self, label: str) -> str:
        """A 128-bit secret that only this identity can compute, the same each time for the same label."""
        return self._derive(b"halfpi secret", label.encode(), _SECRET_BYTES).hex()

    @cached_property
    def _signer(self) -> SigningKey:
        return SigningKey(self._derive(b"halfpi signing"))

    def _derive(self, purpose: bytes, data: bytes = b"", size: int = KEY_BYTES) -> bytes:
        return hashlib.blake2b(data, key=self._seed, person=purpose, digest_size=size).digest()


def encrypt_for(public_key: str, data: bytes) -> bytes | None:
    """A sealed box that only the owner of that key can open. None if it is no usable key."""
    try:
        return crypto_box_seal(data, bytes.fromhex(public_key))
    except (CryptoError, ValueError):
        return None


def is_key(text: str) -> bool:
    """Whether the text has the form of a public key of either kind."""
    return re.fullmatch("[0-9a-f]{64}", text) is not None


def verify_signature(signing_key: str, data: bytes, signature: str) -> bool:
    """Whether that key signed exactly these bytes. A malformed key or signature gives False."""
    if not is_key(signing_key) or not re.fullmatch("[0-9a-f]{128}", signature):
        return False
    try:
        VerifyKey(bytes.fromhex(signing_key)).verify(data, bytes.fromhex(signature))
    except CryptoError:
        return False
    return True
