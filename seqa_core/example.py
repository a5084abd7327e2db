"""What a model is shown."""

import string
from typing import NamedTuple

OPTION_LETTERS = string.ascii_uppercase


class Example(NamedTuple):
    """One or more images, a question and perhaps options. A model sees nothing else, and never the answer.

    Args:
        images: The images' paths, in order. `seqa_core.images.open_image` reads one.
        question: The question alone.
        options: The options' texts, without letters.

    >>> print(Example(("scan.png",), "Which bone?", ("radius", "ulna")).text)
    Which bone?
    A. radius
    B. ulna
    """

    images: tuple[str, ...]
    question: str
    options: tuple[str, ...] = ()

    @property
    def text(self) -> str:
        """The question, and each option on a line of its own behind its letter."""
        lettered = (f"{letter}. {option}" for letter, option in zip(OPTION_LETTERS, self.options, strict=False))
        return "\n".join([self.question, *lettered])
