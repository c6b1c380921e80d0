"""A store with many turns, made by copying every row that a real conversation left, under new ids."""

import base64
import random
import sqlite3
from contextlib import closing

from benchmarks.speed.errors import BenchError
from halfpi_mind.server import files

TURNS_PER_CONVERSATION = 10
_TABLES = ["conversations", "contents", "turns", "events", "messages", "runs", "spending", "requests", "audit"]
_TABLES += ["search_cursors", "search_entries"]
_PREFIXES = ("conv", "content", "turn", "run", "spend")
_SPECIAL = {
    ("conversations", "name"): "NULL",
    ("requests", "id"): "tag || substr(id, 8)",
    ("spending", "day"): "date(day, -(1 + copy / 30) || ' days')",
    ("audit", "seq"): "seq + copy * (SELECT max(seq) FROM pattern_audit)",
    ("search_entries", "number"): "number + copy * (SELECT max(number) FROM pattern_search_entries)",
}


def multiply(folder, turns):
    """Mind must be stopped. The copies' audit entries have the right size, but do not verify."""
    rng = random.Random(1)
    tags = {base64.b32encode(rng.randbytes(5)).decode()[:7].lower() for _ in range(turns)}
    copies = enumerate(rng.sample(sorted(tags), turns // TURNS_PER_CONVERSATION - 1), 1)
    with closing(sqlite3.connect(folder / files.DATABASE)) as store:
        store.executescript("PRAGMA journal_mode=OFF; PRAGMA cache_size=-500000; CREATE TEMP TABLE copies (copy, tag)")
        with store:
            store.executemany("INSERT INTO copies VALUES (?, ?)", copies)
            for table in _TABLES:
                _copy(store, table)
            # As retention would have measured them, hour by hour.
            store.execute(
                "INSERT OR IGNORE INTO turn_outputs (id, ended_at, size) SELECT id, ended_at, 2200 FROM turns"
            )
            store.execute("UPDATE stores SET audit_seq = (SELECT max(seq) FROM audit)")
            store.execute("CREATE TEMP TABLE pattern_terms AS SELECT rowid AS number, terms FROM search_terms_message")
            number = _SPECIAL["search_entries", "number"]
            terms = f"SELECT {number}, terms FROM copies CROSS JOIN pattern_terms"
            store.execute(f"INSERT INTO search_terms_message (rowid, terms) {terms}")
        store.execute("PRAGMA journal_mode=WAL")
        if (found := store.execute("SELECT count(*) FROM turns").fetchone()[0]) != turns:
            raise BenchError(f"The store has {found} turns instead of {turns}.")


def _copy(store, table):
    store.execute(f"CREATE TEMP TABLE pattern_{table} AS SELECT * FROM {table}")
    columns = [row[1] for row in store.execute(f"PRAGMA table_info({table})")]
    values = (_SPECIAL.get((table, column)) or _renamed(store, table, f'"{column}"') for column in columns)
    store.execute(f"INSERT INTO {table} SELECT {', '.join(values)} FROM copies CROSS JOIN pattern_{table}")


def _renamed(store, table, column):
    """SQL for the column with a copy's tag in each id. The tags are random, so the ids scatter as real ones do."""
    value = column
    for prefix in _PREFIXES:
        if store.execute(f"SELECT 1 FROM pattern_{table} WHERE instr({column}, '{prefix}_')").fetchone():
            value = f"replace({value}, '{prefix}_', '{prefix}_' || tag)"
    return value
