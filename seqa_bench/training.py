"""The training step of the commands. Torch is imported only once there is something to train."""

import shutil
import sys
from contextlib import nullcontext, redirect_stdout
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from seqa_core import __version__
from seqa_core.cache import cache_folder, digest
from seqa_core.errors import SeqaError
from seqa_core.notes import log
from seqa_core.writes import check_writable, folder_lock
from seqa_datasets import Corpus

CHECKPOINT_SECONDS = 30


@dataclass(frozen=True)
class Recipe:
    """The user's choices for a training run. `settings` change any argument of the preset."""

    method: str = "medbiasx"
    preset: str = "default"
    seed: int = 0
    settings: dict[str, Any] = field(default_factory=dict)
    model: str | None = None
    """A Hugging Face model to fine-tune with LoRA, in place of our own."""

    def key(self, corpus: Corpus) -> str:
        """Equal keys give equal models."""
        return digest(__version__, corpus.fingerprint, asdict(self))


def train(corpus: Corpus, out: Path, recipe: Recipe) -> None:
    """Train, and save the last weights. Run again after a kill, it goes on from its last checkpoint."""
    check_writable(out, "model")
    from medbiasx_trainer.loop.checkpoints import SaveEvery
    from medbiasx_trainer.loop.saving import save_trained

    checkpoints = cache_folder("checkpoints") / digest(recipe.key(corpus), out.resolve())
    settings = {"output_dir": str(checkpoints), "seed": recipe.seed, "save_total_limit": 2} | recipe.settings
    trainer = _trainer(corpus, recipe, settings)
    if trainer.args.world_size == 1:
        trainer.add_callback(SaveEvery(CHECKPOINT_SECONDS))
    with folder_lock(checkpoints) if trainer.args.should_save else nullcontext():
        with redirect_stdout(sys.stderr):  # The Trainer prints its log.
            validates = recipe.model and trainer.eval_dataset is not None
            before = trainer.evaluate(metric_key_prefix="before") if validates else {}
            trainer.train(resume_from_checkpoint=True)
            if validates:
                after = trainer.evaluate()["eval_loss"]
                log.info(f"The validation loss went from {before['before_loss']:.3f} to {after:.3f}.")
                trainer.card_facts["results"] = {"validation loss before": before["before_loss"], "and after": after}
        if trainer.args.should_save:
            save_trained(trainer, out, {"dataset": corpus.about.name, "key": recipe.key(corpus)})
            shutil.rmtree(checkpoints, ignore_errors=True)


def _trainer(corpus: Corpus, recipe: Recipe, settings: dict[str, Any]) -> Any:
    if recipe.model:
        if (recipe.method, recipe.preset) != (Recipe.method, Recipe.preset):
            raise SeqaError("--method and --preset are for our own model. With --model, use --set.")
        from seqa_bench.lora import lora_trainer

        return lora_trainer(recipe.model, corpus, **settings)
    from medbiasx_trainer.loop.building import build_trainer
    from medbiasx_trainer.presets import preset_arguments

    return build_trainer(corpus, *preset_arguments(recipe.preset, **{"method": recipe.method} | settings))
