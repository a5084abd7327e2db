"""`seqa eval`: asks each model every question and variant, scores the replies, and writes the results."""

import re
from collections.abc import Sequence
from contextlib import nullcontext
from pathlib import Path
from typing import Any

import polars as pl

import seqa_datasets
from seqa_bench.display.models import models_table
from seqa_bench.display.table import latex, markdown
from seqa_bench.evaluation.assessment import Assessment
from seqa_bench.evaluation.questions import Questions
from seqa_bench.evaluation.verdict import verdict
from seqa_bench.examples import examples_of
from seqa_bench.models import Model, ModelLike, Options, load_models
from seqa_bench.models.asking import is_main_process
from seqa_bench.predictions import answered, write_predictions
from seqa_bench.probes import PROBES, Probe, ProbeLike, find_probes
from seqa_bench.probes.reword import Reword
from seqa_bench.scoring.results import score_table
from seqa_core import __version__
from seqa_core.errors import SeqaError
from seqa_core.notes import log
from seqa_core.writes import check_writable, folder_lock, read_manifest, replacing_file, write_json, write_manifest
from seqa_datasets import Corpus
from seqa_datasets.audit import blind_predictions
from seqa_datasets.guard.language import NotEnglishError
from seqa_datasets.paraphrase import Paraphraser
from seqa_metrics.scorers import Judge
from seqa_metrics.summary import Scored, resolve_scorer

FORMAT_VERSION = 1
RESULT_FILES = ("scores.json", "report.html", "table.md", "table.tex")

Replies = dict[Probe | None, pl.DataFrame]
"""A model's predictions for each probe. Those for the dataset's own rows, rewrites included, are under `None`."""


def evaluate_models(
    models: Sequence[ModelLike],
    data: str | Path | Corpus,
    out: str | Path | None = None,
    probes: Sequence[ProbeLike] | None = None,
    split: str = "test",
    groups: int | None = None,
    scorer: str = "auto",
    judge: "Judge | None" = None,
    options: Options | None = None,
) -> dict[str, Any]:
    """Test models with every probe that applies. Run again after a kill, it goes on where it stopped.

    Args:
        models: Folders, Hub ids, endpoints such as `openai:MODEL`, `Model` objects, or functions from a list of images
            and a list of questions to their answers.
        data: Anything that `seqa_datasets.read` takes. It needs no train split. Without rewrites, it gets the bank's.
        out: A folder for the predictions, `scores.json`, `report.html`, and the table as Markdown and LaTeX.
        probes: Names, classes or objects, to run only these. `default` stands for all that run otherwise.
        split: The split to test on.
        groups: Test on a fixed random sample of this many questions, each with all its variants.
        scorer: `auto`, `exact`, `lenient`, `recall` or `judge`. One serves all the models.
        judge: The LLM of the `judge` scorer.
        options: How the models are loaded and asked.

    Returns:
        What `scores.json` holds. Its `models` has an entry for each model, in the order given.

    Example:
        `evaluate_models(["Salesforce/blip-vqa-base", "runs/slake/model"], "slake", out="runs/comparison")`
    """
    if isinstance(models, str | Path) or not isinstance(models, Sequence):
        models = [models]
    if not models:
        raise SeqaError("Give at least one model to test.")
    resolve_scorer(scorer, [], judge)
    folder = None if out is None or not is_main_process() else Path(out)
    if folder:
        check_writable(folder, "evaluation")
    plan = Plan(probes)
    corpus = seqa_datasets.shareable(seqa_datasets.read(data))
    if plan.rewords and not corpus.split(split)["variant"].max():
        corpus = with_rewrites(corpus)
    questions = Questions(corpus, split, groups)
    loaded = with_distinct_names(load_models(models, options or Options()))
    if any(len(example.images) > 1 for example in examples_of(questions.originals)):
        for model in loaded:  # Before the first model's work, not after it.
            model.check_several_images()
    with folder_lock(folder) if folder else nullcontext():
        if folder:
            _clear(folder)
        replies = {}
        for model in loaded:
            replies[model.name] = plan.ask(model, questions)
            model.release()
            if folder:
                write_replies(replies[model.name], folder / _folder_name(model.name))
        assessments = assess(replies, questions, scorer, judge)
        scores = summary(assessments, questions)
        if folder:
            write_results(scores, assessments, corpus, folder)
    return scores


class Plan:
    """The probes to run. One that the user names runs on every model; a default one only where it is worth its cost."""

    def __init__(self, given: Sequence[ProbeLike] | None = None) -> None:
        given = ["default"] if given is None else given
        named = find_probes([each for each in given if each != "default"])
        self.named = {probe.name for probe in named}
        self.probes = find_probes([*PROBES.names, *named]) if "default" in given else named
        self.rewords = any(isinstance(probe, Reword) for probe in self.probes)

    def ask(self, model: Model, questions: Questions) -> Replies:
        tables: Replies = {None: questions.rows if self.rewords else questions.originals}
        for probe in self.probes:
            if probe.name in self.named or probe.runs_by_default(model):
                variants = probe.variants(questions)
                if variants.is_empty() and probe.name in self.named:
                    log.info(f"The probe {probe.name} applies to none of these questions.")
                elif variants.height and not isinstance(probe, Reword):
                    tables[probe] = _labelled(variants, probe)
        replies: Replies = {}
        # All variants go together, so that an image is encoded once whichever probe shows it.
        for attempt, is_repeat in enumerate((False, True)):
            now = {probe: table for probe, table in tables.items() if bool(probe and probe.is_noise_floor) == is_repeat}
            replies.update(zip(now, answered(model, list(now.values()), attempt), strict=True))
        return replies


def with_rewrites(corpus: Corpus, paraphraser: str | Paraphraser = "bank", count: int = 10) -> Corpus:
    """All splits are reworded, so that a model trained on the dataset's LD form has not seen the test's wordings."""
    try:
        return seqa_datasets.augment(corpus, paraphraser, count)
    except NotEnglishError as error:
        log.warning(f"{error} Going on without rewrites.")
        return corpus


def with_distinct_names(models: list[Model]) -> list[Model]:
    taken = set()
    for model in models:
        name, copy = model.name, 1
        while _folder_name(model.name) in taken:
            copy += 1
            model.name = f"{name} ({copy})"
        taken.add(_folder_name(model.name))
    return models


def assess(
    replies: dict[str, Replies], questions: Questions, scorer: str = "auto", judge: "Judge | None" = None
) -> list[Assessment]:
    corpus = questions.corpus
    scorer = resolve_scorer(scorer, [tables[None] for tables in replies.values()], judge)
    rules = None
    if "train" in corpus.splits and questions.split != "train":
        rules = blind_predictions(corpus.split("train").filter(variant=0), questions.originals)
    return [
        Assessment(
            name,
            score_table(tables[None], scorer, corpus, [], judge),
            {probe: Scored(table, scorer, judge=judge) for probe, table in tables.items() if probe},
            rules,
        )
        for name, tables in replies.items()
    ]


def summary(assessments: Sequence[Assessment], questions: Questions) -> dict[str, Any]:
    first, about = assessments[0], questions.corpus.about
    models = [each.scores | {"verdict": verdict(each)} for each in assessments]
    for scores, later in zip(models[1:], assessments[1:], strict=True):
        scores["difference"] = later.difference(first)
    return {
        "scorer": first.originals.scorer,
        "dataset": about.name,
        "split": questions.split,
        "is_sample": "sample" in questions.rows.columns,
        "synthetic": about.synthetic,
        "fingerprint": questions.corpus.fingerprint,
        "resampled": first.originals.unit,
        "models": models,
        "seqa_version": __version__,
        "format_version": FORMAT_VERSION,
    }


def write_replies(replies: Replies, folder: Path) -> None:
    for probe, table in replies.items():
        name = f"predictions-{_folder_name(probe.name)}.jsonl" if probe else "predictions.jsonl"
        write_predictions(table.drop("original", strict=False), folder / name)


def write_results(scores: dict[str, Any], assessments: Sequence[Assessment], corpus: Corpus, folder: Path) -> None:
    from seqa_bench.report import write_comparison

    write_json(folder / "scores.json", scores)
    for name, style in (("table.md", markdown), ("table.tex", latex)):
        with replacing_file(folder / name) as draft:
            draft.write_text(style(models_table(scores)), encoding="utf-8")
    write_comparison(scores, assessments, folder / "report.html", corpus)


def remove_results(folder: Path) -> None:
    """A killed run must not leave new predictions beside old scores."""
    for name in RESULT_FILES:
        (folder / name).unlink(missing_ok=True)


def _clear(folder: Path) -> None:
    if not read_manifest(folder, "evaluation"):
        write_manifest(folder, "evaluation", {})
    remove_results(folder)


def _labelled(variants: pl.DataFrame, probe: Probe) -> pl.DataFrame:
    """Variants as the rows of a file of their own. One that is alone keeps its original's id."""
    number = pl.int_range(1, pl.len() + 1).over("original")
    is_alone = pl.len().over("original") == 1
    ids = pl.when(is_alone).then("id").otherwise(pl.format("{}#{}-{}", "id", pl.lit(probe.name), number))
    return variants.with_columns(id=ids, probe=pl.lit(probe.name))


def _folder_name(name: str) -> str:
    return re.sub(r"[^\w.-]+", "-", name).strip("-.").lower() or "model"
