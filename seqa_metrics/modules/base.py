"""What the `evaluate` modules share: checked, columnar input around one pure function."""

import inspect
from collections.abc import Callable, Mapping
from typing import Any, ClassVar

import datasets
import evaluate
import polars as pl

from seqa_core.errors import SeqaError, unknown
from seqa_metrics.inputs import LIST_INPUTS, text_columns

INPUTS = ("predictions", "references", "group_ids", "image_ids", "answers", "answer_types", "questions", *LIST_INPUTS)
SETTINGS = ("scorer", "judge")
_STORED_LIST = pl.Struct({"items": pl.List(pl.String)})


class FunctionMetric(evaluate.Metric):
    """Wraps `function`. Its parameters are the inputs, with one value for each row, and the settings of `compute`."""

    function: ClassVar[Callable[..., Any]]

    @classmethod
    def _parameters(cls) -> Mapping[str, inspect.Parameter]:
        return inspect.signature(cls.function).parameters

    @classmethod
    def _required(cls) -> list[str]:
        return [name for name, parameter in cls._parameters().items() if parameter.default is parameter.empty]

    def _info(self) -> evaluate.MetricInfo:
        names = [name for name in self._parameters() if name in INPUTS]
        return evaluate.MetricInfo(
            description=inspect.getdoc(type(self).function),
            citation="",
            inputs_description=f"Required inputs, one value for each row: {', '.join(self._required())}.",
            features=datasets.Features(dict.fromkeys(names, datasets.Value("large_string"))),
            format="polars",
        )

    def add_batch(self, **inputs: Any) -> None:
        """Add rows. Unlike the stock method, it checks every one of them."""
        _check_names(inputs)
        names = [name for name in self.features if name in self._required() or inputs.get(name) is not None]
        batch = text_columns({name: inputs.get(name) for name in names})
        # The stored table has every input as text: lists as JSON, and nulls for an input that was left out.
        batch = batch.with_columns(
            *(pl.struct(items=name).struct.json_encode().alias(name) for name in names if name in LIST_INPUTS),
            *(pl.lit(None, pl.String).alias(name) for name in self.features if name not in names),
        )
        if self.writer is None:
            self.selected_feature_format = self.features
            self._init_writer()
        self.writer.write_table(batch.select(list(self.features)).to_arrow())

    def add(self, *, prediction: Any = None, reference: Any = None, **inputs: Any) -> None:
        """Add one row."""
        row = {"predictions": prediction, "references": reference, **inputs}
        required = self._required()
        self.add_batch(**{name: [value] for name, value in row.items() if value is not None or name in required})

    def compute(self, **inputs: Any) -> dict[str, Any] | None:
        """Score all rows added so far, and those given here. Only process 0 gets the result."""
        _check_names(inputs)
        if any(inputs.get(name) is not None for name in self.features):
            self.add_batch(**inputs)
        if self.num_process == 1 and not len(self):
            raise SeqaError(f"There is nothing to score: give {', '.join(self._required())}, or call add_batch.")
        if self.writer is None:  # A process that got no rows must still meet the others.
            self.add_batch(**{name: [] for name in self.features})
        settings = {name: inputs[name] for name in SETTINGS if name in inputs and name in self._parameters()}
        return super().compute(**settings)

    def _compute(self, **arguments: Any) -> dict[str, Any]:
        left_out = [name for name in self.features if arguments[name].null_count() == len(arguments[name])]
        given = {name: value for name, value in arguments.items() if name not in left_out or name in self._required()}
        for name in given.keys() & LIST_INPUTS:
            given[name] = given[name].str.json_decode(_STORED_LIST).struct.field("items")
        return self._named(type(self).function(**given))

    def _named(self, result: Any) -> dict[str, Any]:
        return result if isinstance(result, dict) else {type(self).function.__name__: result}


def _check_names(inputs: dict[str, Any]) -> None:
    """`evaluate.combine` hands every argument to every module, so each must let the others' arguments pass."""
    for name in inputs:
        if name not in INPUTS + SETTINGS:
            raise unknown("argument", name, INPUTS + SETTINGS)
