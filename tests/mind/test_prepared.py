"""A statement gives the same on the driver's cursor as it does through SQLAlchemy, on either database."""

import gc
import weakref

import pytest
from sqlalchemy import bindparam, event, func, literal_column, select, text, true, union
from sqlalchemy.exc import IntegrityError, StatementError

from halfpi_mind.store.database import open_database
from halfpi_mind.store.location import Location
from halfpi_mind.store.schema import people, search_entries, search_vectors

_e = search_entries.c
TEXTS = ["plain", "100% ? :x %(kind)s", "灯塔\0"]


@pytest.fixture(params=["sqlite", "postgresql"])
async def database(request, tmp_path):
    url = request.getfixturevalue("postgresql").create_database() if request.param == "postgresql" else None
    rows = [{"number": n, "id": str(n), "text": said, "embedded": n == 1} for n, said in enumerate(TEXTS)]
    async with open_database(Location.of(url, tmp_path)) as opened:
        for row in rows:
            await opened.write(lambda tx, row=row: tx.insert(search_entries, kind="k", tokeniser="", **row))
        vectors = [{"entry": n, "vector": bytes([0, n, 255])} for n in range(3)]
        await opened.write(lambda tx: [tx.insert_all(search_vectors, part) for part in (vectors[:1], vectors[1:])])
        yield opened


def queries():
    """Each with its values, and whether it can leave SQLAlchemy."""
    yield search_entries.select().order_by(_e.number), {}, True
    yield search_vectors.select().order_by(search_vectors.c.entry), {}, True
    yield select(_e.id).where(_e.embedded == bindparam("on")).order_by(_e.id).limit(1), {"on": False}, True
    yield select(_e.id).where(_e.text == bindparam("said"), _e.kind == "k"), {"said": TEXTS[1]}, True
    yield select(_e.id).where(_e.text.contains("%", autoescape=True), _e.embedded == true()), {}, True
    yield select(func.count(), func.sum(_e.number), func.max(_e.text).label("last")), {}, True
    yield select(_e.id, _e.id, (_e.number > 0).label("later")).order_by(_e.number), {}, True
    yield select(_e.id).where(_e.id.in_(bindparam("ids"))).order_by(_e.id), {"ids": ["0", "2"]}, False
    yield select(literal_column("*")).select_from(search_entries).order_by(_e.id), {}, False
    yield union(select(_e.kind), select(_e.kind)), {}, False
    yield text("SELECT 1 AS one"), {}, False


async def test_rows_keep_their_names_values_and_types(database):
    def described(rows):
        return [(row._fields, tuple(row), [type(cell) for cell in row]) for row in rows]

    def compare(reader):
        through = []
        event.listen(reader.connection, "after_execute", lambda *_: through.append(1))
        for statement, values, direct in queries():
            expected = described(reader.connection.execute(statement, values))
            assert described(reader.all(statement, **values)) == expected
            through.clear()
            assert described(reader.all(statement, **values)) == expected
            assert described(filter(None, [reader.first(statement, **values)])) == expected[:1]
            assert len(through) == (0 if direct else 2), statement
        return [(row.text, row.embedded) for row in reader.all(search_entries.select().order_by(_e.number))]

    for way in (database.read, database.glance, database.write):
        assert await way(compare) == [(TEXTS[0], False), (TEXTS[1], True), (TEXTS[2], False)]


async def test_changes_count_their_rows_and_fail_without_showing_values(database):
    mark = search_entries.update().where(_e.number >= bindparam("least"))
    changes = [({"least": 0, "turn": "a"}, 3), ({"least": 2, "turn": None}, 1), ({"least": 1, "embedded": True}, 2)]
    for values, count in changes:
        assert await database.write(lambda tx, values=values: tx.execute(mark, **values)) == count
    rows = await database.glance(lambda reader: reader.all(select(_e.turn, _e.embedded).order_by(_e.number)))
    assert rows == [("a", False), ("a", True), (None, True)]
    with pytest.raises(StatementError, match="least"):
        await database.write(lambda tx: tx.execute(mark, turn="b"))
    with pytest.raises(IntegrityError) as caught:
        await database.write(lambda tx: [tx.insert(people, id="a secret", created_at=0) for _ in range(3)])
    assert "a secret" not in str(caught.value)
    assert await database.glance(lambda reader: reader.all(people.select())) == []


async def test_a_statement_is_not_kept_alive_by_its_plan(database):
    def use(reader):
        statement = select(_e.id).where(_e.text == "a secret")
        reader.connection.execution_options(compiled_cache=None)
        assert reader.all(statement) == reader.all(statement) == []
        return weakref.ref(statement)

    reference = await database.glance(use)
    gc.collect()
    assert reference() is None
