"""Shares rewrites out between the train side and the evaluation side, so that no new wording is on both.

Most of SLAKE's test questions are also in train. If they shared rewrites too, a test would only measure memory.
"""

from array import array
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace

import polars as pl
from xxhash import xxh3_64_intdigest

from seqa_core.errors import SeqaError
from seqa_core.rows import question_keys
from seqa_datasets.guard.sentence import wording
from seqa_datasets.paraphrase import Request, Rewrite

MAX_COUNT = 100
_BOTH_SIDES = "both"
_TABLE = {"_key": pl.String, "_side": pl.String, "_text": pl.String, "_origin": pl.String}
_ROWS_AT_ONCE = 50_000
"""There may be millions of rewrites, so each time that this many have gathered, they move into a compact table."""


def keyed(rows: pl.DataFrame) -> pl.DataFrame:
    """Add each row's `_key`, which is the same for the same question, and its `_side`."""
    side = pl.when(pl.col("split") == "train").then(pl.lit("train")).otherwise(pl.lit("evaluation"))
    return rows.with_columns(_key=question_keys(rows["question"]), _side=side)


@dataclass(slots=True)
class _Question:
    request: Request
    counts: dict[str, int]
    """How many rewrites it has, for each side that asks it."""
    wordings: Sequence[int] = ()
    """The hashes of those rewrites."""
    offered: list[str] = field(default_factory=list)

    def neediest_side(self) -> str:
        return min(self.counts, key=lambda side: self.counts[side])


class Allocation:
    """The rewrites that each distinct question of the `keyed` rows has so far. Each side needs `count` of them."""

    def __init__(self, rows: pl.DataFrame, count: int) -> None:
        if not 1 <= count <= MAX_COUNT:
            raise SeqaError(f"The number of rewrites must be from 1 to {MAX_COUNT}, not {count}.")
        self.count = count
        self.total = 0
        """The number of rewrites in all."""
        self._questions = _distinct_questions(rows)
        side = pl.when(pl.col("_side").n_unique() > 1).then(pl.lit(_BOTH_SIDES)).otherwise(pl.col("_side").first())
        self._side_of_wording = {_hash(key): used for key, used in rows.group_by("_key").agg(side).iter_rows()}
        self._tables: list[pl.DataFrame] = []
        self._rows: list[tuple[str, str, str, str]] = []

    def requests(self, round: int = 0) -> list[Request]:
        """One request for each question that is still short of rewrites."""
        return [
            replace(question.request, count=missing, earlier=tuple(question.offered), round=round)
            for question in self._questions.values()
            if (missing := self._missing(question))
        ]

    def add(self, request: Request, rewrites: Iterable[Rewrite]) -> None:
        """Give each rewrite to the side with the fewest, unless the other side already uses that wording."""
        key = wording(request.question)
        question = self._questions[key]
        used = {_hash(key), *question.wordings}
        missing = self._missing(question)
        for rewrite in rewrites:
            hashed = _hash(wording(rewrite.text))
            side = self._side_of_wording.get(hashed) or question.neediest_side()
            side_needs_more = side in question.counts and question.counts[side] < self.count
            if hashed in used or not side_needs_more:
                continue
            used.add(hashed)
            self._side_of_wording[hashed] = side
            question.counts[side] += 1
            self._rows.append((key, side, rewrite.text, rewrite.origin))
            self.total += 1
            missing -= 1
            if not missing:
                break
        question.wordings = array("Q", used)  # As 64-bit numbers, which take a fraction of a set's memory.
        if len(self._rows) >= _ROWS_AT_ONCE:
            self._store_rows()

    def note_offers(self, request: Request, offers: Iterable[Rewrite]) -> None:
        """Later requests name these offers, so that they are not made again."""
        question = self._questions[wording(request.question)]
        if self._missing(question):
            question.offered += [offer.text for offer in offers]

    def table(self) -> pl.DataFrame:
        """Each rewrite's `_text` and `_origin`, with its question's `_key` and its `_side`, best first."""
        self._store_rows()
        return pl.concat(self._tables)

    def _missing(self, question: _Question) -> int:
        return self.count * len(question.counts) - sum(question.counts.values())

    def _store_rows(self) -> None:
        self._tables.append(pl.DataFrame(self._rows, _TABLE, orient="row"))
        self._rows = []


def _distinct_questions(rows: pl.DataFrame) -> dict[str, _Question]:
    # A wrong option in the stem gives as much away as the right one.
    listed = [pl.col(name).fill_null([]) for name in ("options", "other_answers") if name in rows.columns]
    more_images = pl.col("more_images").list.len() > 0 if "more_images" in rows.columns else pl.lit(False)
    originals = rows.filter(variant=0).with_columns(_answers=pl.concat_list("answer", *listed), _more=more_images)
    facts = originals.group_by("_key").agg(
        pl.col("question").min(),
        pl.col("_side").unique().sort(),
        pl.col("image", "answer").first(),
        pl.col("_answers").explode().drop_nulls().unique().sort(),
        pl.col("_more").any(),
    )
    return {
        key: _Question(Request(text, 0, answers, (image, answer), has_more_images=more), dict.fromkeys(sides, 0))
        for key, text, sides, image, answer, answers, more in facts.sort("_key").iter_rows()
    }


def _hash(key: str) -> int:
    return xxh3_64_intdigest(key.encode())
