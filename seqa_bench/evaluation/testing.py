"""`seqa eval`: asks each model every question and variant, scores the replies, and writes the results."""

from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path
from typing import Any

import polars as pl

import seqa_datasets
from seqa_bench.evaluation.assessment import Assessment
from seqa_bench.evaluation.files import file_name, remove_results, write_replies, write_results
from seqa_bench.evaluation.plan import Plan, Replies
from seqa_bench.evaluation.questions import Questions
from seqa_bench.evaluation.verdict import verdict
from seqa_bench.models import Model, ModelLike, Options, load_models
from seqa_bench.models.asking import is_main_process
from seqa_bench.probes import ProbeLike
from seqa_bench.scoring.results import score_table
from seqa_core import __version__
from seqa_core.errors import SeqaError
from seqa_core.notes import log
from seqa_core.rows import has_several_images
from seqa_core.writes import check_writable, folder_lock, write_manifest
from seqa_datasets import Corpus
from seqa_datasets.audit import blind_predictions
from seqa_datasets.guard.language import NotEnglishError
from seqa_datasets.paraphrase import Paraphraser
from seqa_metrics.scorers import Judge
from seqa_metrics.summary import Scored, resolve_scorer

FORMAT_VERSION = 1
ALL_ROWS = "all"


def evaluate_models(
    models: Sequence[ModelLike],
    data: str | Path | Corpus,
    out: str | Path | None = None,
    probes: Sequence[ProbeLike] | None = None,
    split: str | None = None,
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
        split: The split to test on, or `all`. By default `test`, or all of a table that names no splits.
        groups: Test on a fixed random sample of this many questions, each with all its variants.
        scorer: `auto`, `exact`, `lenient`, `recall` or `judge`. One serves all the models.
        judge: The LLM of the `judge` scorer.
        options: How the models are loaded and asked.

    Returns:
        What `scores.json` holds. Its `models` has an entry for each model, in the order given. Under
        `accelerate launch`, only the main process gets it.

    Example:
        `evaluate_models(["Salesforce/blip-vqa-base", "runs/slake/model"], "slake", out="runs/comparison")`
    """
    if isinstance(models, str | Path) or not isinstance(models, Sequence):
        models = [models]
    if not models:
        raise SeqaError("Give at least one model to test.")
    resolve_scorer(scorer, [], judge)  # Refuses a wrong name now, and not after the models' work.
    folder = None if out is None or not is_main_process() else Path(out)
    if folder:
        check_writable(folder, "evaluation")
    plan = Plan(probes)
    corpus = seqa_datasets.shareable(seqa_datasets.read(data))
    loaded = with_distinct_names(load_models(models, options or Options()))
    split = split or _default_split(corpus, loaded)
    if split == ALL_ROWS:
        corpus, split = replace(corpus, rows=corpus.rows.with_columns(split=pl.lit("test"))), "test"
    has_rewrites = (corpus.split(split)["variant"] > 0).any()
    if plan.rewords and not has_rewrites:
        corpus = with_rewrites(corpus)
    questions = Questions(corpus, split, groups)
    if has_several_images(questions.originals):
        for model in loaded:  # A later model must not be refused only after the first one's work.
            model.check_several_images()
    with folder_lock(folder) if folder else nullcontext():
        if folder:
            write_manifest(folder, "evaluation", {})
            remove_results(folder)
        replies = {}
        for model in loaded:
            replies[model.name] = ask_and_write(model, plan, questions, folder and folder / file_name(model.name))
        if not is_main_process():
            return {}
        assessments = assess(replies, questions, scorer, judge)
        scores = summary(assessments, questions)
        if folder:
            write_results(scores, assessments, corpus, folder)
    return scores


def ask_and_write(model: Model, plan: Plan, questions: Questions, folder: Path | None) -> Replies:
    """One model's replies. Its weights are then freed for the next."""
    replies = plan.ask(model, questions)
    model.release()
    if folder:
        write_replies(replies, folder)
    return replies


def with_rewrites(corpus: Corpus, paraphraser: str | Paraphraser = "bank", count: int = 10) -> Corpus:
    """The dataset with rewrites, or as it is if it is not in English.

    All splits are reworded, so that a model trained on the dataset's LD form has not seen the test's wordings.
    """
    try:
        return seqa_datasets.augment(corpus, paraphraser, count)
    except NotEnglishError as error:
        log.warning(f"{error} Going on without rewrites.")
        return corpus


def with_distinct_names(models: list[Model]) -> list[Model]:
    """The models, with a number after each name whose folder an earlier model has taken."""
    taken = set()
    for model in models:
        name, copy = model.name, 1
        while file_name(model.name) in taken:
            copy += 1
            model.name = f"{name} ({copy})"
        taken.add(file_name(model.name))
    return models


def assess(
    replies: dict[str, Replies], questions: Questions, scorer: str = "auto", judge: "Judge | None" = None
) -> list[Assessment]:
    """Grade each model's replies with one scorer. `replies` is by the model's name."""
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
    """What `scores.json` holds. Each later model is compared with the first."""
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


def _default_split(corpus: Corpus, models: Sequence[Model]) -> str:
    """A table with no splits is a benchmark, unless a model may have been trained on its automatic train split."""
    if corpus.source is None or corpus.source.names_splits or any(model.is_trained_by_seqa for model in models):
        return "test"
    log.info("None of these models was trained by seqa, so all rows are tested. To test fewer, give --split test.")
    return ALL_ROWS
