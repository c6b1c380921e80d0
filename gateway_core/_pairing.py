"""What a device remembers about its Mind."""

import os
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Self

from gateway_core._errors import BadUrl, GatewayError, KeyFileError, NotPaired
from gateway_core._files import load_key_file, save_key_file
from gateway_core._identity import Identity, is_key
from gateway_core._news import News
from gateway_core._urls import check_urls, split_urls
from gateway_core.wire import Keeping, Kind, Role

JOIN_COMMAND = {Kind.HAND: "halfpi-hand join TICKET --workspace DIR", Kind.FACE: "halfpi join TICKET"}
_FILE = "pairing.json"
_NEWS = "announced.json"
"""Apart from the pairing, so that no message rewrites that."""


@dataclass(frozen=True)
class Pairing:
    """It is stored in one file with its key, so that the two are always replaced together."""

    identity: Identity
    kind: Kind
    url: str
    """One, or several with commas between them."""
    mind_key: str
    device: str
    name: str
    role: Role
    ticket_digest: str = ""
    """Recognises the ticket that made it."""
    fixed: bool = False
    """Its owner wants no other address than `url`, whatever Mind announces."""
    news: News = field(default_factory=News, compare=False)

    @property
    def address(self) -> str:
        """All the URLs to dial, in order."""
        return self.news.address(self.url)

    @staticmethod
    def exists(folder: Path) -> bool:
        return os.path.lexists(folder / _FILE)

    @classmethod
    def load(cls, folder: Path, kind: Kind) -> Self:
        """Raises NotPaired, or KeyFileError."""
        advice = f"Run `halfpi-mind invite {kind} NAME` on Mind's machine, then `{JOIN_COMMAND[kind]}` here."
        if cls.exists(folder):
            pairing = load_key_file(folder / _FILE, cls._from_fields, advice)
            if pairing.kind == kind:
                return replace(pairing, news=_load_news(folder, pairing))
        raise NotPaired(f"This {kind.title()} has not joined a Mind: {folder} holds no pairing for it.", advice)

    def save(self, folder: Path) -> None:
        """Replace the folder's pairing, atomically and durably. Raises KeyFileError."""
        fields = {name: value for name, value in vars(self).items() if name not in ("identity", "fixed", "news")}
        fields |= {"fixed": "yes"} if self.fixed else {}
        save_key_file(folder / _FILE, fields | self.identity.to_fields(), replace=True)

    @classmethod
    def _from_fields(cls, fields: Mapping[str, str]) -> Self:
        if not is_key(fields["mind_key"]):
            raise ValueError("Mind's key is malformed.")
        try:
            url = check_urls(fields["url"])
        except BadUrl as error:
            raise ValueError(error) from None
        return cls(
            identity=Identity.from_fields(fields),
            kind=Kind(fields["kind"]),
            url=url,
            mind_key=fields["mind_key"],
            device=fields["device"],
            name=fields["name"],
            role=Role(fields["role"]),
            ticket_digest=fields.get("ticket_digest", ""),
            fixed=fields.get("fixed") == "yes",
        )


def set_url(folder: Path, kind: Kind, url: str, *, fixed: bool = False) -> Pairing:
    """Record that Mind has moved, and forget what it announced. It is not dialled, and must still hold the same key."""
    pairing = replace(Pairing.load(folder, kind), url=check_urls(url), fixed=fixed, news=News())
    if (folder / _NEWS).exists():
        _save_news(folder, pairing, News())
    pairing.save(folder)
    return pairing


class PairingBook:
    """The `AddressBook` of a pairing in a folder. It reads that afresh, since other processes share it."""

    def __init__(self, folder: Path, pairing: Pairing) -> None:
        self._folder, self._pairing = folder, pairing

    def locate(self) -> str:
        return self._current().address

    def reached(self, url: str) -> None:
        if url not in split_urls(self._pairing.url):
            self._keep(self._pairing.news.reaching(url))

    def hear(self, announced: str) -> Keeping | None:
        if (pairing := self._current()).fixed:
            return Keeping.DECLINED
        news, followed = pairing.news.hearing(announced, pairing.url)
        return (Keeping.STORED if followed else Keeping.DECLINED) if self._keep(news) else None

    def _current(self) -> Pairing:
        with suppress(GatewayError):
            if (found := Pairing.load(self._folder, self._pairing.kind)).mind_key == self._pairing.mind_key:
                self._pairing = found
        return self._pairing

    def _keep(self, news: News) -> bool:
        if news != self._pairing.news:
            try:
                _save_news(self._folder, self._pairing, news)
            except KeyFileError:
                return False
            self._pairing = replace(self._pairing, news=news)
        return True


def _save_news(folder: Path, pairing: Pairing, news: News) -> None:
    save_key_file(folder / _NEWS, {"device": pairing.device, **asdict(news)}, replace=True)


def _load_news(folder: Path, pairing: Pairing) -> News:
    """Nothing, if the file is damaged or an earlier pairing's."""

    def build(fields: Mapping[str, str]) -> News:
        announced, moved = (fields[name] and check_urls(fields[name]) for name in ("announced", "moved"))
        return News(announced, moved) if fields["device"] == pairing.device else News()

    with suppress(GatewayError):
        if not pairing.fixed:
            return load_key_file(folder / _NEWS, build, "")
    return News()
