"""Learning curves, as SVG to put in the page."""

import io
from collections.abc import Sequence

from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from roadseg.artifacts.model import ModelManifest

# Okabe and Ito's colours, which stay apart for colour-blind readers.
_COLOURS = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#7a7a7a", "#b5a800")
_GREY = "#667085"
_ROUND_STEPS = (1, 2, 5, 10)


def member_colour(index: int) -> str:
    return _COLOURS[index % len(_COLOURS)]


def draw_curves(models: Sequence[ModelManifest], score_name: str) -> dict[str, str]:
    """A chart by title, for each measure that some member recorded in more than one epoch."""
    charts = {}
    for title, measure in (("Training loss", "loss"), (f"Validation {score_name}", "validation_iou")):
        curves = [_points(model, measure) for model in models]
        if any(len(curve) > 1 for curve in curves):
            figure = Figure(figsize=(5.6, 3))
            axes = figure.add_axes((0.09, 0.15, 0.89, 0.82))
            for index, (model, curve) in enumerate(zip(models, curves, strict=True)):
                _draw_member(axes, model, curve, member_colour(index))
            _style(axes)
            charts[title] = _svg(figure, title)
    return charts


def _points(model: ModelManifest, measure: str) -> dict[int, float]:
    """The measure by epoch, counted from 1."""
    values = (getattr(epoch, measure) for epoch in model.history)
    return {number: value for number, value in enumerate(values, 1) if value is not None}


def _draw_member(axes: Axes, model: ModelManifest, curve: dict[int, float], colour: str) -> None:
    for phase, dashes in (("additional", ":"), ("main", "-")):
        numbers = [number for number in curve if model.history[number - 1].phase == phase]
        marker = "." if len(numbers) == 1 else ""
        axes.plot(numbers, [curve[n] for n in numbers], linestyle=dashes, marker=marker, color=colour)
    if model.kept_epoch is not None and (kept := model.kept_epoch + 1) in curve:
        axes.plot(kept, curve[kept], "o", color=colour, markeredgecolor="white", markersize=8, zorder=3)


def _style(axes: Axes) -> None:
    axes.spines[:].set_visible(False)
    axes.grid(axis="y", color=_GREY, alpha=0.2)
    axes.tick_params(length=0, labelcolor=_GREY, labelsize=9)
    axes.xaxis.set_major_locator(MaxNLocator(8, integer=True, steps=_ROUND_STEPS))
    axes.yaxis.set_major_locator(MaxNLocator(6, steps=_ROUND_STEPS))
    axes.set_xlabel("Epoch", color=_GREY, fontsize=9)


def _svg(figure: Figure, title: str) -> str:
    text = io.StringIO()
    # A fixed salt and no date make equal runs give equal pages.
    with rc_context({"svg.fonttype": "none", "svg.hashsalt": title}):
        metadata = dict.fromkeys(("Creator", "Date", "Format", "Type"))
        figure.savefig(text, format="svg", transparent=True, metadata=metadata)
    return text.getvalue()[text.getvalue().index("<svg") :]
