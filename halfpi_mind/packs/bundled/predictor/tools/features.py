"""The columns that a model may learn from, and those that would flatter it."""

import re
from dataclasses import dataclass, field
from datetime import datetime

import numpy as np
import pandas as pd
from sklearn.model_selection import KFold, cross_val_predict
from sklearn.tree import DecisionTreeClassifier

from halfpi_core.packkit import Failure

from .columns import Reader
from .evidence import Array
from .options import listed, quoted

_ID_NAME = re.compile(r"(?i:(^|[ _.-])(id|key|[gu]uid|no\.?|nr\.?|number|index|row|#)$|^column \d+$|编号)|[a-z]I[dD]$")
_NEARLY_ALL = 0.99


@dataclass
class Features:
    """For every row of the table. Keys are a column's name and the part of it."""

    numbers: dict[tuple[str, str], Array] = field(default_factory=dict)
    texts: dict[tuple[str, str], Array] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)
    entities: Array | None = None
    """From an id column whose values repeat: the rows of one customer, say."""

    @property
    def names(self) -> list[str]:
        return list(dict.fromkeys(name for name, _ in sorted(self.numbers | self.texts)))

    def frame(self) -> pd.DataFrame:
        """In an order that does not depend on the file's."""
        numbers = {f"n{index}": self.numbers[key] for index, key in enumerate(sorted(self.numbers))}
        return pd.DataFrame(numbers | {f"t{index}": self.texts[key] for index, key in enumerate(sorted(self.texts))})


def read_features(reader: Reader, names: list[str]) -> Features:
    keep = {reader.table.name(name, "keep") for name in reader.options.keep}
    found, ids = Features(), []
    for name in names:
        kind, texts = reader.kind(name), reader.texts(name)
        if kind == "empty" or len(set(texts)) == 1:
            continue
        if kind == "date":
            found.numbers |= {(name, part): values for part, values in _calendar(reader.dates(name)).items()}
            continue
        labels = np.array([text or "" for text in texts], dtype=object)
        numbers = np.array(reader.numbers(name, strict=False), dtype=float) if kind == "number" else None
        if name not in keep and _is_id(name, labels, numbers):
            ids.append(name)
            if _ID_NAME.search(name) and all(labels) and len(set(labels)) < len(labels):
                found.entities = labels
        elif numbers is None:
            found.texts[name, ""] = labels
        else:
            found.numbers[name, ""] = numbers
    if ids:
        found.warnings.append(f"Left out as ids or free text: {listed(ids)}. To use one, name it in `keep`.")
    if not found.names:
        advice = "Add columns that describe each row, or a column of dates for a forecast."
        raise Failure(" ".join(["No column is left to predict from.", *found.warnings]), advice)
    return found


def _calendar(dates: list[datetime | None]) -> dict[str, Array]:
    parts = [(d.toordinal(), d.month, d.weekday(), d.hour) if d else (np.nan,) * 4 for d in dates]
    return dict(zip(("day", "month", "weekday", "hour"), np.array(parts, dtype=float).T, strict=True))


def _is_id(name: str, labels: Array, numbers: Array | None) -> bool:
    filled = labels[labels != ""]
    distinct = len(set(filled))
    if distinct < 20 or (numbers is not None and np.nansum(numbers % 1)):
        return False
    if _ID_NAME.search(name):
        return True
    if numbers is None:
        return distinct > len(filled) / 2
    return distinct == len(filled) and bool(np.nanmax(numbers) - np.nanmin(numbers) < 1.1 * distinct)


def leaks(features: Features, rows: Array, target: Array, classes: bool) -> list[str]:
    """Columns that alone all but give the target away, judged on these rows."""
    codes = {key: pd.factorize(values, sort=True)[0].astype(float) for key, values in features.texts.items()}
    check = _gives_class if classes else _gives_number
    found = [key[0] for key, values in (features.numbers | codes).items() if check(values[rows], target, key in codes)]
    return [
        f"{quoted(name)} alone all but gives the answer. If it is known only afterwards, name it in `ignore`."
        for name in dict.fromkeys(found)
    ]


def _gives_class(values: Array, target: Array, _is_text: bool) -> bool:
    tree = DecisionTreeClassifier(max_leaf_nodes=4 * len(set(target)), random_state=0)
    guesses = cross_val_predict(tree, values[:5000, None], target[:5000], cv=KFold(4, shuffle=True, random_state=0))
    usual_misses = 1 - np.bincount(target[:5000]).max() / len(guesses)
    return bool(np.mean(guesses != target[:5000]) < 0.03 * usual_misses)


def _gives_number(values: Array, target: Array, is_text: bool) -> bool:
    both = pd.DataFrame({"x": values, "y": target}).dropna()
    if len(both) < len(values) / 2 or both.x.nunique() < 2 or both.y.nunique() < 2:
        return False
    if is_text:
        return bool(
            both.groupby("x").y.transform("mean").corr(both.y) > _NEARLY_ALL and both.x.nunique() < len(both) / 2
        )
    return bool(abs(both.x.corr(both.y, method="spearman")) > _NEARLY_ALL)
