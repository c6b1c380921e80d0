"""Tools, numbers and times in a transcript's few words."""

from collections import Counter
from collections.abc import Iterable

from gateway_core.wire import Given
from halfpi_core import counted

_VERBS = {
    "exec_command": "Run",
    "pack_tool": "Use",
    "read_file": "Read",
    "write_file": "Write",
    "edit_file": "Edit",
    "list_files": "List",
    "grep": "Search",
    "web_fetch": "Fetch",
    "search": "Search sources",
    "web_search": "Search the web",
    "recall": "Recall",
    "propose_memory": "Propose",
    "undo": "Undo",
    "delegate": "Delegate",
    "patch": "Patch",
    "ask_user": "Ask",
}


def verb(tool: str | None) -> str:
    return _VERBS.get(tool or "", tool or "")


def given(things: Iterable[Given]) -> str:
    kinds = Counter(each.kind for each in things)
    words = {
        "memory": "1 memory" if kinds["memory"] == 1 else f"{kinds['memory']:,} memories",
        "passage": counted(kinds["passage"], "passage"),
        "instructions": "instructions",
    }
    return ", ".join(said for kind, said in words.items() if kind in kinds)


def tokens(number: int) -> str:
    if number < 1000:
        return str(number)
    return f"{number / 1e6:.1f}M" if number >= 999_950 else f"{number / 1000:.1f}k"


def cost(usd: float | None) -> str:
    if usd is None:
        return "cost unknown"
    if 0 < usd < 0.001:
        return "<$0.001"
    return f"${usd:.3f}" if 0 < usd < 1 else f"${usd:,.2f}"


def duration(seconds: float) -> str:
    minutes, rest = divmod(max(int(seconds), 0), 60)
    return f"{minutes // 60}h {minutes % 60}m" if minutes >= 60 else f"{minutes}m {rest}s" if minutes else f"{rest}s"
