"""The rows of catalogues. Their bundles are kept by digest, apart from those of installed packs."""

from collections.abc import Collection

from pydantic import TypeAdapter
from sqlalchemy import bindparam, func, select

from gateway_core.wire import CatalogueInfo, Listing, SkippedPack
from halfpi_core import shortened
from halfpi_core.packs import Bundle, Manifest
from halfpi_mind.catalogues import limits
from halfpi_mind.errors import Conflict, Invalid, NotFound, OverLimit
from halfpi_mind.store.rows import Stored
from halfpi_mind.store.schema import catalogue_entries, catalogue_stock, catalogues
from halfpi_mind.store.transaction import Reader, Transaction, instant

SKIPPED = TypeAdapter(tuple[SkippedPack, ...])

_e, _s = catalogue_entries.c, catalogue_stock.c
_ALL = catalogues.select().order_by(catalogues.c.name)
_DIGESTS = select(_e.digest).where(_e.catalogue == bindparam("catalogue"))
_OFFERED = (
    select(catalogues.c.name.label("catalogue"), _s.id, _s.listing)
    .select_from(catalogue_entries.join(catalogues).join(catalogue_stock))
    .order_by(catalogues.c.name)
)
_NAMED = _OFFERED.where(_s.name == bindparam("pack"))
_AMOUNT = select(func.count().label("packs"), func.coalesce(func.sum(_s.size), 0).label("size"))
_UNLISTED = catalogue_stock.delete().where(_s.id.not_in(select(_e.digest)))


class Catalogue(Stored):
    table = catalogues

    name: str
    source: str
    revision: str = ""
    skipped: str = "[]"
    """As JSON."""
    refreshed_at: float = 0

    def info(self, reader: Reader) -> CatalogueInfo:
        return CatalogueInfo(
            name=self.name,
            source=self.source,
            commit=self.revision,
            refreshed_at=instant(self.refreshed_at),
            packs=len(reader.all(_DIGESTS, catalogue=self.id)),
            skipped=SKIPPED.validate_json(self.skipped),
        )

    def offer(self, transaction: Transaction, digests: Collection[str]) -> None:
        """In place of what it offered. The bundles that no catalogue offers any more are erased."""
        names = [row.name for row in transaction.all(select(_s.name).where(_s.id.in_(digests)))]
        if len(names) < len(digests):
            raise Conflict("Mind does not have all of this catalogue's packs. Add or refresh it again.")
        if len(set(names)) < len(names):
            raise Invalid("A catalogue cannot have two packs of one name.")
        before = [row.digest for row in transaction.all(_DIGESTS, catalogue=self.id)]
        transaction.execute(catalogue_entries.delete().where(_e.catalogue == self.id))
        if digests:
            transaction.insert_all(catalogue_entries, [{"catalogue": self.id, "digest": each} for each in digests])
        transaction.execute(_UNLISTED.where(_s.id.in_(before)))


def every(reader: Reader) -> list[Catalogue]:
    return [Catalogue.of(row) for row in reader.all(_ALL)]


def named(reader: Reader, name: str) -> Catalogue:
    for catalogue in every(reader):
        if catalogue.name == name.lower():
            return catalogue
    raise NotFound(f"There is no catalogue {name!r}. `halfpi pack catalogue list` lists them.")


def listing_of(manifest: Manifest, digest: str) -> Listing:
    return Listing(
        name=manifest.name,
        version=shortened(manifest.version, limits.WORD_CHARS),
        description=shortened(manifest.description, limits.DESCRIPTION_CHARS),
        type=shortened(manifest.type, limits.WORD_CHARS),
        tags=tuple(shortened(tag, limits.WORD_CHARS) for tag in manifest.tags[: limits.TAGS]),
        author=shortened(manifest.author, limits.WORD_CHARS),
        digest=digest,
    )


def stock(transaction: Transaction, bundle: Bundle) -> None:
    if transaction.execute(catalogue_stock.update().where(_s.id == bundle.digest).values(stocked_at=transaction.now)):
        return
    transaction.execute(_UNLISTED.where(_s.stocked_at < transaction.now - limits.UNLISTED_S))
    held, data = transaction.all(_AMOUNT)[0], bundle.to_bytes()
    if held.packs >= limits.STOCK_PACKS or held.size + len(data) > limits.STOCK_BYTES:
        most = f"{limits.STOCK_PACKS:,} packs or {limits.STOCK_BYTES >> 20:,} MiB"
        raise OverLimit(f"The catalogues would hold more than {most}. Remove one.")
    listing = listing_of(bundle.manifest, bundle.digest)
    row = {"name": listing.name, "listing": listing.model_dump_json(), "size": len(data), "data": data}
    transaction.insert(catalogue_stock, id=bundle.digest, stocked_at=transaction.now, **row)


def offered(reader: Reader, pack: str | None = None) -> list[Listing]:
    rows = reader.all(_NAMED, pack=pack) if pack is not None else reader.all(_OFFERED)
    return [Listing.model_validate_json(row.listing).model_copy(update={"catalogue": row.catalogue}) for row in rows]


def data_of(reader: Reader, digest: str) -> bytes:
    return bytes(reader.all(select(_s.data).where(_s.id == digest))[0].data)
