"""The rows that a generative model is tuned and validated on."""

from collections.abc import Sequence

import polars as pl
import torch
from torch import Tensor
from torch.utils.data import Dataset

from medbiasx_trainer.loop.columns import TARGET_COLUMNS, answer_list, numbered_columns, question_type_list
from seqa_bench.examples import examples_of
from seqa_core.example import Example


class Rows:
    """Train's rows and then validation's, in one table. A batch holds only tensors, so it names its rows by number."""

    def __init__(self, train: pl.DataFrame, validation: pl.DataFrame) -> None:
        self.table = pl.concat([train, validation.select(train.columns)])
        self.answers = answer_list(train)
        self.columns = numbered_columns(self.table, self.answers, question_type_list(train))
        self.train = Split(self.columns, torch.arange(train.height))
        self.validation = Split(self.columns, torch.arange(train.height, self.table.height))

    def examples_and_answers(self, numbers: Tensor) -> tuple[list[Example], list[str]]:
        rows = self.table[numbers.tolist()]
        return examples_of(rows), rows["answer"].to_list()


class Split(Dataset):
    """Its columns are read by name, as in `datasets`. A batch has them all, and `rows`."""

    column_names = TARGET_COLUMNS

    def __init__(self, columns: dict[str, Tensor], numbers: Tensor) -> None:
        self.columns, self.numbers = columns, numbers

    def __len__(self) -> int:
        return len(self.numbers)

    def __getitem__(self, column: str) -> Tensor:
        return self.columns[column][self.numbers]

    def __getitems__(self, indices: Sequence[int]) -> dict[str, Tensor]:
        numbers = self.numbers[list(indices)]
        return {"rows": numbers} | {name: column[numbers] for name, column in self.columns.items()}
