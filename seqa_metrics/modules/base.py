"""What the `evaluate` modules share: checked, columnar input around one pure function."""

import inspect
from collections.abc import Callable
from typing import Any, ClassVar

import datasets
import evaluate
import polars as pl

from seqa_core.errors import SeqaError, unknown
from seqa_metrics.inputs import text_columns

# `evaluate.combine` hands every argument to every module, so each must let the others' arguments pass.
ARGUMENTS = ("predictions", "references", "group_ids", "image_ids", "answers", "answer_types", "scorer")


class FunctionMetric(evaluate.Metric):
    """Wraps `function`. Its required parameters are the inputs, and the others are options of `compute`."""

    function: ClassVar[Callable[..., Any]]

    def _info(self) -> evaluate.MetricInfo:
        function = type(self).function
        parameters = inspect.signature(function).parameters.values()
        inputs = [parameter.name for parameter in parameters if parameter.default is parameter.empty]
        return evaluate.MetricInfo(
            description=inspect.getdoc(function),
            citation="",
            inputs_description=f"Inputs, one value for each row: {', '.join(inputs)}.",
            features=datasets.Features(dict.fromkeys(inputs, datasets.Value("large_string"))),
            format="polars",
        )

    def add_batch(self, **inputs: Any) -> None:
        """Add rows. Unlike the stock method, it checks every one of them."""
        _check_names(inputs)
        batch = text_columns({name: inputs.get(name) for name in self.features})
        if self.writer is None:
            self.selected_feature_format = self.features
            self._init_writer()
        self.writer.write_table(batch.to_arrow())

    def add(self, *, prediction: Any = None, reference: Any = None, **inputs: Any) -> None:
        """Add one row."""
        row = {"predictions": prediction, "references": reference, **inputs}
        self.add_batch(**{name: [value] for name, value in row.items()})

    def compute(self, **inputs: Any) -> dict[str, Any] | None:
        """Score all rows added so far, and those given here. Only process 0 gets the result."""
        _check_names(inputs)
        if any(inputs.get(name) is not None for name in self.features):
            self.add_batch(**inputs)
        if self.num_process == 1 and not len(self):
            raise SeqaError(f"There is nothing to score: give {', '.join(self.features)}, or call add_batch first.")
        if self.writer is None:  # A process that got no rows must still meet the others.
            self.add_batch(**{name: [] for name in self.features})
        options = inspect.signature(type(self).function).parameters.keys() - self.features.keys()
        return super().compute(**{name: inputs[name] for name in options & inputs.keys()})

    def _compute(self, **inputs: pl.Series | str) -> dict[str, Any]:
        result = type(self).function(**inputs)
        return self._named(result)

    def _named(self, result: Any) -> dict[str, Any]:
        return result if isinstance(result, dict) else {type(self).function.__name__: result}


def _check_names(inputs: dict[str, Any]) -> None:
    for name in inputs.keys() - set(ARGUMENTS):
        raise unknown("argument", name, ARGUMENTS)
