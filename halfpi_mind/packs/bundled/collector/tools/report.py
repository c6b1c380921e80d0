"""The report's lines. Everything that a source said is escaped."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

from halfpi_core import counted, shortened
from halfpi_core.packkit import markdown_link, markdown_text

from . import limits
from .sources import Source
from .store import News, What

FILE = "changes.json"


def report(sources: Sequence[Source], news: Sequence[News], baselines: Mapping[str, int], run: str) -> str:
    """Its first paragraph is the headline."""
    known = {source.entry: source for source in sources}
    of_source: dict[str, list[News]] = {entry: [] for entry in known}
    for each in news:
        if each.what in (What.NEW, What.CHANGED):
            of_source.setdefault(each.source, []).append(each)
    parts, room, left_out = [_headline(sources, news, baselines)], limits.REPORT_CHARS, 0
    if notes := list(_notes(sources, news, baselines)):
        parts.append("\n".join(notes))
    for entry, items in filter(lambda pair: pair[1], of_source.items()):
        lines = []
        for item in items[: limits.LISTED_PER_SOURCE]:
            if (room := room - len(text := "\n".join(_item(item)))) >= 0:
                lines.append(text)
        if more := len(items) - len(lines):
            lines.append(f"- and {more:,} more")
            left_out += more
        parts += [f"## {_name(known.get(entry, Source(entry)))}", "\n".join(lines)]
    if left_out:
        parts.append(f"All of them are in {FILE}: `halfpi pack download {run}`")
    return "\n\n".join(parts)


def with_summary(text: str, summary: str) -> str:
    headline, _, rest = text.partition("\n\n")
    words = markdown_text(summary, limits.SUMMARY_CHARS)
    return f"{headline}\n\nIn the model's words: {words}\n\n{rest}" if words else text


def _headline(sources: Sequence[Source], news: Sequence[News], baselines: Mapping[str, int]) -> str:
    counts, failing = Counter(each.what for each in news), sum(bool(source.problem) for source in sources)
    found = " and ".join(f"{counts[what]:,} {what}" for what in (What.NEW, What.CHANGED) if counts[what])
    start = found or ("A baseline" if len(baselines) == len(sources) - failing > 0 else "Nothing new")
    return f"{start} from {counted(len(sources), 'source')}" + (f"; {failing} cannot be read." if failing else ".")


def _notes(sources: Sequence[Source], news: Sequence[News], baselines: Mapping[str, int]) -> Iterator[str]:
    recovered = {each.source for each in news if each.what is What.RECOVERED}
    for source in sources:
        if source.problem:
            again = f" ({source.failures:,} times in a row)" if source.failures > 1 else ""
            yield f"- Cannot read {_name(source)}{again}: {markdown_text(source.problem)}"
        elif source.entry in baselines:
            yield f"- Now watching {_name(source)}: {source.kind}, {counted(baselines[source.entry], 'item')}"
        elif source.entry in recovered:
            yield f"- {_name(source)} can be read again"


def _item(item: News) -> Iterator[str]:
    title = _short(item.title or item.text or item.link or "(no title)")
    excerpt = f" · {_excerpt(item.text)}" if item.title and item.text else ""
    yield f"- {item.what.capitalize()}: {markdown_link(title, item.link)}{excerpt}"
    for was, now in item.changes[: limits.LISTED_CHANGES]:
        if was and now:
            yield f"  - {_excerpt(was)} → {_excerpt(now)}"
        else:
            yield f"  - {'Added' if now else 'Removed'}: {_excerpt(now or was)}"
    if item.change_count > limits.LISTED_CHANGES:
        yield f"  - and {counted(item.change_count - limits.LISTED_CHANGES, 'more line')}"


def _name(source: Source) -> str:
    part = f" ({_excerpt(source.selector)})" if source.selector else ""
    return markdown_link(_short(source.title or source.url), source.url[: limits.URL_CHARS]) + part


def _short(text: str) -> str:
    return shortened(text, limits.EXCERPT_CHARS)


def _excerpt(text: str) -> str:
    return markdown_text(text.replace("\n", " / "), limits.EXCERPT_CHARS)
