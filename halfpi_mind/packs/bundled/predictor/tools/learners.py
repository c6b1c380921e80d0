"""The models for tables, and how rows are split among fitting, choosing and testing."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any

import numpy as np
import pandas as pd
from sklearn import ensemble, linear_model
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from .evidence import Array, bound

HELD_OUT = 0.25
_BASELINES = ("the mean", "the commonest class")
_LAST = "the last value"
"""For rows in time order. Where a target drifts, knowing only its level would beat its mean."""
_FOLDS = 5
_FOREST_ROWS = 3000


@dataclass(frozen=True)
class Split:
    """Positions among the rows that have a target. Rows of one group are never on both sides of a split."""

    train: Array
    test: Array
    folds: list[tuple[Array, Array]]
    groups: Array
    in_time: bool


def split_rows(frame: pd.DataFrame, entities: Array | None, dates: list[datetime] | None) -> Split:
    """It sees no target. With dates, every model is tested on rows later than those that it was fitted to."""
    likeness = pd.util.hash_pandas_object(frame, index=False).to_numpy()
    if dates:
        keys = np.array(dates, dtype="datetime64[s]")
    elif entities is not None:
        keys = pd.util.hash_array(entities)
    elif len(set(likeness)) >= max(20, len(frame) / 10):
        keys = likeness  # so that a repeated row is not tested on its own copy
    else:
        keys = np.random.default_rng(0).permutation(len(frame))
    groups = np.unique(keys, return_inverse=True)[1]
    order = np.lexsort((likeness, groups))
    cut = round((groups.max() + 1) * (1 - HELD_OUT))
    train, test = order[groups[order] < cut], order[groups[order] >= cut]
    if dates:
        part = groups[train] * (_FOLDS + 2) // cut
        folds = [(train[part < k], train[part == k]) for k in range(2, _FOLDS + 2)]
    else:
        part = groups[train] % _FOLDS
        folds = [(train[part != k], train[part == k]) for k in range(_FOLDS)]
    return Split(train, test, folds, groups, bool(dates))


@dataclass(frozen=True)
class Trial:
    name: str
    width: float
    """The miss that its intervals allow for, from the training rows alone."""
    held: Array
    new: Array
    """Its predictions for the held-out rows and, fitted again with those, for the rows that have no target."""


def trials(frame: pd.DataFrame, answers: Array, split: Split, asked: pd.DataFrame, classes: int) -> list[Trial]:
    """Of the model that does best across the folds of the training rows, and then of the baselines, best first."""

    def run(name: str, fit: Array, rows: pd.DataFrame) -> Array:
        if name == _LAST:
            return np.full(len(rows), answers[fit][split.groups[fit] == split.groups[fit].max()].mean())
        return _predict(name, frame.iloc[fit], answers[fit], rows, classes) if len(rows) else np.array([])

    trees = "random forest" if len(split.train) <= _FOREST_ROWS else "gradient boosting"
    models = ["logistic regression" if classes else "ridge regression", trees]
    baselines = [_BASELINES[bool(classes)], *([_LAST] if split.in_time and not classes else [])]
    checked = answers[np.concatenate([check for _, check in split.folds])]
    crossed = {
        name: np.concatenate([run(name, fit, frame.iloc[check]) for fit, check in split.folds])
        for name in (*models, *baselines)
    }
    loss = {name: loss_of(predicted, checked).mean() for name, predicted in crossed.items()}
    everything = np.concatenate([split.train, split.test])
    return [
        Trial(
            name,
            bound(_misses(crossed[name], checked)),
            run(name, split.train, frame.iloc[split.test]),
            run(name, everything, asked),
        )
        for name in (min(models, key=loss.__getitem__), *sorted(baselines, key=loss.__getitem__))
    ]


def loss_of(predicted: Array, actual: Array) -> Array:
    """The squared error, or 1 for a wrong class. By absolute error, any low guess would beat a skewed target's mean."""
    return np.asarray(predicted.argmax(1) != actual if predicted.ndim == 2 else (predicted - actual) ** 2, dtype=float)


def _misses(predicted: Array, actual: Array) -> Array:
    """How far off each number was, or how much probability the right class lacked."""
    return np.asarray(1 - predicted[np.arange(len(actual)), actual] if predicted.ndim == 2 else abs(predicted - actual))


def _estimator(name: str, classes: int) -> Any:
    if name == "random forest":
        forest = ensemble.RandomForestClassifier if classes else ensemble.RandomForestRegressor
        return forest(60, min_samples_leaf=2, max_features="sqrt" if classes else 0.6, random_state=0)
    if name == "gradient boosting":
        boosting = ensemble.HistGradientBoostingClassifier if classes else ensemble.HistGradientBoostingRegressor
        return boosting(early_stopping=False, l2_regularization=1.0, random_state=0)
    return linear_model.LogisticRegression(max_iter=500) if classes else linear_model.RidgeCV(np.logspace(-3, 4, 15))


def _predict(name: str, known: pd.DataFrame, target: Array, asked: pd.DataFrame, classes: int) -> Array:
    """Fit and predict: numbers, or a probability for each class."""
    if name in _BASELINES or len(set(target)) == 1:
        usual = np.bincount(target, minlength=classes) / len(target) if classes else target.mean()
        return np.array([usual] * len(asked))
    numbers = make_pipeline(
        SimpleImputer(strategy="median", add_indicator=True, keep_empty_features=True), StandardScaler()
    )
    texts = OneHotEncoder(handle_unknown="infrequent_if_exist", max_categories=30, sparse_output=False)
    prepare = make_column_transformer((numbers, make_column_selector("^n")), (texts, make_column_selector("^t")))
    model = make_pipeline(prepare, _estimator(name, classes)).fit(known, target)
    if not classes:
        return np.asarray(model.predict(asked))
    odds = np.zeros((len(asked), classes))
    odds[:, model.classes_] = model.predict_proba(asked)
    return odds
