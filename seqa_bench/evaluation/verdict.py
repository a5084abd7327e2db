"""What a model's figures say, in plain sentences."""

from collections.abc import Iterator
from typing import Any

from seqa_bench.display.scores import BLIND
from seqa_bench.display.table import percent
from seqa_bench.evaluation.assessment import Assessment, is_clear

STATUS_ADVICE = {
    "cut off": "were cut off by the token limit. Raise --max-new-tokens",
    "blocked": "were blocked by the provider, and count as wrong. Run the command again to ask them again",
    "refused": "were refused, and count as wrong. Run the command again to ask them again",
    "too long": "are missing, as the question did not fit the model's context",
}


def verdict(model: Assessment) -> list[str]:
    """The sentences that sum a model up, the most important first."""
    scores, details = model.scores, model.dataset_rows.scores
    share = "of the answers' words" if details["scorer"] == "recall" else f"of {scores['rows']:,} questions"
    sentences = [f"It gets {percent(scores['accuracy'])} {share} right."]
    if scores["uses_image"] is False:
        sentences.append("There is no clear sign that it uses the image, so any steadiness of its answers is no merit.")
    elif scores["uses_image"]:
        sentences.append("It uses the image.")
    else:
        sentences.append("Whether it uses the image was not tested: a model that ignores it can be perfectly steady.")
    for each in model.probed:
        figures = scores["probes"][each.probe.name]
        sentences.append(each.probe.describe(figures) + _against_noise(figures))
    if details.get("rewrite_distance", {}).get("too_close"):
        sentences.append("The rewrites are so close to their originals that passing them shows little.")
    if "blind" in scores:
        sentences.append(_against_blind_rules(scores["blind"]))
    return [*sentences, *caveats(scores)]


def caveats(scores: dict[str, Any]) -> Iterator[str]:
    """What a reader must know to trust the figures. The terminal shows these too."""
    if "rule" in scores:
        yield f"It answers by the rule {scores['rule']}."
    if unanswered := scores["dataset_rows"]["unanswered"]:
        yield f"{unanswered:,} of its replies commit to no answer. They count as wrong, and agree with no other reply."
    for status, count in scores["statuses"].items():
        yield f"{count:,} of its replies {STATUS_ADVICE.get(status, f'have the status {status}')}."


def _against_noise(figures: dict[str, Any]) -> str:
    """A sentence to add to a probe's, if `repeat` ran too."""
    if figures.get("beyond_noise") is None:
        return ""
    if not is_clear(figures["intervals"]["beyond_noise"]):
        return " One such variant does not clearly fail more often than a plain repeat."
    return f" One such variant fails {100 * figures['beyond_noise']:.1f} points more often than a plain repeat."


def _against_blind_rules(rules: dict[str, Any]) -> str:
    best = max(rules, key=lambda name: rules[name]["accuracy"])
    beats = "beats" if is_clear(rules[best]["gain"]["intervals"]["accuracy"]) else "does not clearly beat"
    rule = f"{BLIND[best].lower()}: {percent(rules[best]['accuracy'])}"
    return f"It {beats} the best rule that never sees the image ({rule})."
