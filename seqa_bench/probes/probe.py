"""What every probe takes and gives."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any

import polars as pl

from seqa_bench.display.table import percent
from seqa_bench.examples import examples_of, with_examples
from seqa_core.example import Example
from seqa_metrics.intervals import Estimate, Resampler

if TYPE_CHECKING:
    from seqa_bench.evaluation.questions import Questions
    from seqa_bench.models import Model


class Probe:
    """Makes variants of examples, and states how the answers must relate. By default they must stay the same.

    Its failure rate is the share of the probed examples where some variant breaks that relation.

    >>> class Remark(Probe):
    ...     def vary(self, example, answer):
    ...         return [example._replace(question=f"A colleague saw nothing here. {example.question}")]
    >>> Remark().name
    'remark'
    """

    order = 100
    """Tables list the probes from the lowest to the highest."""
    figure = "failure_rate"
    """The figure of `measure` that tables show."""
    is_noise_floor = False
    """Whether it sends the very same request again, past any stored reply, to show what chance alone changes."""
    tests_image = False
    """Whether a clear gain under it shows that a model uses the image."""

    @cached_property
    def name(self) -> str:
        """Its name in tables and file names: that of its class in lower case, unless you set another."""
        return type(self).__name__.lower()

    @property
    def label(self) -> str:
        """The heading of its column."""
        return f"Fails {self.name}"

    @property
    def failure(self) -> str:
        """What a model did in a case of the gallery."""
        return f"fails {self.name}"

    def vary(self, example: Example, answer: str) -> Sequence[Example]:
        """Make the variants of one example. Every probe of your own defines this.

        Args:
            example: What the model was shown.
            answer: Its right answer.

        Returns:
            The variants, or an empty list if the probe does not apply to this example.
        """
        raise NotImplementedError

    def right_answer(self, answer: str) -> str:
        """The right answer of a variant whose original has the right answer `answer`. By default it is the same."""
        return answer

    def holds(self, original: pl.Expr, variant: pl.Expr) -> pl.Expr:
        """State how the answers must relate.

        Args:
            original: The answer that the reply to the original commits to, in lower case, such as "yes".
            variant: The same for the reply to a variant. Both are null where a reply commits to nothing.

        Returns:
            An expression that is true where the relation holds, such as `original != variant`.
        """
        return original == variant

    def runs_by_default(self, model: "Model") -> bool:
        """Whether it runs on this model when the user names no probes."""
        return True

    def variants(self, questions: "Questions") -> pl.DataFrame:
        """All variants as rows. Their column `original` is the place of the row that each one varies."""
        return self._variants_of(questions.originals)

    def _variants_of(self, originals: pl.DataFrame) -> pl.DataFrame:
        places, examples, answers = [], [], []
        for place, (example, answer) in enumerate(zip(examples_of(originals), originals["answer"], strict=True)):
            for variant in self.vary(example, answer):
                places.append(place)
                examples.append(variant)
                answers.append(self.right_answer(answer))
        rows = with_examples(originals.with_row_index("original")[places], examples)
        right_answers = pl.Series(answers, dtype=pl.String)
        if "other_answers" in rows.columns:  # They go with the original's answer, not with a changed one.
            rows = rows.with_columns(pl.when(pl.col("answer") == right_answers).then("other_answers"))
        return rows.with_columns(answer=right_answers)

    def fails(self) -> pl.Expr:
        """Whether a variant fails, as an expression over the `pairs` of `measure`.

        A reply that is missing, or commits to nothing, always fails.
        """
        return ~self.holds(pl.col("original_vote"), pl.col("vote")).fill_null(False)

    def measure(self, pairs: pl.DataFrame, resampler: Resampler) -> dict[str, Estimate]:
        """Sum a model's replies up.

        Args:
            pairs: A row for each variant. It has the reply's `vote` and `credit`, the `original_vote` and
                `original_credit`, whether it `fails`, and the `block` in which its image is resampled.
            resampler: Gives a `share` or a `mean` with its interval.

        Returns:
            The share of questions with a failing variant as `failure_rate`, and that of the variants themselves.
        """
        probed = pairs.group_by("original").agg(pl.col("block").first(), pl.col("fails").any())
        return {
            "failure_rate": resampler.share(probed["block"], probed["fails"]),
            "variant_failure_rate": resampler.share(pairs["block"], pairs["fails"]),
        }

    def describe(self, figures: Mapping[str, Any]) -> str:
        """Its sentence in a model's verdict. `figures` has the values of `measure`, as fractions."""
        return f"It fails the probe {self.name} on {percent(figures['failure_rate'])} of questions."
