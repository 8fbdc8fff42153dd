"""Show a failed case so that it can be redone by hand."""

from collections.abc import Iterator

import numpy as np

from autograder.cases import PAPER_EXAMPLE, Case
from autograder.diagnostics.diagnostic import LINE_WIDTH, Argument, Diagnostic
from autograder.diagnostics.log_joint import Fit, Pixel, compute_usual_features
from autograder.diagnostics.messages import EdgeCase, Message
from util import Array, Method

RESULT_NAMES = {
    Method.UPDATE_PI: "pi",
    Method.COMPUTE_POSTERIOR: "R",
    Method.PREDICTIVE_MEANS: "mean",
}
REPEAT_MESSAGES = Message.IMAGES_REPEATED, Message.COMPONENTS_REPEATED, Message.PIXELS_REPEATED
PIXELS_BY_ROW: dict[str, list[Pixel | None]] = {
    "pi": [None],
    "on": [Pixel.OBSERVED_ON],
    "off": [Pixel.OBSERVED_OFF],
    "hidden": [Pixel.HIDDEN_ON, Pixel.HIDDEN_OFF],
}


def describe_inputs(method: Method, case: Case) -> Iterator[Diagnostic]:
    """Yield the inputs of `method` in `case`; for a large case, the pattern that it repeats."""
    N, K, D = (size // n for size, n in zip(case.sizes.values(), case.repeats, strict=True))
    patterns = {
        "pi": case.pi[None, :K],
        "theta": case.theta[:K, :D],
        "X": case.X[:N, :D],
        "R": case.R[:N, :K],
        "M": case.M[:N, :D],
    }
    is_paper_example = case.X is PAPER_EXAMPLE.X
    yield Message.PAPER_EXAMPLE() if is_paper_example else Message.CASE_SIZES(**case.sizes)
    (alpha, a, b), names, lines = case.prior, case.get_argument_names(method), []
    if method is Method.UPDATE_PI:
        lines.append(f"    a_mix = {alpha:g}")
    elif method.is_m_step:
        lines.append(f"    a_pixels = {a:g}, b_pixels = {b:g}")
    else:
        names = ["pi", "theta", *names]
    lines += format_matrices({name: patterns[name] for name in names})
    yield Message.TABLE(table="\n".join(lines))
    if case.omits_mask:
        yield Message.MASK_OMITTED()
    for message, count in zip(REPEAT_MESSAGES, case.repeats, strict=True):
        if count > 1:
            yield message(count=count)
    if case.edge is EdgeCase.SECOND_CALL:
        yield Message.SECOND_CALL()


def find_worst_entry(
    method: Method, case: Case, expected: Array, actual: Array | None
) -> tuple[int, ...] | None:
    """Return the index of the entry with the largest error, or None if the numbers are right."""
    errors = case.compute_errors(method, expected + 1 if actual is None else actual, expected)
    if errors.max() <= case.tolerance:
        return None
    return tuple(map(int, np.unravel_index(errors.argmax(), errors.shape)))


def describe_entry(
    method: Method, case: Case, index: tuple[int, ...], expected: Array, actual: Array | None
) -> Iterator[Diagnostic]:
    """Yield one entry beside its expected value; for an M-step, with the counts behind it."""
    if method is Method.UPDATE_PI:
        (k,) = index
        yield Message.COUNTS(k=k, weight=float(case.R[:, k].sum()), N=len(case.R))
    elif method.is_m_step:
        k, j = index
        weights = case.R[:, k]
        if method is Method.UPDATE_THETA_PARTIAL:
            yield Message.OBSERVED_COUNT(j=j, count=int(case.M[:, j].sum()), N=len(case.M))
            weights = weights * case.M[:, j]
        on = float(weights @ case.X[:, j])
        yield Message.PIXEL_COUNTS(k=k, j=j, on=on, off=round(float(weights.sum()) - on, 9) + 0.0)
    entry = f"{RESULT_NAMES.get(method, 'theta')}{list(index)}"
    if actual is None:
        yield Message.ENTRY_WITHOUT_RESULT(entry=entry, expected=float(expected[index]))
    else:
        yield Message.ENTRY(
            entry=entry, actual=float(actual[index]), expected=float(expected[index])
        )


def describe_log_joint(
    case: Case, image: int, expected: Fit, actual: Fit | None, log_joint: Array | None
) -> Diagnostic:
    """Return one image's row of the log joint, split into terms, beside the student's.

    `log_joint` is the student's variable. Their terms are shown only if they sum to it.
    """
    features = compute_usual_features(case)

    def compute_rows(fit: Fit) -> dict[str, Array]:
        rows = {name: np.zeros(case.R.shape) for name in PIXELS_BY_ROW}
        for name, pixels in PIXELS_BY_ROW.items():
            for feature, weight in fit.weights.items():
                if feature.pixel in pixels:
                    rows[name] += weight * features[feature]
        return rows | {"sum": np.sum(list(rows.values()), axis=0)}

    def format_row(table: Array) -> str:
        return f"[{' '.join(f'{round(value, 3) + 0.0:7.3f}' for value in table[image].tolist())}]"

    expected_rows, actual_rows = compute_rows(expected), compute_rows(actual) if actual else {}
    if log_joint is not None and not np.allclose(
        actual_rows.get("sum", np.nan), log_joint, atol=1e-4
    ):
        actual_rows = {"sum": log_joint}
    cells: dict[str, Argument] = {}
    for name, table in expected_rows.items():
        cells[f"expected_{name}"] = format_row(table)
        cells[f"actual_{name}"] = format_row(actual_rows[name]) if name in actual_rows else ""
    padding = " " * (len(format_row(expected_rows["sum"])) - len("expected"))
    return Message.LOG_JOINT_TERMS(image=image, padding=padding, **cells)


def format_matrices(matrices: dict[str, Array]) -> list[str]:
    """Return lines that show the matrices side by side, as far as a line has room."""
    lines: list[str] = []
    band: list[str] = []
    for name, matrix in matrices.items():
        cells = [[f"{value:.7g}" for value in row] for row in matrix]
        cell_width = max(len(cell) for row in cells for cell in row)
        rows = [f"[{' '.join(cell.rjust(cell_width) for cell in row)}]" for row in cells]
        block = [f"    {name} = {rows[0]}"] + [" " * (len(name) + 7) + row for row in rows[1:]]
        used_width = max(map(len, band), default=0)
        if used_width + len(block[0]) > LINE_WIDTH:
            lines, band, used_width = lines + band, [], 0
        band += [""] * (len(block) - len(band))
        for index, row in enumerate(block):
            band[index] = band[index].ljust(used_width) + row
    return lines + band
