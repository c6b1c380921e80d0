"""The names of the models in mind.toml. They are stored at each start, so that any transaction can admit a run."""

from collections.abc import Collection, Iterator

from halfpi_mind.packs.records import Pack
from halfpi_mind.store.schema import model_names
from halfpi_mind.store.transaction import Reader, Transaction

_ALL = model_names.select().order_by(model_names.c.id)


def note(tx: Transaction, names: Collection[str]) -> None:
    if set(_names(tx)) != set(names):
        tx.execute(model_names.delete())
        for name in names:
            tx.insert(model_names, id=name)


def lacking(reader: Reader, pack: Pack) -> Iterator[tuple[str, str]]:
    """The cause and the fix."""
    if (model := pack.manifest(reader).model) and model not in (names := _names(reader)):
        fix = f"Run `halfpi pack configure {pack.name} --model NAME`. Mind has: {', '.join(names) or 'none'}."
        yield f"There is no model {model}.", fix


def _names(reader: Reader) -> list[str]:
    return [row.id for row in reader.all(_ALL)]
