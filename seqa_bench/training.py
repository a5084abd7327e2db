"""The training step of the commands. Torch is imported only once there is something to train."""

import inspect
import shutil
from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

from seqa_bench.display.models import spread_of
from seqa_bench.models.asking import is_main_process
from seqa_bench.models.saved import VALIDATION_LABEL
from seqa_core import __version__
from seqa_core.cache import cache_folder, digest, file_digest
from seqa_core.errors import SeqaError
from seqa_core.notes import log
from seqa_core.writes import check_writable, folder_lock, read_manifest, write_json, write_manifest
from seqa_datasets import Corpus, shareable

CHECKPOINT_SECONDS = 30
FILE_SETTINGS = ("backbone", "text_backbone", "word_vectors")
NOT_SETTINGS = {
    "seed": "Use --seed.",
    "method": "Use --method.",
    "push_to_hub": "Use `seqa push` on the finished model.",
    "resume_from_checkpoint": "The same command, run again, resumes by itself.",
}
WEIGHT_SUFFIXES = (".safetensors", ".json", ".txt", ".model", ".jinja")


@dataclass(frozen=True)
class Recipe:
    """The user's choices for a training run.

    Args:
        method: The loss. If not given, it is `medbiasx` for our classifier, and `ce` with `model`.
        preset: Our classifier's recipe; `default` if not given.
        seed: Seeds the weights and the order of the rows.
        settings: Changes to any argument of the preset.
        model: A Hugging Face model to fine-tune with LoRA, in place of our classifier.

    >>> Recipe(method="ce", settings={"swap_weight": 3}).seed
    0
    """

    method: Any = None
    preset: str | None = None
    seed: int = 0
    settings: dict[str, Any] = field(default_factory=dict)
    model: str | None = None

    def __post_init__(self) -> None:
        if self.model and self.preset:
            raise SeqaError("--preset is for our own classifier. With --model, change the recipe with --set.")
        for name, advice in NOT_SETTINGS.items():
            if name in self.settings:
                raise SeqaError(f"{name} cannot be given with --set. {advice}")

    @property
    def name(self) -> str:
        """What tables call the model."""
        method = getattr(self.method, "__name__", self.method)
        if self.model:
            name = "LoRA" if method in (None, "ce") else f"LoRA with {method}"
        else:
            name = method or "medbiasx"
        return name + VALIDATION_LABEL if self.settings.get("train_on_validation") else name

    def key(self, corpus: Corpus) -> str:
        """Equal keys give equal models. A local file counts by its content, since it may change under its name."""
        sources = [self.model, *(self.settings.get(name) for name in FILE_SETTINGS)]
        return digest(__version__, corpus.fingerprint, asdict(self), list(map(_content, sources)), self._method_code())

    def _method_code(self) -> str | None:
        """The source of a method of the user's own. One with no file, as in a notebook, always counts as changed."""
        if self.method is None:
            return None
        from medbiasx_trainer.objectives import METHODS, method_class

        if self.method in METHODS.built_in:
            return None
        try:
            return Path(inspect.getfile(method_class(self.method))).read_text(encoding="utf-8")
        except (OSError, TypeError):
            return str(id(self.method))


def train(corpus: Corpus, out: Path, recipe: Recipe, validate: bool = False) -> dict[str, Any]:
    """Train, and save the last weights. Run again after a kill, it goes on from its last checkpoint.

    Args:
        corpus: The dataset. Its test split is never seen.
        out: The model folder to write.
        recipe: What to train, and how.
        validate: Also measure the finished model on the validation split, if there is one.

    Returns:
        The figures in the model's card.

    Example:
        `train(seqa_datasets.read("demo"), Path("runs/model"), Recipe(method="ce"))`
    """
    check_writable(out, "model")
    from medbiasx_trainer.loop.checkpoints import SaveEvery
    from medbiasx_trainer.loop.saving import save_trained, trained_results

    corpus = shareable(corpus)
    key = recipe.key(corpus)
    # Each run has a folder of its own, so that it can never come upon another's checkpoints.
    parent = Path(str(recipe.settings.get("output_dir") or cache_folder("checkpoints")))
    checkpoints = parent / digest(key, out.resolve())
    settings = {"save_total_limit": 2} | recipe.settings | {"output_dir": str(checkpoints), "seed": recipe.seed}
    if validate and "validation" in corpus.splits and not settings.get("train_on_validation"):
        settings["do_eval"] = True
    trainer = _trainer(corpus, recipe, settings)
    if trainer.args.world_size == 1:
        trainer.add_callback(SaveEvery(CHECKPOINT_SECONDS))
    with folder_lock(checkpoints) if trainer.args.should_save else nullcontext():
        _fit(trainer, compares_with_start=recipe.model is not None)
        if trainer.args.should_save:
            save_trained(trainer, out, {"dataset": corpus.about.name, "key": key})
            if "output_dir" not in recipe.settings:
                shutil.rmtree(checkpoints, ignore_errors=True)
    trainer.release()
    return trained_results(trainer)


def train_seeds(corpus: Corpus, out: Path, recipe: Recipe, seeds: Sequence[int]) -> dict[str, Any]:
    """Train a model for each seed in `out/seed-N`. Returns, and writes as `scores.json`, their mean and spread."""
    check_writable(out, "seeds")
    if is_main_process():
        write_manifest(out, "seeds", {})
    results = {}
    for seed in seeds:
        folder, seeded = out / f"seed-{seed}", replace(recipe, seed=seed)
        saved = read_manifest(folder, "model")
        if saved.get("key") == seeded.key(shareable(corpus)):
            log.info(f"Skipping {folder}: it is up to date.")
            results[seed] = saved["card"]["results"]
        else:
            results[seed] = train(corpus, folder, seeded, validate=True)
    spread = {name: spread_of([each.get(name) for each in results.values()]) for name in results[seeds[0]]}
    scores = {"seeds": spread, "by_seed": results, "format_version": 1}
    if is_main_process():
        write_json(out / "scores.json", scores)
    return scores


def _fit(trainer: Any, compares_with_start: bool) -> None:
    if not compares_with_start or trainer.eval_dataset is None:
        trainer.train(resume_from_checkpoint=True)
        if trainer.args.do_eval and trainer.eval_dataset is not None:
            trainer.evaluate()
        return
    before = trainer.evaluate(metric_key_prefix="before")["before_loss"]
    trainer.train(resume_from_checkpoint=True)
    after = trainer.evaluate()["eval_loss"]
    log.info(f"The validation loss went from {before:.3f} to {after:.3f}.")
    trainer.card_facts["results"] = {"validation loss before": before, "validation loss after": after}


def _trainer(corpus: Corpus, recipe: Recipe, settings: dict[str, Any]) -> Any:
    if recipe.method is not None:
        settings = settings | {"method": recipe.method}
    if recipe.model:
        from seqa_bench.finetuning.arguments import lora_arguments
        from seqa_bench.finetuning.building import lora_trainer

        return lora_trainer(recipe.model, corpus, lora_arguments(settings))
    from medbiasx_trainer.loop.building import build_trainer
    from medbiasx_trainer.presets import preset_arguments

    return build_trainer(corpus, *preset_arguments(recipe.preset or "default", **settings))


def _content(source: Any) -> list[str]:
    """Hashes of a local file, or of a local model folder's files. A Hub id has none."""
    if not isinstance(source, str | Path) or not Path(source).exists():
        return []
    if Path(source).is_file():
        return [file_digest(Path(source))]
    return [file_digest(path) for path in sorted(Path(source).iterdir()) if path.suffix in WEIGHT_SUFFIXES]
