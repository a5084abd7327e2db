"""A plain function as the model."""

from collections.abc import Callable, Sequence
from typing import Any

from PIL import Image

from seqa_bench.models.interface import Model
from seqa_core.example import Example
from seqa_core.images import open_image

AnswerFunction = Callable[[list[Image.Image], list[str]], Sequence[Any]]


class FunctionModel(Model):
    """Calls a function with a list of PIL images and a list of questions. A question ends in its lettered options."""

    takes_several_images = False

    def __init__(self, function: AnswerFunction) -> None:
        self.function = function
        self.name = getattr(function, "__name__", type(function).__name__).strip("<>")

    def answer(self, examples: Sequence[Example]) -> Sequence[Any]:
        images = {path: open_image(path) for path in {example.images[0] for example in examples}}
        return self.function(
            [images[example.images[0]] for example in examples], [example.text for example in examples]
        )
