"""`seqa run`: build, augment, train and test, skipping what is already done."""

import json
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from seqa_bench.display.models import spread_of
from seqa_bench.evaluation import files, testing
from seqa_bench.evaluation.assessment import HEADLINE
from seqa_bench.evaluation.plan import Plan
from seqa_bench.evaluation.questions import Questions
from seqa_bench.models import Options, load_models
from seqa_bench.models.asking import process_count
from seqa_bench.training import Recipe, train
from seqa_core.cache import digest, file_digest
from seqa_core.errors import SeqaError
from seqa_core.notes import log
from seqa_core.writes import CARD, NEW_CARD, check_writable, folder_lock, read_manifest, write_manifest
from seqa_datasets import Corpus, shareable, write_folder
from seqa_datasets.paraphrase import Paraphraser


def run(
    corpus: Corpus,
    out: Path,
    recipe: Recipe,
    paraphraser: str | Paraphraser = "bank",
    count: int = 10,
    seeds: Sequence[int] | None = None,
    groups: int | None = None,
) -> dict[str, Any]:
    """Reword a dataset, train a model on it, and test that model with every probe.

    Args:
        corpus: A dataset with train and test splits.
        out: Gets `dataset/`, `model/`, the predictions, `scores.json` and `report.html`.
        recipe: What to train. A Hugging Face model is also tested as it was before, in `before/`.
        paraphraser: What writes the rewrites, unless the dataset has some.
        count: Rewrites for each question.
        seeds: Train one model for each, in `seed-N/`, and add their mean and spread to the scores.
        groups: Test on a sample of this many questions.

    Returns:
        What `scores.json` holds.

    Example:
        `run(seqa_datasets.read("demo"), Path("runs/demo"), Recipe(), seeds=[0, 1, 2])["seeds"]["accuracy"]`
    """
    if process_count() > 1:
        raise SeqaError("`seqa run` is for one process. With several, use `seqa train` and then `seqa eval`.")
    for split in ("train", "test"):
        corpus.split(split)
    check_writable(out, "run")
    corpus = shareable(corpus)
    if corpus.rows["origin"].is_in(["original", "human"]).all():
        corpus = testing.with_rewrites(corpus, paraphraser, count)
    elif (paraphraser, count) != ("bank", 10):
        raise SeqaError("--paraphraser and --count would be ignored: this dataset has its rewrites already.")
    recipes = {out / f"seed-{seed}": replace(recipe, seed=seed) for seed in seeds} if seeds else {out: recipe}
    with folder_lock(out):
        stages = _Stages(out)
        stages.make(out / "dataset", corpus.fingerprint, partial(write_folder, corpus, out / "dataset"))
        keys = [
            stages.make(folder / "model", each.key(corpus), partial(train, corpus, folder / "model", each))
            for folder, each in recipes.items()
        ]
        test = partial(_test, Questions(corpus, "test", groups), recipes, out)
        stages.make(out / "scores.json", digest(keys, groups), test)
    return json.loads((out / "scores.json").read_bytes())


def _test(questions: Questions, recipes: dict[Path, Recipe], out: Path) -> None:
    recipe = next(iter(recipes.values()))
    options = Options(tiles=recipe.settings.get("tiles", True))
    method = recipe.name
    tested = [(out / "before", recipe.model, "before")] if recipe.model else []
    for folder, each in recipes.items():
        tested.append((folder, str(folder / "model"), method if folder == out else f"{method}, seed {each.seed}"))
    plan, replies = Plan(), {}
    for folder, source, name in tested:
        (model,) = load_models([source], options)
        model.name = name
        replies[name] = testing.ask_and_write(model, plan, questions, folder)
    assessments = testing.assess(replies, questions)
    scores = testing.summary(assessments, questions)
    scores["method"] = method
    if out in recipes:
        # With one model, its figures over all rows also stand at the top, as `seqa score --json` prints them.
        scores = assessments[-1].dataset_rows.scores | scores | {"model_key": recipe.key(questions.corpus)}
    else:
        scores["seeds"] = _over_seeds(scores["models"][-len(recipes) :])
    files.write_results(scores, assessments, questions.corpus, out)


def _over_seeds(models: list[dict[str, Any]]) -> dict[str, Any]:
    spread: dict[str, Any] = {name: spread_of([model[name] for model in models]) for name in HEADLINE}
    spread["tar_sc"] = spread_of([model["dataset_rows"]["tar_sc"] for model in models])
    spread["probes"] = {
        probe: {name: spread_of([model["probes"][probe][name] for model in models]) for name in figures["intervals"]}
        for probe, figures in models[0]["probes"].items()
    }
    return spread


class _Stages:
    """Remembers, in the run's manifest, what each stage was made from and what it left."""

    def __init__(self, out: Path) -> None:
        self.out = out
        self.done: dict[str, str] = read_manifest(out, "run").get("stages", {})

    def make(self, output: Path, inputs: str, work: Callable[[], object]) -> str:
        """Do a stage, unless its inputs are those of the last time and its output is as it left it. Returns its key."""
        name = output.relative_to(self.out).as_posix()
        if self.done.get(name) == digest(inputs, self._content(output)):
            log.info(f"Skipping {output}: it is up to date.")
            return self.done[name]
        log.info(f"Making {output}.")
        write_manifest(self.out, "run", {"stages": self.done})
        files.remove_results(self.out)
        work()
        self.done[name] = digest(inputs, self._content(output))
        write_manifest(self.out, "run", {"stages": self.done})
        return self.done[name]

    def _content(self, output: Path) -> list[str | None]:
        """Hashes of the files that a stage wrote. A card is the user's to edit, so it does not count."""
        if output.name == "scores.json":
            paths = [*(self.out / name for name in files.RESULT_FILES), *sorted(self.out.rglob("predictions*.jsonl"))]
        else:
            names = read_manifest(output, output.name).get("files", ())
            paths = [output / name for name in names if name not in (CARD, NEW_CARD)]
        return [file_digest(path) if path.is_file() else None for path in paths]
