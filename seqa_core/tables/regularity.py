"""Checks of a whole file's bytes that take a fraction of the time of parsing it."""

from codecs import BOM_UTF8
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

Bytes = NDArray[np.uint8]

CHUNK_BYTES = 256 * 2**10
"""Small enough for the processor's cache."""
QUOTE, BACKSLASH, COLON, SPACE, RETURN, NEWLINE, LETTER_N = b'"\\: \r\nn'


def count_json_values(path: Path) -> int:
    """How many keys of a JSON file, at any depth, have a value other than null. Odd texts may count too."""
    count = 0
    for window in _windows(path, margin=2):
        second_before, before, here = window[:-4], window[1:-3], window[2:-2]
        after, second_after = window[3:-1], window[4:]
        ends_a_key = (here == COLON) & (before == QUOTE) & (second_before != BACKSLASH)
        is_null = (after == LETTER_N) | ((after == SPACE) & (second_after == LETTER_N))
        count += int(np.count_nonzero(ends_a_key & ~is_null))
    return count


def has_plain_quoting(path: Path, separator: str) -> bool:
    """Whether each cell of delimited text is wholly in quotes or has none, and no line ends in a lone return."""
    edges = [ord(separator), QUOTE, RETURN, NEWLINE]
    quotes = 0
    for window in _windows(path, margin=1):
        before, here, after = window[:-2], window[1:-1], window[2:]
        if ((here == RETURN) & (after != NEWLINE)).any():
            return False
        places = np.flatnonzero(here == QUOTE)
        opening, closing = places[0::2], places[1::2]
        starts_inside_quotes = quotes % 2 == 1
        if starts_inside_quotes:
            opening, closing = closing, opening
        if len(places) and not (np.isin(before[opening], edges).all() and np.isin(after[closing], edges).all()):
            return False
        quotes += len(places)
    return quotes % 2 == 0


def _windows(path: Path, margin: int) -> Iterator[Bytes]:
    """The file in chunks, each with `margin` bytes of its neighbours on either side. Newlines stand around the file."""
    with path.open("rb") as file:
        rest = b"\n" * margin + file.read(len(BOM_UTF8)).removeprefix(BOM_UTF8)
        while chunk := file.read(CHUNK_BYTES):
            window = rest + chunk
            if len(window) > 2 * margin:
                yield np.frombuffer(window, np.uint8)
            rest = window[-2 * margin :]
        yield np.frombuffer(rest + b"\n" * margin, np.uint8)
