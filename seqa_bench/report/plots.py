"""The report's plots."""

import io
import textwrap
import warnings
from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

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
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure.savefig(buffer, format="svg", metadata={"Date": None})
    return data_url(buffer.getvalue(), "image/svg+xml")


def _figure(rows: int = 1, height: float = 2.8) -> tuple[Figure, list[Axes]]:
    figure = Figure(figsize=(5.6, height), layout="constrained")
    panels = list(figure.subplots(rows, squeeze=False)[:, 0])
    for axes in panels:
        axes.spines[["top", "right"]].set_visible(False)
    return figure, panels


def histogram(counts: dict[int, int]) -> Figure:
    """SEQA's figure 4."""
    figure, (axes,) = _figure()
    axes.bar_label(axes.bar(list(counts), list(counts.values()), color=BLUE), fontsize=8)
    axes.set(xlabel="Consistency level", ylabel="Questions", xlim=(min(0.4, min(counts) - 0.6), None))
    axes.xaxis.set_major_locator(MaxNLocator(12, integer=True, min_n_ticks=1))
    return figure


def _consensus(curve: dict[int, float]) -> Figure:
    figure, (axes,) = _figure()
    axes.plot(list(curve), list(curve.values()), marker="o", color=BLUE, clip_on=False)
    axes.set(xlabel="k", ylabel="CS(k)", ylim=(0, 1))
    axes.xaxis.set_major_locator(MaxNLocator(12, integer=True))
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.grid(axis="y", alpha=0.3)
    return figure


def _priors(table: pl.DataFrame, train: pl.DataFrame | None) -> Figure:
    counts = table["question_type"].drop_nulls().value_counts().sort("count", "question_type", descending=True)
    kinds = counts["question_type"].head(4).to_list()
    figure, panels = _figure(len(kinds), 0.5 + 1.35 * len(kinds))
    for kind, axes in zip(kinds, panels, strict=True):
        rows = table.filter(question_type=kind)
        columns = {"Evaluated rows": rows["answer"], "Predictions": rows["prediction"].fill_null("")}
        if train is not None:
            columns = {"Train": train.filter(question_type=kind)["answer"], **columns}
        shares = {name: answer_shares(column) for name, column in columns.items()}
        answers = list(dict.fromkeys(answer for each in shares.values() for answer in list(each)[:2]))[:4]
        places = np.arange(len(answers))
        for step, (name, each) in enumerate(shares.items()):
            heights = [each.get(answer, 0) for answer in answers]
            axes.bar(places + 0.26 * (step - (len(shares) - 1) / 2), heights, 0.26, label=name, color=COLOURS[name])
        labels = [textwrap.shorten(plain(answer), 18, placeholder="…") or "(empty)" for answer in answers]
        axes.set_xticks(places, labels, fontsize=8, parse_math=False)
        axes.set_ylabel(plain(kind)[:14], parse_math=False)
        axes.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside upper center", ncols=3, frameon=False)
    return figure
