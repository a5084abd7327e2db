"""One training run, measured for the papers' tables. Test scores are only recorded: the last weights always count."""

import tempfile
import time
from collections.abc import Sequence
from typing import Any

import polars as pl
from transformers import TrainerCallback

from medbiasx_trainer.batches import EncodedRows
from medbiasx_trainer.prediction import answer_encoded, answer_rows
from medbiasx_trainer.presets import preset_arguments
from medbiasx_trainer.training import build_trainer
from seqa_datasets import Corpus
from seqa_datasets.audit import blind_predictions
from seqa_datasets.image_controls import with_images
from seqa_metrics.summary import summarize


def measure(train: Corpus, tests: Sequence[Corpus], preset: str = "default", **settings: Any) -> dict[str, Any]:
    """Scores on each test corpus, by its name. A changed-prior split also gets its controls and its late stability."""
    with tempfile.TemporaryDirectory() as folder:
        trainer = build_trainer(train, *preset_arguments(preset, output_dir=folder, disable_tqdm=True, **settings))
        model, processor, late = trainer.model, trainer.processing_class, []

        def scores(rows: pl.DataFrame, answers: Sequence[str] | pl.Series) -> dict[str, Any]:
            return summarize(rows.with_columns(prediction=pl.Series(answers)))

        if train.about.reverses_priors:
            test = train.split("test")
            encoded = EncodedRows(test, train.image_digests, model, processor)

            class LastQuarter(TrainerCallback):
                def on_epoch_end(self, args: Any, state: Any, control: Any, **kwargs: Any) -> None:
                    if state.epoch >= 0.75 * args.num_train_epochs:
                        trainer.correct_priors()
                        late.append(scores(test, answer_encoded(model, encoded))["accuracy"])

            trainer.add_callback(LastQuarter())
        start = time.perf_counter()
        trainer.train()
        seconds = time.perf_counter() - start

    results = {}
    for corpus in tests:
        rows = corpus.split("test")
        result = scores(rows, answer_rows(model, processor, rows, corpus.image_digests))
        result |= {"originals": result.get("originals", result)["accuracy"], "seconds": seconds}
        if late:
            wrong = with_images(corpus, "test", "shuffled")
            controls: dict[str, Any] = {
                "shuffled": answer_rows(model, processor, wrong.rows, wrong.image_digests),
                "blind": blind_predictions(train.split("train"), rows)["flipped_prior"],
            }
            for name, answers in controls.items():
                control = scores(rows, answers)
                result |= {f"{name}_{figure}": control[figure] for figure in ("accuracy", "balanced_yes_no")}
            result["last_quarter_range"] = max(late) - min(late)
        results[corpus.about.name] = result
    return results
