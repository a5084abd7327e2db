"""A table of text, as Markdown and as LaTeX. Whatever a cell holds stays text in each."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Table:
    """Cells of text. The first column labels the rows."""

    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    may_turn: bool = False
    """Whether it reads as well with its rows as columns, which a narrow terminal may need."""


def figure(scores: dict[str, Any], name: str, signed: bool = False) -> str:
    """A figure with its interval: in percent, except for the consistency level, which is a count.

    >>> figure({"accuracy": 0.5, "intervals": {"accuracy": [0.4, 0.625]}}, "accuracy")
    '50.0 [40.0, 62.5]'
    """
    if scores.get(name) is None:
        return "-"
    sign = "+" if signed else ""

    def shown(number: float) -> str:
        return f"{number:{sign}.2f}" if name == "consistency_level" else f"{100 * number:{sign}.1f}"

    interval = scores["intervals"][name]
    if not interval:
        return shown(scores[name])
    low, high = interval
    return f"{shown(scores[name])} [{shown(low)}, {shown(high)}]"


def percent(share: float) -> str:
    """A fraction as text, such as `12.5%`."""
    return f"{100 * share:.1f}%"


def plain(text: str) -> str:
    """One line, with no control characters."""
    return " ".join(re.sub(r"[\x00-\x1f\x7f-\x9f]", " ", text).split())


def markdown_text(text: str) -> str:
    """One line of text that Markdown shows as it is."""
    return re.sub(r"([\\`*_<>|$&~#!]|\](?=[(\[:]))", r"\\\1", plain(text))


def markdown(table: Table) -> str:
    """The table in GitHub's Markdown, under its title."""
    lines = [[markdown_text(cell) for cell in row] for row in (table.header, *table.rows)]
    lines.insert(1, ["---", *["---:"] * (len(table.header) - 1)])
    return f"**{markdown_text(table.title)}**\n\n" + "".join(f"| {' | '.join(line)} |\n" for line in lines)


_LATEX = {sign: f"\\{sign}" for sign in "&%$#_{}"} | {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "†": r"\dag{}",
    "±": r"$\pm$",
}


def latex(table: Table) -> str:
    """The table as a LaTeX float, with its title as the caption. It needs the `booktabs` package."""

    def escaped(text: str) -> str:
        text = plain(text).translate(str.maketrans(_LATEX))
        # LaTeX would read a leading [ or * as an argument of the line break before it.
        return "{}" + text if text.startswith(("[", "*")) else text

    header, *rows = (" & ".join(map(escaped, row)) + r" \\" for row in (table.header, *table.rows))
    columns = "l" + "r" * (len(table.header) - 1)
    lines = [r"\begin{table}", rf"\caption{{{escaped(table.title)}}}", rf"\begin{{tabular}}{{{columns}}}", r"\toprule"]
    return "\n".join([*lines, header, r"\midrule", *rows, r"\bottomrule", r"\end{tabular}", r"\end{table}", ""])


def _terminal(table: Table) -> str:
    from seqa_bench.display.terminal import terminal  # It imports this file.

    return terminal(table)


FORMATS: dict[str, Callable[[Table], str]] = {"table": _terminal, "markdown": markdown, "latex": latex}
