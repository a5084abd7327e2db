"""The report's plots."""

import io
import textwrap
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import polars as pl
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from seqa_bench.display.table import plain
from seqa_bench.scoring import Result
from seqa_core.data_urls import data_url
from seqa_datasets.audit.priors import answer_shares

if TYPE_CHECKING:
    from seqa_datasets import Corpus

COLOURS = {"Train": "#9aa5b1", "Evaluated rows": "#2166ac", "Predictions": "#e08214"}
BLUE = COLOURS["Evaluated rows"]
WIDTH_INCHES, HEIGHT_INCHES = 5.6, 2.8
SMALL_FONT = 8
MAX_TICKS = 12
EDGE_MARGIN = 0.6
"""The room between the histogram's edge and the middle of its first bar."""

# The plot of priors has a panel for each of the commonest question types.
MAX_PANELS = 4
PANEL_INCHES, LEGEND_INCHES = 1.35, 0.5
ANSWERS_OF_EACH_SOURCE, MAX_ANSWERS = 2, 4
BAR_WIDTH = 0.26
MAX_ANSWER_CHARACTERS, MAX_TYPE_CHARACTERS = 18, 14


class Plot(NamedTuple):
    name: str
    title: str
    caption: str
    figure: Figure


def plots(result: Result, corpus: "Corpus | None") -> Iterator[Plot]:
    """The plots that a result has the data for. The dataset adds train's answers to the plot of priors."""
    scores = result.scores
    if "consensus" in scores:
        caption = "How many phrasings of each question, the original included, got its commonest answer."
        yield Plot("consistency", "Consistency levels", caption, histogram(scores["consistency_histogram"]))
        caption = "The chance that k phrasings of one question are all answered right. A flat line is a steady model."
        yield Plot("consensus", "Consensus", caption, _consensus(scores["consensus"]))
    if "question_type" in result.scored.table.columns:
        train = corpus.split("train") if corpus and "train" in corpus.splits else None
        caption = "The commonest answers to each type of question. A biased model follows train, not the rows at hand."
        yield Plot("priors", "Answer priors", caption, _priors(result.scored.table, train))


def as_address(figure: Figure) -> str:
    """The figure as an address that an `img` element can show."""
    buffer = io.BytesIO()
    save(figure, buffer, format="svg", metadata={"Date": None})
    return data_url(buffer.getvalue(), "image/svg+xml")


def save(figure: Figure, target: Path | io.BytesIO, **options: Any) -> None:
    """`Figure.savefig`, without a warning for each letter that the font lacks."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        figure.savefig(target, **options)


def _figure(rows: int = 1, height: float = HEIGHT_INCHES) -> tuple[Figure, list[Axes]]:
    figure = Figure(figsize=(WIDTH_INCHES, height), layout="constrained")
    panels = list(figure.subplots(rows, squeeze=False)[:, 0])
    for axes in panels:
        axes.spines[["top", "right"]].set_visible(False)
    return figure, panels


def histogram(counts: dict[int, int]) -> Figure:
    """SEQA's figure 4."""
    figure, (axes,) = _figure()
    axes.bar_label(axes.bar(list(counts), list(counts.values()), color=BLUE), fontsize=SMALL_FONT)
    lowest_level = min(1, *counts)
    axes.set(xlabel="Consistency level", ylabel="Questions", xlim=(lowest_level - EDGE_MARGIN, None))
    axes.xaxis.set_major_locator(MaxNLocator(MAX_TICKS, integer=True, min_n_ticks=1))
    return figure


def _consensus(curve: dict[int, float]) -> Figure:
    figure, (axes,) = _figure()
    axes.plot(list(curve), list(curve.values()), marker="o", color=BLUE, clip_on=False)
    axes.set(xlabel="k", ylabel="CS(k)", ylim=(0, 1))
    axes.xaxis.set_major_locator(MaxNLocator(MAX_TICKS, integer=True))
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.grid(axis="y", alpha=0.3)
    return figure


def _priors(table: pl.DataFrame, train: pl.DataFrame | None) -> Figure:
    counts = table["question_type"].drop_nulls().value_counts().sort("count", "question_type", descending=True)
    kinds = counts["question_type"].head(MAX_PANELS).to_list()
    figure, panels = _figure(len(kinds), LEGEND_INCHES + PANEL_INCHES * len(kinds))
    for kind, axes in zip(kinds, panels, strict=True):
        rows = table.filter(question_type=kind)
        columns = {"Evaluated rows": rows["answer"], "Predictions": rows["prediction"].fill_null("")}
        if train is not None:
            columns = {"Train": train.filter(question_type=kind)["answer"], **columns}
        _draw_shares(axes, {source: answer_shares(column) for source, column in columns.items()})
        axes.set_ylabel(plain(kind)[:MAX_TYPE_CHARACTERS], parse_math=False)
    handles, labels = panels[0].get_legend_handles_labels()
    figure.legend(handles, labels, loc="outside upper center", ncols=len(COLOURS), frameon=False)
    return figure


def _draw_shares(axes: Axes, shares_by_source: dict[str, dict[str, float]]) -> None:
    """For each of the commonest answers, a bar for its share in each source."""
    commonest = [answer for shares in shares_by_source.values() for answer in list(shares)[:ANSWERS_OF_EACH_SOURCE]]
    answers = list(dict.fromkeys(commonest))[:MAX_ANSWERS]
    places = np.arange(len(answers))
    middle = (len(shares_by_source) - 1) / 2
    for number, (source, shares) in enumerate(shares_by_source.items()):
        heights = [shares.get(answer, 0) for answer in answers]
        axes.bar(places + BAR_WIDTH * (number - middle), heights, BAR_WIDTH, label=source, color=COLOURS[source])
    labels = [textwrap.shorten(plain(answer), MAX_ANSWER_CHARACTERS, placeholder="…") for answer in answers]
    axes.set_xticks(places, [label or "(empty)" for label in labels], fontsize=SMALL_FONT, parse_math=False)
    axes.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
