"""The one error that users are meant to read."""

from collections.abc import Collection, Mapping
from difflib import get_close_matches
from typing import TypeVar

T = TypeVar("T")


class SeqaError(ValueError):
    """A problem with the user's input. The message names the file or value, and the fix.

    The command prints it without a traceback.

    >>> try:
    ...     choose("split", "dev", {"train": 0})
    ... except SeqaError as error:
    ...     print(error)
    Unknown split 'dev'. Choose from: train.
    """


def unknown(kind: str, name: str, known: Collection[str]) -> SeqaError:
    """The error for a name that is not among the known ones.

    >>> print(unknown("split", "tset", ["train", "test"]))
    Unknown split 'tset'. Did you mean 'test'? Choose from: train, test.
    """
    closest = get_close_matches(name, known, n=1)
    hint = f" Did you mean {closest[0]!r}?" if closest else ""
    return SeqaError(f"Unknown {kind} {name!r}.{hint} Choose from: {', '.join(known)}.")


def choose(kind: str, name: str, table: Mapping[str, T]) -> T:
    """Look a name up in a table, or say which names exist."""
    if name not in table:
        raise unknown(kind, name, table)
    return table[name]


def first_line(error: Exception) -> str:
    """The gist of a library's error, which often runs to many lines."""
    return str(error).strip().partition("\n")[0]
