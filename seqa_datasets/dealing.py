"""Deals rewrites to the train side and the evaluation side, so that no new wording is on both.

Most of SLAKE's test questions are also in train. If they shared rewrites too, a test would only measure memory.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace

import polars as pl

from seqa_core.errors import SeqaError
from seqa_core.rows import question_key, question_keys
from seqa_datasets.paraphrase import Request, Rewrite

MAX_COUNT = 100


def keyed(rows: pl.DataFrame) -> pl.DataFrame:
    """Add each row's `_key`, which is the same for the same question, and its `_side`."""
    side = pl.when(pl.col("split") == "train").then(pl.lit("train")).otherwise(pl.lit("evaluation"))
    return rows.with_columns(_key=question_keys(rows["question"]), _side=side)


@dataclass
class _Question:
    request: Request
    hands: dict[str, list[Rewrite]]
    offered: list[str] = field(default_factory=list)


class Dealer:
    def __init__(self, rows: pl.DataFrame, count: int) -> None:
        if not 1 <= count <= MAX_COUNT:
            raise SeqaError(f"The number of rewrites must be from 1 to {MAX_COUNT}, not {count}.")
        self.count, self.dealt = count, 0
        sides = pl.col("_side").unique().sort()
        self._owners = dict(rows.group_by("_key").agg(sides.str.join(" and ")).iter_rows())
        questions = rows.filter(variant=0).group_by("_key")
        # A wrong option in the stem gives as much away as the right one.
        listed = [pl.col(name).fill_null([]) for name in ("options", "other_answers") if name in rows.columns]
        answers = pl.concat_list("answer", *listed).explode().drop_nulls().unique().sort()
        facts = questions.agg(pl.col("question").min(), sides, pl.col("image", "answer").first(), answers=answers)
        self._questions = {
            key: _Question(Request(text, 0, answers, (image, answer)), {side: [] for side in used})
            for key, text, used, image, answer, answers in facts.sort("_key").iter_rows()
        }

    def requests(self, round: int = 0) -> list[Request]:
        """One request for each question that is still short of rewrites."""
        return [
            replace(question.request, count=missing, earlier=tuple(question.offered), round=round)
            for question in self._questions.values()
            if (missing := sum(self.count - len(hand) for hand in question.hands.values()))
        ]

    def deal(self, request: Request, good: Iterable[Rewrite], offered: Sequence[Rewrite] = ()) -> None:
        """Give each good rewrite to the side with the fewest, unless the other side already uses that wording."""
        key = question_key(request.question)
        question = self._questions[key]
        question.offered += [offer.text for offer in offered]
        hands = question.hands
        used = {key, *(question_key(rewrite.text) for hand in hands.values() for rewrite in hand)}
        for rewrite in good:
            wording = question_key(rewrite.text)
            takers = [
                side for side in hands if len(hands[side]) < self.count and self._owners.get(wording, side) == side
            ]
            if takers and wording not in used:
                self._owners[wording] = side = min(takers, key=lambda side: len(hands[side]))
                hands[side].append(rewrite)
                used.add(wording)
                self.dealt += 1
            if all(len(hand) == self.count for hand in hands.values()):
                break

    def table(self) -> pl.DataFrame:
        rows = [
            (key, side, rank, *rewrite)
            for key, question in self._questions.items()
            for side, hand in question.hands.items()
            for rank, rewrite in enumerate(hand, 1)
        ]
        schema = {"_key": pl.String, "_side": pl.String, "_rank": pl.Int32, "_text": pl.String, "_origin": pl.String}
        return pl.DataFrame(rows, schema, orient="row")
