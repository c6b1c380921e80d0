"""Templates, and what they may use."""

from collections.abc import Mapping
from datetime import UTC, datetime, timedelta
from pathlib import Path
from urllib.parse import quote

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from halfpi_core import counted
from halfpi_core.console import printable
from halfpi_core.packs import as_text
from halfpi_face._terminal import meetings
from halfpi_face._terminal.calls import exact
from halfpi_face._terminal.records import outcome
from halfpi_face._terminal.screen import OutputCleaner
from halfpi_face._transcript import wording
from halfpi_face._web.pages.calls import shown_call
from halfpi_face._web.pages.diffs import shown_files, visible
from halfpi_face._web.pages.icons import icon
from halfpi_face._web.pages.markdown import markdown
from halfpi_face._web.pages.regions import Regions

Context = Mapping[str, object]


def render(template: str, context: Context) -> tuple[str, Regions]:
    """The whole text, and its live regions."""
    regions = Regions()
    return templates.get_template(template).render({**context, "live": regions.mark}), regions


def _harmless(value: object) -> object:
    if isinstance(value, str) and not isinstance(value, Markup):
        return printable(value.replace("\r\n", "\n"))
    return "" if value is None else value


def _when(moment: datetime, style: str = "ago") -> Markup:
    """`static/times.js` puts it in the viewer's zone, and has the styles."""
    moment = moment.astimezone(UTC)
    return Markup('<time datetime="{}" data-style="{}">{}</time>').format(
        f"{moment:%Y-%m-%dT%H:%M:%SZ}", style, f"{moment:%Y-%m-%d %H:%M} UTC"
    )


def _from_now(seconds: float) -> Markup:
    """To the minute, so that a live region does not change with each rendering."""
    return _when((datetime.now(UTC) + timedelta(seconds=seconds + 30)).replace(second=0), "until")


templates = Environment(
    loader=FileSystemLoader(Path(__file__).parent.parent / "templates"),
    autoescape=True,
    undefined=StrictUndefined,
    finalize=_harmless,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
templates.globals["icon"] = icon
templates.filters |= {
    "as_text": as_text,
    "cost": wording.cost,
    "counted": counted,
    "due": meetings.due,
    "duration": wording.duration,
    "exact": exact,
    "from_now": _from_now,
    "given": wording.given,
    "is_overdue": meetings.is_overdue,
    "markdown": markdown,
    "number": lambda number: f"{number:,}",
    "outcome": outcome,
    "output": lambda text: OutputCleaner().clean(text).rstrip(),
    "reading": meetings.reading,
    "segment": lambda name: quote(name, safe=""),
    "shown_call": shown_call,
    "shown_files": shown_files,
    "tokens": wording.tokens,
    "turn_outcome": meetings.outcome,
    "verb": wording.verb,
    "visible": visible,
    "when": _when,
}
