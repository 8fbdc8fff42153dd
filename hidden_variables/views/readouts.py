"""A view's result, and the statements that present its readouts."""

from collections.abc import Callable, Sequence
from string import Formatter
from typing import Any, NamedTuple

import numpy as np

from .plots import ImageGrid, Plot

SIGNIFICANT_DIGITS = 4
ROUNDING_ERROR = 1e-12
SUPERSCRIPTS = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")


class Result(NamedTuple):
    values: dict[str, Any]  # The readouts, which --json prints.
    # Templates with a {key} for each value, or {key:separator} for a list. The first is the
    # headline. One is omitted if a value in it is None or inapplicable.
    statements: list[str]
    build_plots: Callable[[], Sequence[Plot | ImageGrid]]  # Deferred, since --json needs none.
    inapplicable: Sequence[str] = ()  # Keys whose number can be computed, but means nothing.
    matrix_labels: tuple[str, ...] = ()  # For the rows and columns of each matrix.


def format_statements(result: Result) -> list[list[dict[str, Any]]]:
    """Return the parts of each statement: {text}, {key, value, text} or {key, value, rows}."""
    statements = []
    for template in result.statements:
        fields = list(Formatter().parse(template))
        keys = [key for _, key, _, _ in fields if key]
        if any(result.values[key] is None or key in result.inapplicable for key in keys):
            continue
        parts: list[dict[str, Any]] = []
        for text, key, separator, _ in fields:
            parts += [{"text": text}] if text else []
            if not key:
                continue
            value = result.values[key]
            if np.ndim(value) == 2:
                rows = format_matrix(value, result.values[keys[0]], result.matrix_labels)
                parts.append({"key": key, "value": value, "rows": rows})
            else:
                items = map(format_value, value if isinstance(value, list) else [value])
                shown = (separator or ", ").join(items)
                if shown.startswith("≈") and text.endswith("= "):
                    parts[-1]["text"] = text.removesuffix("= ")
                parts.append({"key": key, "value": value, "text": shown})
        statements.append(parts)
    return statements


def format_matrix(matrix: Any, total: Any, labels: tuple[str, ...]) -> list[list[str]]:
    """Return labelled rows, with only the decimals that matter beside `total`'s diagonal."""
    scale = np.sqrt(np.diag(total))
    decimals = SIGNIFICANT_DIGITS - 1 - np.floor(np.log10(np.outer(scale, scale))).astype(int)
    rows = [["", *labels]]
    for label, row, counts in zip(labels, matrix, decimals.tolist(), strict=True):
        pairs = zip(row, map(round, row, counts), strict=True)
        rows.append([label, *("≈ 0" if x and not y else format_value(y, 0) for x, y in pairs)])
    return rows


def format_value(value: str | float, threshold: float = ROUNDING_ERROR) -> str:
    if isinstance(value, str):
        return value
    if value == 0 or (isinstance(value, int) and value < 10**12):
        return f"{int(value):,}"
    if abs(value) < threshold:
        return "≈ 0"
    digits = SIGNIFICANT_DIGITS
    if ROUNDING_ERROR < abs(value - 1) < 1e-3:  # A rate or slope near 1 must not read as 1.
        digits = 1 - int(np.floor(np.log10(abs(value - 1))))
    mantissa, _, exponent = f"{value:.{digits}g}".partition("e")
    power = f"×10{str(int(exponent)).translate(SUPERSCRIPTS)}" if exponent else ""
    return mantissa.replace("-", "−") + power
