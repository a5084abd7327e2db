"""The comparison of models as one table."""

from statistics import mean, stdev
from typing import Any

from seqa_bench.display.table import Table, figure

BLIND_MARK = "†"


def models_table(scores: dict[str, Any]) -> Table:
    """A row for each model of `scores.json`, and a column for each probe that ran on any of them."""
    models = scores["models"]
    probes = _probes(models)
    header = ["Model", "Accuracy", "Pair accuracy", *(probe["label"] for probe in probes.values())]
    rows = [_model_row(model, probes) for model in models]
    differences = [figure(model.get("difference") or {}, "accuracy", signed=True) for model in models]
    if "seeds" in scores:
        rows.append(_seeds_row(scores["seeds"], probes))
        differences.append("-")
    if any(model.get("difference") for model in models):
        header.append("Accuracy against the first")
        rows = [[*row, difference] for row, difference in zip(rows, differences, strict=True)]
    return Table(_title(scores), header, rows, may_turn=True)


def spread_of(values: list[float | None]) -> dict[str, float | None]:
    """The `mean` and the standard deviation, `sd`, of the values that are known."""
    known = [value for value in values if value is not None]
    return {"mean": mean(known) if known else None, "sd": stdev(known) if len(known) > 1 else None}


def mean_and_spread(spread: dict[str, Any]) -> str:
    """What `spread_of` gives, in percent.

    >>> mean_and_spread(spread_of([0.5, 0.7]))
    '60.0 ± 14.1'
    """
    if spread["mean"] is None:
        return "-"
    if spread["sd"] is None:
        return f"{100 * spread['mean']:.1f}"
    return f"{100 * spread['mean']:.1f} ± {100 * spread['sd']:.1f}"


def _model_row(model: dict[str, Any], probes: dict[str, Any]) -> list[str]:
    name = f"{model['name']} {BLIND_MARK}" if model["uses_image"] is False else model["name"]
    row = [name, figure(model, "accuracy"), figure(model, "pair_accuracy")]
    for probe, about in probes.items():
        row.append(figure(model["probes"].get(probe, {}), about["figure"], signed=about["figure"] == "gain"))
    return row


def _seeds_row(seeds: dict[str, Any], probes: dict[str, Any]) -> list[str]:
    spreads = [seeds["accuracy"], seeds["pair_accuracy"]]
    spreads += [seeds["probes"][probe][about["figure"]] for probe, about in probes.items()]
    return ["Mean ± SD of the seeds", *map(mean_and_spread, spreads)]


def _probes(models: list[dict[str, Any]]) -> dict[str, Any]:
    """The probes that ran on any model, by name. The model with the most probes gives their order."""
    probes: dict[str, Any] = {}
    for model in sorted(models, key=lambda model: len(model["probes"]), reverse=True):
        probes |= model["probes"]
    return probes


def _title(scores: dict[str, Any]) -> str:
    models = scores["models"]
    counts = " or ".join(f"{rows:,}" for rows in sorted({model["rows"] for model in models}))
    title = f"{counts} questions"
    if scores.get("is_sample"):
        title = f"A sample of {title}"
    if scores.get("dataset"):
        title += f" of {scores['dataset']}"
        if scores.get("synthetic"):
            title += " (synthetic data)"
    title += f", in % with 95% intervals, by the {scores['scorer']} scorer."
    for probe in _probes(models).values():
        if probe["probed"] < min(model["rows"] for model in models):
            title += f' "{probe["label"]}" rests on {probe["probed"]:,} of them.'
    if any(model["uses_image"] is False for model in models):
        title += f" {BLIND_MARK} No clear sign that it uses the image, so low failure rates are no merit."
    return title
