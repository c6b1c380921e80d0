"""A page's structure, tables and links, and long texts in parts."""

from collections.abc import Callable
from contextlib import suppress

from playwright.async_api import Error, Locator, Page

from halfpi_core.packkit import Failure

from . import limits

_WITHIN = "const within = (css) => [root, ...root.querySelectorAll(css)].filter((each) => each.matches(css));"
_LINKS = f"""(root) => {{ {_WITHIN}
    return within("a[href]").map((link) => [
        link.innerText || link.ariaLabel || link.querySelector("img")?.alt || link.title || "",
        link.href.baseVal ?? link.href,
    ]);
}}"""
_TABLES = f"""(root, room) => {{ {_WITHIN}
    const tables = [];
    for (const table of within("table").filter((each) => each.checkVisibility())) {{
        const rows = [...table.rows].filter((row) => row.checkVisibility()), grid = rows.map(() => []);
        for (const [y, row] of rows.entries()) {{
            let x = 0;
            for (const cell of row.cells) {{
                while (grid[y][x] !== undefined) x++;
                const spanned = grid.slice(y, cell.rowSpan ? y + cell.rowSpan : undefined), text = cell.innerText;
                if ((room -= spanned.length * cell.colSpan) < 0) return null;
                for (const line of spanned) for (let step = 0; step < cell.colSpan; step++) line[x + step] = text;
            }}
        }}
        tables.push(grid.map((line) => Array.from(line, (text) => text ?? "")).filter((line) => line.length));
    }}
    return tables.filter((grid) => grid.length);
}}"""


async def structure(page: Page) -> str:
    """Playwright waits for a frame that has no document, such as a lazy one, until its time is up."""
    text = None
    if not all(frame.url for frame in page.frames):
        with suppress(Error):
            text = await page.aria_snapshot(mode="ai", timeout=limits.FRAME_S * 1000)
    return (text or await page.aria_snapshot(mode="ai")).replace(" [cursor=pointer]", "")


async def links(root: Locator) -> str:
    lines = (f"{_plain(text)}: {url}" for text, url in await root.evaluate(_LINKS))
    return "\n".join(dict.fromkeys(lines))


async def tables(root: Locator, masked: Callable[[str], str]) -> list[list[list[str]]]:
    """A cell that spans several is repeated in each."""
    if (found := await root.evaluate(_TABLES, limits.TABLE_CELLS)) is None:
        raise Failure(f"The tables have over {limits.TABLE_CELLS:,} cells.", "Give the ref of one, or extract text.")
    return [[[masked(_plain(cell)) for cell in row] for row in table] for table in found]


def part_of(text: str, number: int, tool: str) -> str:
    """Parts end at a line's end where there is one, and say how to get the next."""
    cut, text = len(text) > limits.PAGE_CHARS, text[: limits.PAGE_CHARS]
    parts = []
    while len(text) > limits.PART_CHARS:
        end = text.rfind("\n", limits.PART_CHARS // 2, limits.PART_CHARS) + 1 or limits.PART_CHARS
        parts.append(text[:end])
        text = text[end:]
    parts.append(text + f"\n[The page is cut at {limits.PAGE_CHARS:,} characters.]" * cut)
    if not 1 <= number <= len(parts):
        raise Failure(f"There is no part {number}.", f"Give one from 1 to {len(parts)}.")
    more = f" For the next, call {tool} with part = {number + 1}." * (number < len(parts))
    return parts[number - 1].rstrip("\n") + f"\n[Part {number} of {len(parts)}.{more}]" * (len(parts) > 1)


def _plain(text: object) -> str:
    return " ".join(str(text).split())
