"""Least squares that answers only when the fit is exact, so that what it says is true."""

from collections.abc import Hashable, Mapping

import numpy as np

from util import Array

EXACT = 1e-5  # relative; it leaves room for an epsilon or float32 in the student's code


def measure_independence(table: Array) -> Array:
    """For each column, return the fraction of its norm that earlier columns cannot explain."""
    norms = np.linalg.norm(table, axis=0)
    return np.abs(np.diag(np.linalg.qr(table / np.where(norms > 0, norms, 1), mode="r")))


class Features[Name: Hashable]:
    """Named columns, factorised once. A column that earlier ones span is dropped."""

    def __init__(self, columns: Mapping[Name, Array]) -> None:
        names = [name for name, column in columns.items() if np.abs(column).max() > 1e-12]
        table = np.column_stack([columns[name] for name in names])
        is_independent = measure_independence(table) > 1e-9
        self.names = [name for name, keep in zip(names, is_independent, strict=True) if keep]
        self.table = table[:, is_independent]
        self.pseudoinverse = np.linalg.pinv(self.table)

    def fit_exactly(self, target: Array) -> dict[Name, float] | None:
        """Return the weights, to two decimals, that sum the columns to `target`, or None."""
        tolerance = 10 * EXACT * np.abs(target).max() + 1e-9
        if not np.isfinite(tolerance):
            return None
        weights = self.pseudoinverse @ target
        if np.abs(self.table @ weights - target).max() > tolerance:
            return None
        # The fit must stay exact without the columns that got next to no weight.
        used = np.flatnonzero(weights.round(2))
        weights = np.linalg.lstsq(self.table[:, used], target)[0]
        if np.abs(self.table[:, used] @ weights - target).max() > tolerance:
            return None
        pairs = zip(used, weights.round(2).tolist(), strict=True)
        return {self.names[index]: weight for index, weight in pairs if weight}


def concatenate_columns[Name](tables: list[dict[Name, Array]]) -> dict[Name, Array]:
    """Join the columns of several cases, end to end."""
    return {name: np.concatenate([table[name] for table in tables]) for name in tables[0]}


def format_sum(terms: Mapping[str, float], times: str = "*") -> str:
    """Return a weighted sum such as "n + 2*a - 1", where the name "" stands for the number 1."""
    text = ""
    for name, weight in terms.items():
        factors = [f"{abs(weight):g}"] if abs(weight) != 1 or not name else []
        text += f" {'+' if weight > 0 else '-'} {times.join(filter(None, [*factors, name]))}"
    return text.removeprefix(" + ").strip() or "0"
