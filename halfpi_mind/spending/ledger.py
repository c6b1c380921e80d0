"""One row for each model call. It is written before the call, so calls in flight count, and a crash forgets none."""

from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from typing import Any

from sqlalchemy import ColumnElement, Row, bindparam, func, select

from gateway_core.wire import Budget, Spending, Usage, UsageReport
from halfpi_mind.config import BudgetSettings
from halfpi_mind.store.schema import spending
from halfpi_mind.store.transaction import Reader, Transaction, new_id

_s = spending.c
_TOTALS = select(
    *(func.coalesce(func.sum(_s[name]), 0).label(name) for name in Usage.model_fields),
    func.coalesce(func.sum(_s.cost_usd), 0).label("known_usd"),
    func.count().label("calls"),
    func.count(_s.cost_usd).label("priced_calls"),
    func.count().filter(_s.estimated).label("estimated_calls"),
)
_BY = {name: _TOTALS.where(_s[name] == bindparam("value")) for name in ("day", "turn", "conversation")}


class OverBudget(Exception):
    """The call was not made."""

    def __init__(self, text: str, setting: str = "") -> None:
        super().__init__(text)
        self.setting = setting
        """The one under [budget] that ran out, if one did."""


class OverCap(OverBudget):
    """The limit is a pack's own."""


@dataclass(frozen=True)
class Charge:
    usage: Usage
    cost_usd: float | None
    estimated: bool = False


@dataclass(frozen=True)
class Totals:
    usage: Usage
    known_usd: float
    all_priced: bool

    @classmethod
    def of(cls, row: Row[Any]) -> "Totals":
        return cls(Usage.model_validate(row._asdict()), row.known_usd, row.priced_calls == row.calls)

    @property
    def tokens(self) -> int:
        return self.usage.input_tokens + self.usage.output_tokens

    @property
    def cost_usd(self) -> float | None:
        return self.known_usd if self.all_priced else None


def totals(reader: Reader, of: str, value: str) -> Totals:
    """Of a `day`, a `turn` or a `conversation`."""
    return Totals.of(reader.all(_BY[of], value=value)[0])


def totals_where(reader: Reader, condition: ColumnElement[bool]) -> Totals:
    return Totals.of(reader.all(_TOTALS.where(condition))[0])


def check_cap(reader: Reader, turn: str, tokens: int, call: Charge) -> None:
    spent, needed = totals(reader, "turn", turn).tokens, call.usage.input_tokens + call.usage.output_tokens
    if spent + needed > tokens:
        raise OverCap(
            f"The run reached its limit of {tokens:,} tokens: {spent:,} are used, and the next model call needs about "
            f"{needed:,}. Raise `max_tokens` in its manifest if it needs more."
        )


def reserve(
    tx: Transaction, budget: BudgetSettings, conversation: str | None, turn: str | None, model: str, estimate: Charge
) -> str:
    """Enter a call that is about to be made, or raise OverBudget."""
    day = date.fromtimestamp(tx.now).isoformat()
    if estimate.cost_usd is None and (budget.daily_usd is not None or budget.turn_usd is not None):
        raise OverBudget(
            f"The budget is in dollars, but the price of {model} is unknown. "
            "Give the model a `price` in mind.toml, or set the budget in tokens."
        )
    _check(tx, "daily", ("day", day), budget.daily_tokens, budget.daily_usd, estimate)
    if turn:
        _check(tx, "turn", ("turn", turn), budget.turn_tokens, budget.turn_usd, estimate)
    return enter(tx, conversation, turn, model, estimate)


def enter(tx: Transaction, conversation: str | None, turn: str | None, model: str, charge: Charge) -> str:
    id, day = new_id("spend"), date.fromtimestamp(tx.now).isoformat()
    tx.insert(spending, id=id, day=day, conversation=conversation, turn=turn, model=model, **_values(charge))
    return id


def used_up(reader: Reader, budget: BudgetSettings) -> OverBudget | None:
    """Why no work of unknown cost may begin today, if none may."""
    spent = totals(reader, "day", date.fromtimestamp(reader.now).isoformat())
    if budget.daily_tokens is not None and spent.tokens >= budget.daily_tokens:
        setting = "daily_tokens"
    elif budget.daily_usd is not None and spent.known_usd >= budget.daily_usd:
        setting = "daily_usd"
    else:
        return None
    way_out = f"Wait for midnight on Mind, or raise `{setting}` under [budget] in mind.toml."
    return OverBudget(f"The daily budget is used up. {way_out}", setting)


def settle(transaction: Transaction, id: str, charge: Charge | None) -> None:
    """Replace the estimate. With no charge, the provider never began on the call."""
    if charge:
        transaction.update(spending, id, _values(charge))
    else:
        transaction.execute(spending.delete().where(_s.id == id))


def report(reader: Reader, budget: BudgetSettings, days: int) -> UsageReport:
    today = date.fromtimestamp(reader.now)
    recent: ColumnElement[bool] = _s.day > (today - timedelta(days)).isoformat()
    by_day = _TOTALS.add_columns(_s.day, _s.model).where(recent).group_by(_s.day, _s.model)
    spent = totals(reader, "day", today.isoformat())
    return UsageReport(
        today=today,
        tokens=spent.tokens,
        cost_usd=spent.cost_usd,
        resets_in_s=datetime.combine(today + timedelta(1), time()).timestamp() - reader.now,
        budget=Budget(**budget.model_dump()),
        days=tuple(map(_spending, reader.all(by_day.order_by(_s.day.desc(), _s.model)))),
    )


def _spending(row: Row[Any]) -> Spending:
    spent = Totals.of(row)
    counts = {"calls": row.calls, "estimated_calls": row.estimated_calls}
    return Spending(day=row.day, model=row.model, usage=spent.usage, cost_usd=spent.cost_usd, **counts)


def _values(charge: Charge) -> dict[str, object]:
    return charge.usage.model_dump() | {"cost_usd": charge.cost_usd, "estimated": charge.estimated}


def _check(
    reader: Reader, span: str, key: tuple[str, str], tokens: int | None, usd: float | None, call: Charge
) -> None:
    if tokens is None and usd is None:
        return
    spent, needed = totals(reader, *key), call.usage.input_tokens + call.usage.output_tokens
    if tokens is not None and spent.tokens + needed > tokens:
        setting, facts = "tokens", f"{spent.tokens:,} of {tokens:,} tokens are used, and it needs about {needed:,}"
    elif usd is not None and spent.known_usd + (call.cost_usd or 0) > usd:
        setting, facts = "usd", f"${spent.known_usd:.4g} of ${usd:g} are spent, and it needs about ${call.cost_usd:.2g}"
    else:
        return
    way_out = "Wait for midnight on Mind" if span == "daily" else "Ask it to go on in a new turn"
    raise OverBudget(
        f"The {span} budget does not cover the next model call: {facts}. "
        f"{way_out}, or raise `{span}_{setting}` under [budget] in mind.toml.",
        f"{span}_{setting}",
    )
