"""Draw a view with Matplotlib, for --save and for notebooks."""

import re
import textwrap
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from .views.plots import PALETTE, ImageGrid, Plot, Trace
from .views.readouts import Result, format_statements

FONT_SIZE = 12  # Points, in a figure that a notebook shows without shrinking it.
WIDTH, ROW_HEIGHT, LINE_HEIGHT = 10.0, 4.2, 0.24  # Inches.
LINE_STYLES = {"solid": "-", "dash": "--", "dot": ":"}
MARKERS = {"circle": "o", "circle-open": "o", "square": "s", "star": "*", "x": "X"}


def draw_figure(title: str, result: Result) -> Figure:
    """Return the plots in two columns, and the statements after them."""
    plots = result.build_plots()
    row_count, has_free_cell = (len(plots) + 1) // 2, len(plots) % 2 == 1
    lines = format_lines(result, width=44 if has_free_cell else 92)
    heights = [ROW_HEIGHT] * row_count + ([] if has_free_cell else [LINE_HEIGHT * len(lines)])
    figure = Figure(figsize=(WIDTH, sum(heights) + 0.5), layout="constrained")
    figure.suptitle(title, size=1.3 * FONT_SIZE, weight="bold")
    grid = figure.add_gridspec(len(heights), 2, height_ratios=heights)
    for index, plot in enumerate(plots):
        cell = figure.add_subfigure(grid[divmod(index, 2)])
        cell.suptitle(format_subscripts(plot.title), size=FONT_SIZE, weight="bold")
        if isinstance(plot, ImageGrid):
            draw_images(cell, plot)
        else:
            draw_plot(cell.subplots(), plot)
    cell = figure.add_subfigure(grid[-1, 1] if has_free_cell else grid[-1, :])
    cell.text(0.03, 0.97, "\n".join(lines), va="top", family="monospace", size=FONT_SIZE)
    return figure


def format_lines(result: Result, width: int) -> list[str]:
    lines = []
    for statement in format_statements(result):
        text = ""
        for part in statement:
            text += part.get("text", "")
            if "rows" in part:
                rows = [
                    row[0].ljust(3) + "".join(f"{x:>12}" for x in row[1:]) for row in part["rows"]
                ]
                lines += [text + rows[0][len(text) :], *rows[1:]]
                text = ""
        lines += textwrap.wrap(text, width, subsequent_indent="  ")
    return lines


def format_subscripts(text: str) -> str:
    return re.sub(r"_([A-Za-z]+)", r"$_\\mathrm{\1}$", text)


def draw_plot(axes: Axes, plot: Plot) -> None:
    for trace in plot.traces:
        draw_trace(axes, trace)
    for name, axis in (("x", plot.x), ("y", plot.y)):
        axes.set(**{f"{name}scale": "log" if axis.is_log else "linear"})
        target = getattr(axes, f"{name}axis")
        target.set_label_text(axis.label, size=FONT_SIZE)
        if axis.ticks is not None:
            target.set_ticks(list(axis.ticks), list(axis.ticks.values()))
        if axis.limits:
            axes.set(**{f"{name}lim": axis.limits})
    axes.set_aspect("equal" if plot.has_equal_scales else "auto")
    axes.tick_params(labelsize=FONT_SIZE - 1)
    axes.spines[["top", "right"]].set_visible(False)
    if labels := axes.get_legend_handles_labels()[1]:
        style: Any = {"frameon": False, "columnspacing": 1, "handlelength": 1.4, "borderpad": 0}
        style["ncols"] = max(1, 54 // (max(map(len, labels)) + 4))
        axes.legend(loc="lower center", bbox_to_anchor=(0.5, 1), fontsize=FONT_SIZE - 1, **style)


def draw_trace(axes: Axes, trace: Trace) -> None:
    x, y = np.asarray(trace.x), np.asarray(trace.y)
    style: Any = {"color": PALETTE[trace.color][0], "label": format_subscripts(trace.label)}
    if trace.style == "text":
        del style["label"]  # It is not for the legend.
        axes.text(x[0], y[0], trace.label, ha="center", va="center", size=FONT_SIZE, **style)
    elif trace.style in ("area", "bar"):
        axes.fill(x, y, alpha=0.25 if trace.style == "area" else 1, lw=0, **style)
    elif trace.style in LINE_STYLES:
        axes.plot(x, y, LINE_STYLES[trace.style], lw=2.2 * trace.size, **style)
    elif x.size:
        size = trace.size * (15 if trace.style == "star" else 8)
        fill = "none" if trace.style == "circle-open" else "full"
        axes.plot(x, y, MARKERS[trace.style], ms=size, fillstyle=fill, **style)


def draw_images(cell: Any, grid: ImageGrid) -> None:
    row_count = len(grid.images) // grid.column_count
    for index, axes in enumerate(cell.subplots(row_count, grid.column_count, squeeze=False).flat):
        axes.imshow(grid.images[index], interpolation="nearest")
        axes.set_axis_off()
        if grid.captions:
            axes.set_title(grid.captions[index], size=FONT_SIZE - 1)
        if grid.guide_box:
            left, top, right, bottom = grid.guide_box
            x, y = [left, left, right, right, left], [top, bottom, bottom, top, top]
            axes.plot(x, y, ":", color=PALETTE["orange"][1])
