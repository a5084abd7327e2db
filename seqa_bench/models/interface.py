"""What every model takes and gives."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import groupby
from typing import Any

from seqa_core.errors import SeqaError
from seqa_core.example import Example
from seqa_core.llm import Reply
from seqa_core.notes import progress_bar
from seqa_core.tables import as_text

Deliver = Callable[[Mapping[Example, Reply]], None]


class Model:
    """Answers examples. A subclass writes `answer`, and gets caching and several processes from whoever asks it.

    >>> class AlwaysYes(Model):
    ...     def answer(self, examples):
    ...         return ["yes"] * len(examples)
    >>> AlwaysYes().answer([Example(("scan.png",), "Is there a mass?")])
    ['yes']
    """

    name = ""
    """What tables call it. Without one, they use the name of its class."""
    version: Any = None
    """Any JSON value that changes whenever its answers may. With one, replies are stored, and a killed job goes on."""
    samples = False
    """Whether the same request may get another reply."""
    takes_several_images = True
    batch_size = 1
    """`answer` gets at least this many examples while there are that many. Those of one image are never parted."""
    reads_options: tuple[str, ...] = ()
    """The fields of `Options` that it heeds."""
    is_trained_by_seqa = False
    rule: str | None = None
    """For a model with several heads: which one answers, and why."""

    def answer(self, examples: Sequence[Example]) -> Sequence[Any]:
        """One reply for each example: a text, or `None` where the model gives none."""
        raise NotImplementedError

    def answer_all(self, examples: Sequence[Example], deliver: Deliver) -> None:
        """Hand the replies over as they come. The examples are distinct, and in the order of their images."""
        with progress_bar(f"Asking {self.name}", len(examples)) as bar:
            for batch in _batches(examples, self.batch_size):
                replies = self.answer(batch)
                if isinstance(replies, str) or not hasattr(replies, "__len__") or len(replies) != len(batch):
                    raise SeqaError(
                        f"{self.name} got {len(batch)} questions, and must return a list of as many answers."
                    )
                deliver(dict(zip(batch, map(_as_reply, replies), strict=True)))
                bar.update(len(batch))

    def request_identity(self, example: Example) -> tuple[Any, ...] | None:
        """All that shapes the reply, apart from the example itself. `None` if that is not known."""
        return None if self.version is None else (type(self).__module__, type(self).__qualname__, self.version)

    def check_several_images(self) -> None:
        if not self.takes_several_images:
            raise SeqaError(f"{self.name} cannot take several images, and some of these questions have more than one.")

    def release(self) -> None:
        """Free the weights, so that the next model has the memory."""


def _batches(examples: Sequence[Example], size: int) -> Iterator[list[Example]]:
    batch: list[Example] = []
    for _, same_images in groupby(examples, key=lambda example: example.images):
        batch += same_images
        if len(batch) >= size:
            yield batch
            batch = []
    if batch:
        yield batch


def _as_reply(value: Any) -> Reply:
    return value if isinstance(value, Reply) else Reply(as_text(value) or "")
