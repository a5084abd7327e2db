"""The training step of the commands. Torch is imported only once there is something to train."""

import sys
from contextlib import redirect_stdout
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from seqa_core import __version__
from seqa_core.cache import digest
from seqa_core.writes import check_writable
from seqa_datasets import Corpus


@dataclass(frozen=True)
class Recipe:
    """The user's choices for a training run. `None` leaves a choice to the default."""

    method: str = "medbiasx"
    seed: int = 0
    epochs: float | None = None
    backbone: str | None = None

    def key(self, corpus: Corpus) -> str:
        """Equal keys give equal models."""
        return digest(__version__, corpus.fingerprint, asdict(self))


def train(corpus: Corpus, out: Path, recipe: Recipe) -> None:
    """Train on the train split alone, and save the last weights."""
    check_writable(out, "model")
    from medbiasx_trainer import MedBiasXArguments
    from medbiasx_trainer.assembly import ModelArguments
    from medbiasx_trainer.training import build_trainer, save_trained

    args = MedBiasXArguments(str(out), **_given(method=recipe.method, seed=recipe.seed, num_train_epochs=recipe.epochs))
    trainer = build_trainer(corpus, args, ModelArguments(**_given(backbone=recipe.backbone)))
    with redirect_stdout(sys.stderr):  # The Trainer prints its log.
        trainer.train()
    if args.should_save:
        save_trained(trainer, out, {"dataset": corpus.about.name, "recipe": asdict(recipe), "key": recipe.key(corpus)})


def _given(**choices: Any) -> dict[str, Any]:
    return {name: value for name, value in choices.items() if value is not None}
