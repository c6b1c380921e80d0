"""Catalogues, and the packs that they offer."""

from sqlalchemy import Double, Integer, LargeBinary, Table

from halfpi_mind.store.schema._columns import column, key, metadata

catalogues = Table(
    "catalogues",
    metadata,
    key(),
    column("name", unique=True),
    *(column(name) for name in ("source", "revision", "skipped")),
    column("refreshed_at", Double),
)

catalogue_stock = Table(
    "catalogue_stock",
    metadata,
    key(),
    *(column(name) for name in ("name", "listing")),
    column("size", Integer),
    column("stocked_at", Double),
    column("data", LargeBinary),
)

catalogue_entries = Table(
    "catalogue_entries", metadata, key("catalogue", to="catalogues.id"), key("digest", to="catalogue_stock.id")
)
