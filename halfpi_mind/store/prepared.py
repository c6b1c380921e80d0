"""Running a statement that is used again and again straight on the driver's cursor.

SQLAlchemy's bookkeeping for one execution costs several times what SQLite needs for one of our statements. So when the
same statement object comes a second time, SQLAlchemy compiles it once more, and from then on only the values change.
Statements that are built for one use, and those whose SQL depends on their values, always go through SQLAlchemy.
"""

from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeVar
from weakref import WeakKeyDictionary

from sqlalchemy import Connection, Dialect, Executable, Row, Select, UpdateBase, result_tuple
from sqlalchemy.engine.interfaces import DBAPICursor
from sqlalchemy.sql.compiler import SQLCompiler
from sqlalchemy.types import TypeEngine

T = TypeVar("T")
Values = Mapping[str, object]


def fetch(connection: Connection, statement: Executable, values: Values, *, one: bool = False) -> Sequence[Row[Any]]:
    """Its rows. With `one`, at most the first."""
    if (plan := _plan_for(connection, statement, values)) is None:
        with connection.execute(statement, values) as result:
            _seen.setdefault(statement, _Seen(list(result.keys())))
            return result.fetchmany(1) if one else result.all()
    return on_cursor(connection, plan.sql, [plan.parameters(values)], plan.first if one else plan.all)


def change(connection: Connection, statement: Executable, rows: Sequence[Values]) -> int:
    """Run it once for each of the rows, which all have the same keys. Returns how many it changed."""
    if (plan := _plan_for(connection, statement, rows[0])) is None:
        _seen.setdefault(statement, _Seen([]))
        return connection.execute(statement, rows).rowcount
    return on_cursor(connection, plan.sql, [plan.parameters(values) for values in rows], _row_count)


def on_cursor(connection: Connection, sql: str, parameters: Sequence[Any], outcome: Callable[[DBAPICursor], T]) -> T:
    """Errors are raised as SQLAlchemy raises them: wrapped, without values, and giving up a lost connection."""
    cursor = None
    try:
        cursor = connection.connection.cursor()
        if len(parameters) == 1:
            cursor.execute(sql, parameters[0])
        else:
            cursor.executemany(sql, parameters)
        found = outcome(cursor)
        cursor.close()
        return found
    except BaseException as error:
        is_the_drivers = isinstance(error, connection.dialect.loaded_dbapi.Error)  # only those are wrapped
        connection._handle_dbapi_exception(error, sql if is_the_drivers else None, None, cursor, None)


def _row_count(cursor: DBAPICursor) -> int:
    return cursor.rowcount


class _Plan:
    """A statement for one database and one set of keys. It holds no reference to the statement, which may then go."""

    def __init__(self, compiled: SQLCompiler, keys: Sequence[str], columns: Mapping[str, TypeEngine[Any]]) -> None:
        self.sql, self._order = compiled.string, compiled.positiontup
        self._dialect = dialect = compiled.dialect
        binds = {name: bind for bind, name in compiled.bind_names.items()}
        self._fixed = {name: bind.effective_value for name, bind in binds.items() if name not in keys}
        converters = ((name, bind.type.dialect_impl(dialect).bind_processor(dialect)) for name, bind in binds.items())
        self._to_driver = [(name, convert) for name, convert in converters if convert]
        self._types = [type.dialect_impl(dialect) for type in columns.values()]
        self._row_of = result_tuple(list(columns))
        self._from_driver: list[tuple[int, Callable[[Any], Any]]] | None = None

    def parameters(self, values: Values) -> Any:
        named = {**self._fixed, **values}
        for name, convert in self._to_driver:
            named[name] = convert(named[name])
        return named if self._order is None else [named[name] for name in self._order]

    def all(self, cursor: DBAPICursor) -> list[Row[Any]]:
        return self._rows(cursor, cursor.fetchall())

    def first(self, cursor: DBAPICursor) -> list[Row[Any]]:
        return self._rows(cursor, cursor.fetchmany(1))

    def _rows(self, cursor: DBAPICursor, fetched: Sequence[Sequence[Any]]) -> list[Row[Any]]:
        if self._from_driver is None:  # it depends on the types that the database answers with
            columns = zip(self._types, cursor.description, strict=True)
            converters = (type.result_processor(self._dialect, about[1]) for type, about in columns)
            self._from_driver = [(position, convert) for position, convert in enumerate(converters) if convert]
        rows = []
        for cells in map(list, fetched):
            for position, convert in self._from_driver:
                cells[position] = convert(cells[position])
            rows.append(self._row_of(cells))
        return rows


@dataclass
class _Seen:
    names: list[str]
    """Of its result's columns."""
    plans: dict[Hashable, _Plan | None] = field(default_factory=dict)


_seen: WeakKeyDictionary[Executable, _Seen] = WeakKeyDictionary()


def _plan_for(connection: Connection, statement: Executable, values: Values) -> _Plan | None:
    if (seen := _seen.get(statement)) is None or not connection.in_transaction():  # SQLAlchemy begins one
        return None
    if (key := (type(connection.dialect), *values)) not in seen.plans:
        seen.plans[key] = _compile(connection.dialect, statement, list(values), seen.names)
    return seen.plans[key]


def _compile(dialect: Dialect, statement: Executable, keys: list[str], names: list[str]) -> _Plan | None:
    """None for all but plain selects and changes that are given each value they need."""
    if not isinstance(statement, Select | UpdateBase):
        return None
    compiled = statement.compile(dialect=dialect, column_keys=keys)
    types = [column.type for column in statement.exported_columns]
    if not isinstance(compiled, SQLCompiler) or not len(types) == len(names) == len(set(names)):
        return None
    varies = compiled.post_compile_params or compiled.literal_execute_params or compiled.escaped_bind_names
    computes = compiled.prefetch or compiled.implicit_returning or any(bind.callable for bind in compiled.bind_names)
    lacks = any(bind.required and name not in keys for bind, name in compiled.bind_names.items())
    return None if varies or computes or lacks else _Plan(compiled, keys, dict(zip(names, types, strict=True)))
