"""What the figures say, in plain sentences."""

from seqa_bench.display.scores import BLIND, Scores
from seqa_bench.display.table import percent


def verdict(scores: Scores) -> list[str]:
    share = "of the answers' words" if scores["scorer"] == "recall" else f"of {scores['rows']:,} questions"
    sentences = [f"The model gets {percent(scores['accuracy'])} {share} right."]
    if "lenient" in scores:
        sentences.append(f"It replies in sentences: read leniently, it gets {percent(scores['lenient']['accuracy'])}.")
    if scores["inconsistent"] is not None:
        sentences.append(
            f"Rewording changes its answer for {percent(scores['inconsistent'])} of questions, "
            f"and it gets every phrasing right for {percent(scores['all_correct'])}."
        )
    blind = scores.get("blind", {})
    if "shuffled" in blind:
        gain = 100 * blind["shuffled"]["gain"]["accuracy"]
        sentences.append(
            f"It uses the image: the right one is worth {gain:.1f} points."
            if _is_clear(blind["shuffled"]["gain"])
            else "There is no clear sign that it uses the image: it does about as well with the wrong ones."
        )
    if rules := [name for name in blind if name not in ("shuffled", "blank")]:
        best = max(rules, key=lambda name: blind[name]["accuracy"])
        rule = f"the best rule that never sees the image ({BLIND[best].lower()}: {percent(blind[best]['accuracy'])})"
        sentences.append(f"It {'beats' if _is_clear(blind[best]['gain']) else 'does not clearly beat'} {rule}.")
    return sentences


def _is_clear(gain: Scores) -> bool:
    interval = gain["intervals"]["accuracy"]
    return bool(interval) and interval[0] > 0
