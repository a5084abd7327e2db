"""What every predictor takes and gives."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, Protocol

import polars as pl
from PIL import Image

from seqa_core.errors import SeqaError
from seqa_core.images import open_image
from seqa_core.tables import as_text


class Predictor(Protocol):
    key: str | None
    """Equal keys give equal answers, so a killed job can go on. `None` if that is not known."""
    chunk_rows: int
    """About how many rows to answer at a time. An image's rows are never parted."""

    def answer(self, rows: pl.DataFrame, image_digests: Mapping[str, str]) -> Sequence[str | None]:
        """One answer for each row's `image` and `question`; `None` where the model gave none."""
        ...


class FunctionPredictor:
    """Calls a function with a list of PIL images and a list of questions, one image's rows at a time."""

    key: str | None = None
    chunk_rows = 1

    def __init__(self, function: Callable[[list[Image.Image], list[str]], Sequence[Any]]) -> None:
        self.function = function

    def answer(self, rows: pl.DataFrame, image_digests: Mapping[str, str]) -> list[str | None]:
        images = {path: open_image(path) for path in rows["image"].unique()}
        answers = self.function([images[path] for path in rows["image"]], rows["question"].to_list())
        if isinstance(answers, str) or len(answers) != rows.height:
            raise SeqaError(f"The function got {rows.height} questions, and must return a list of as many answers.")
        return [as_text(answer) for answer in answers]
