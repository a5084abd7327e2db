"""The report's plots."""

import base64
import io
from typing import Any

from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator


def consistency_histogram(scores: dict[str, Any]) -> Figure:
    """SEQA's figure 4."""
    histogram = scores["consistency_histogram"]
    figure = Figure(figsize=(6.4, 3.2), layout="constrained")
    axes = figure.subplots()
    axes.bar_label(axes.bar(list(histogram), list(histogram.values()), color="#2166ac"))
    axes.set(xlabel="Phrasings that got the group's commonest answer", ylabel="Groups", xlim=(0.4, None))
    axes.xaxis.set_major_locator(MaxNLocator(12, integer=True, min_n_ticks=1))
    axes.spines[["top", "right"]].set_visible(False)
    return figure


def svg(figure: Figure) -> str:
    """The figure as an address that an `img` element can show."""
    buffer = io.BytesIO()
    figure.savefig(buffer, format="svg", metadata={"Date": None})
    return f"data:image/svg+xml;base64,{base64.b64encode(buffer.getvalue()).decode()}"
