"""Numbers as people and spreadsheets write them."""

import math
import re
import unicodedata
from dataclasses import dataclass
from functools import lru_cache

_MONEY = (
    r"(?:[A-Z]{1,2}\$|[$€£¥₹₽₩₺₪฿元円]|(?:USD|EUR|GBP|CHF|JPY|CNY|RMB|CAD|AUD|INR|SEK|NOK|DKK|PLN|kr\.?|zł|Kč|Fr\.))"
)
_NUMBER = re.compile(
    rf"(?P<lead>(?:[-+( ]|{_MONEY})*)(?P<digits>[.,]?\d[\d.,' ]*?)(?:[eE](?P<power>[-+]?\d{{1,3}}))?"
    rf"(?P<tail>(?:[-)% ]|{_MONEY})*)"
)
_NIL = re.compile(rf"({_MONEY}) ?-|- ?({_MONEY})")
"""Zero in a spreadsheet's accounting format."""
_STYLES = {
    style: re.compile(rf"(\d*|[1-9]\d{{0,2}}(?:[{group}' ]\d{{2,3}})*[{group}' ]\d{{3}})(?:[{mark}](\d*))?")
    for style, mark, group in (("point", ".", ","), ("comma", ",", "."))
}
_PLAIN = str.maketrans("−–’", "--'")


@dataclass(frozen=True, slots=True)
class Numeral:
    point: float | None
    comma: float | None
    """Its value if that is the decimal mark, or None if it cannot be."""
    unit: str = ""

    def value(self, style: str) -> float | None:
        return self.point if style == "point" else self.comma


@lru_cache(maxsize=100_000)
def numeral(text: str) -> Numeral | None:
    """12% is 0.12, as in a spreadsheet. (5) and 5- are both below zero."""
    if len(text) > 60:
        return None
    text = unicodedata.normalize("NFKC", text).translate(_PLAIN).lstrip("'")
    if nil := _NIL.fullmatch(text):
        return Numeral(0.0, 0.0, nil[1] or nil[2])
    if not (found := _NUMBER.fullmatch(text)):
        return None
    around = found["lead"] + found["tail"]
    if around.count("(") != around.count(")") or around.count("-") + around.count("(") > 1:
        return None
    sign = "-" if "-" in around or "(" in around else ""
    power = int(found["power"] or 0) - 2 * ("%" in around)

    def value(style: str) -> float | None:
        if not (parts := _STYLES[style].fullmatch(found["digits"])):
            return None
        number = float(f"{sign}0{''.join(filter(str.isdigit, parts[1]))}.{parts[2] or 0}e{power}")
        return number if math.isfinite(number) and abs(number) < 1e30 else None

    point, comma = value("point"), value("comma")
    return None if point is None and comma is None else Numeral(point, comma, re.sub(r"[-+() ]", "", around))


def looks_like_number(text: str) -> bool:
    return numeral(text) is not None
