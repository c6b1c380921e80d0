"""What a run was asked for."""

from dataclasses import dataclass, fields

from halfpi_core.console import printable
from halfpi_core.packkit import Call


@dataclass(frozen=True)
class Options:
    file: str = ""
    target: str = ""
    task: str = "auto"
    date: str = ""
    horizon: int = 0
    season: int = 0
    ignore: tuple[str, ...] = ()
    keep: tuple[str, ...] = ()
    sheet: str = ""
    decimal: str = "auto"
    date_order: str = "auto"

    @classmethod
    def of(cls, call: Call) -> "Options":
        """The settings describe the configured file. With another file, only the inputs count."""
        other = call.inputs.get("file") and call.settings.get("file") not in (None, "", call.inputs["file"])
        value = call.inputs.get if other else call.option
        given = {field.name: found for field in fields(cls) if (found := value(field.name))}
        for name in given.keys() & {"ignore", "keep"}:
            given[name] = tuple(given[name])
        return cls(**given)


def quoted(value: object) -> str:
    """Text from the file, short and inert in a terminal and in Markdown."""
    text = printable(str(value), one_line=True).replace("`", "'")
    return f"`{text if len(text) <= 60 else text[:59] + '…'}`"


def listed(values: list[str], most: int = 30) -> str:
    return ", ".join(map(quoted, values[:most])) + (f" and {len(values) - most} more" if len(values) > most else "")
