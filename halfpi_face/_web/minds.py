"""Which Mind is served: the one given, else this home's, else, on loopback only, that of the first ticket."""

from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from gateway_core import GatewayError, News, Pairing, PairingBook, check_urls, split_urls
from gateway_core.wire import Keeping, Kind, Record
from halfpi_face._errors import ConnectionFailed, FaceError
from halfpi_face._web.errors import Rejected

NAME_A_MIND = "Start it with --mind URL, or in a home that runs Mind or has joined one."


@dataclass(frozen=True)
class Place:
    url: str
    key: str | None = None
    """With None, it is whichever Mind answers there."""


class OtherMind(Rejected):
    def __init__(self) -> None:
        cause = "That ticket is from another Mind than the one that this web Face serves."
        super().__init__(403, "forbidden", cause, "Use a ticket from this one, or run `halfpi web --mind URL`.")


class _Announcement(Record):
    """What a Mind writes into its folder when it starts."""

    url: str
    public_key: str


class ServedMind:
    def __init__(self, home: Path, given: str | None, *, adopts: bool) -> None:
        """With `adopts`, a home without a Mind takes that of the first ticket or token that its Mind accepts."""
        self._home, self._adopts = home, adopts
        self._given = Place(check_urls(given)) if given is not None else None
        self._last: Place | None = None
        self._news: dict[str, News] = {}
        """What Mind has announced, under its key, where there is no pairing to store that with."""

    @property
    def place(self) -> Place | None:
        """Read afresh each time, since this home's Mind may have moved."""
        self._last = self._given or self._of_home() or self._last
        return self._last

    @property
    def expected(self) -> bool:
        """Whether it is settled which Mind is served, even if that one has yet to start."""
        return self.place is not None or any((self._home / "mind" / name).exists() for name in ("mind.toml", "lock"))

    def url_for(self, key: str, claimed_url: str) -> str:
        """Where to dial for a ticket or token that names this key and URL. Raises `OtherMind`."""
        if place := self.place:
            if place.key not in (None, key):
                raise OtherMind
            return self._news.get(key, News()).address(place.url)
        if self.expected or not self._adopts:
            raise ConnectionFailed("This home's Mind has not started yet.", "Run `halfpi-mind serve`.")
        return check_urls(claimed_url)

    def accepted(self, key: str, url: str) -> None:
        """That Mind has admitted a device. Raises `OtherMind` if another got there first."""
        self._last = place = self.place or Place(url, key)
        if place.key not in (None, key):
            raise OtherMind

    def hear(self, key: str, announced: str) -> Keeping | None:
        if book := self._book(key):
            return book.hear(announced)
        news, followed = self._news.get(key, News()).hearing(announced, place.url if (place := self.place) else "")
        self._news = {key: news}
        return Keeping.HELD if followed else Keeping.DECLINED

    def reached(self, key: str, url: str) -> None:
        if book := self._book(key):
            book.reached(url)
        elif key in self._news:
            self._news[key] = self._news[key].reaching(url)

    def _book(self, key: str) -> PairingBook | None:
        for kind in () if self._given else (Kind.FACE, Kind.HAND):
            with suppress(GatewayError):
                if (pairing := Pairing.load(self._home / kind, kind)).mind_key == key:
                    return PairingBook(self._home / kind, pairing)
        return None

    def _of_home(self) -> Place | None:
        own, face = self._announced(), self._paired(Kind.FACE)
        if face and not (own and own.key == face.key):
            return face
        hand = self._paired(Kind.HAND)
        if own is None:
            return hand
        others = [place.url for place in (face, hand) if place and place.key == own.key and "," in place.url]
        return Place(",".join(split_urls(own.url, *others)), own.key)  # this home's Mind may be standing by

    def _announced(self) -> Place | None:
        with suppress(OSError, ValueError):
            found = _Announcement.model_validate_json((self._home / "mind" / "address.json").read_bytes())
            return Place(found.url, found.public_key)
        return None

    def _paired(self, kind: Kind) -> Place | None:
        with suppress(GatewayError):
            pairing = Pairing.load(self._home / kind, kind)
            return Place(pairing.address, pairing.mind_key)
        return None


@dataclass(frozen=True)
class ServedBook:
    """The `AddressBook` of a browser or a token, which go wherever the web Face does."""

    mind: ServedMind
    key: str
    first_url: str

    def locate(self) -> str:
        with suppress(FaceError):
            return self.mind.url_for(self.key, self.first_url)
        return self.first_url

    def reached(self, url: str) -> None:
        self.mind.reached(self.key, url)

    def hear(self, announced: str) -> Keeping | None:
        return self.mind.hear(self.key, announced)
