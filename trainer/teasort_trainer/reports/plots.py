"""Plots as PNG bytes. Classes appear by number: their names stand in the page, which has the fonts."""

import io
from collections.abc import Mapping, Sequence

from matplotlib.figure import Figure

from teasort.arrays import Array

_SIZE_INCHES = (5.6, 3.6)


def line_plot(
    lines: Mapping[str, tuple[Sequence[float], Sequence[float]]],
    x_title: str,
    y_title: str,
    is_log: bool = False,
) -> bytes:
    figure = Figure(_SIZE_INCHES, layout="constrained")
    axes = figure.subplots()
    for name, (x, y) in lines.items():
        axes.plot(x, y, marker="o" if len(x) < 20 else "", markersize=4, label=name)
    if is_log:
        ticks = sorted({value for x, _ in lines.values() for value in x})
        axes.set(xscale="log", xticks=ticks, xticklabels=[f"{tick:g}" for tick in ticks])
        axes.minorticks_off()
    axes.set(xlabel=x_title, ylabel=y_title)
    axes.grid(alpha=0.3)
    if len(lines) > 1:
        axes.legend(frameon=False)
    return _to_png(figure)


def bar_plot(values: Array, is_marked: Array, x_title: str, y_title: str) -> bytes:
    figure = Figure(_SIZE_INCHES, layout="constrained")
    axes = figure.subplots()
    colours = ["tab:orange" if marked else "tab:blue" for marked in is_marked]
    axes.vlines(range(1, len(values) + 1), 0, values, colours, linewidth=min(12, max(1.5, 220 / len(values))))
    axes.axhline(0, color="grey", linewidth=0.5)
    axes.locator_params("x", integer=True)
    axes.set(xlabel=x_title, ylabel=y_title)
    return _to_png(figure)


def scatter_plot(points: Array, colours: Array, title: str) -> bytes:
    """Of two or three columns."""
    figure = Figure(_SIZE_INCHES, layout="constrained")
    axes = figure.add_subplot(projection="3d" if points.shape[1] == 3 else None, title=title)
    axes.scatter(*points.T, c=colours % 10, cmap="tab10", vmin=0, vmax=9, marker=".")  # type: ignore[misc]
    return _to_png(figure)


def _to_png(figure: Figure) -> bytes:
    figure.savefig(buffer := io.BytesIO(), format="png", dpi=130)
    return buffer.getvalue()
