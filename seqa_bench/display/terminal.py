"""A table as text that fits the terminal's width, with no figure broken in two."""

import io
import re
import shutil
import textwrap
from collections.abc import Iterator, Sequence
from dataclasses import replace

from seqa_bench.display.table import Table, plain

WIDTH_WITHOUT_A_TERMINAL = 160
COLUMN_GAP = 3
LABEL_WIDTH = 18
"""In a narrow terminal, the first column keeps this much room, and its longer texts wrap."""
HEADING_WIDTH = 16
"""Each other column keeps room for the longest word of its heading, up to this much."""
# Hyphens under the header, since a Windows code page has no characters for drawing lines.
_RULE_UNDER_HEADER = "    \n    \n -- \n    \n    \n    \n    \n    \n"


def terminal(table: Table) -> str:
    """The table under its title.

    One that is too wide changes in these steps, as far as it must: it is turned if it may be, so that its rows become
    columns; each interval goes under its figure; and the columns are divided among several tables.
    """
    width = shutil.get_terminal_size((WIDTH_WITHOUT_A_TERMINAL, 0)).columns
    title = textwrap.fill(plain(table.title), width, break_long_words=False, break_on_hyphens=False)
    table = replace(table, header=list(map(plain, table.header)), rows=[list(map(plain, row)) for row in table.rows])
    if table.may_turn and _total(_full_widths(table)) > width:
        table = _turned(table)
    if _total(_least_widths(table)) > width:
        table = _with_intervals_below(table)
    return f"{title}\n" + "\n".join(_drawn(part, width) for part in _parts_that_fit(table, width))


def _turned(table: Table) -> Table:
    header, *rows = zip(table.header, *table.rows, strict=True)
    return replace(table, header=["", *header[1:]], rows=rows)


def _with_intervals_below(table: Table) -> Table:
    rows = [[label, *(cell.replace(" [", "\n[") for cell in cells)] for label, *cells in table.rows]
    return replace(table, rows=rows)


def _parts_that_fit(table: Table, width: int) -> Iterator[Table]:
    """Tables that each have the first column, and as many of the others as there is room for."""
    widths = _least_widths(table)
    chosen = [0]
    for column in range(1, len(widths)):
        if len(chosen) > 1 and _total([widths[each] for each in (*chosen, column)]) > width:
            yield _with_columns(table, chosen)
            chosen = [0]
        chosen.append(column)
    yield _with_columns(table, chosen)


def _with_columns(table: Table, columns: Sequence[int]) -> Table:
    header, *rows = ([row[column] for column in columns] for row in (table.header, *table.rows))
    return replace(table, header=header, rows=rows)


def _full_widths(table: Table) -> list[int]:
    """Each column's width if nothing wraps."""
    return [_width_of(column) for column in zip(table.header, *table.rows, strict=True)]


def _least_widths(table: Table) -> list[int]:
    """Each column's width if long labels and headings wrap."""
    labels, *others = zip(table.header, *table.rows, strict=True)
    widths = [min(_width_of(labels), LABEL_WIDTH)]
    for heading, *cells in others:
        widths.append(max(min(_width_of(heading.split()), HEADING_WIDTH), _width_of(cells)))
    return widths


def _width_of(texts: Sequence[str]) -> int:
    from rich.cells import cell_len

    return max((cell_len(line) for text in texts for line in text.splitlines()), default=1)


def _total(widths: Sequence[int]) -> int:
    return sum(widths) + COLUMN_GAP * (len(widths) - 1)


def _shared_widths(table: Table, width: int) -> list[int]:
    """The least widths, with the room that is left given to the columns in turn."""
    widths = _least_widths(table)
    for column, full_width in enumerate(_full_widths(table)):
        room_left = max(0, width - _total(widths))
        widths[column] = min(full_width, widths[column] + room_left)
    return widths


def _wrapped(heading: str, width: int) -> str:
    """A model's name has no spaces to break at, so it breaks after its slashes and hyphens."""
    if len(heading) <= width:
        return heading
    return "\n".join(line for part in re.split("(?<=/)", heading) for line in textwrap.wrap(part, width))


def _drawn(table: Table, width: int) -> str:
    from rich.box import Box
    from rich.console import Console
    from rich.table import Table as RichTable

    # Releases of rich count padding differently, so there is none. The box puts one space between two columns, and
    # the rest of the gap is part of the right one.
    grid = RichTable(box=Box(_RULE_UNDER_HEADER, ascii=True), show_edge=False, padding=0)
    label_width, *other_widths = _shared_widths(table, width)
    grid.add_column(table.header[0], overflow="fold", width=label_width)
    for heading, own_width in zip(table.header[1:], other_widths, strict=True):
        width_with_gap = own_width + COLUMN_GAP - 1
        grid.add_column(_wrapped(heading, own_width), justify="right", overflow="fold", width=width_with_gap)
    for row in table.rows:
        grid.add_row(*row)
    text = io.StringIO()
    Console(file=text, markup=False, emoji=False, color_system=None, legacy_windows=False, width=width).print(grid)
    return text.getvalue()
