"""Tables in a narrow terminal, and in one that cannot show every letter."""

import io
import re
import sys

import pytest

from seqa_bench.cli.results import print_tables
from seqa_bench.display.models import models_table
from seqa_bench.display.table import Table
from seqa_bench.display.terminal import terminal

NAMES = ["Salesforce/blip-vqa-base", "HuggingFaceTB/SmolVLM-256M-Instruct", "openai:a-model", "d", "e", "f", "g"]


def figures(number, *names):
    value = 0.9 - number / 100
    return dict.fromkeys(names, value) | {"intervals": {name: [value - 0.1, 1.0] for name in names}}


def scores_of(count):
    models = []
    for number, name in enumerate(NAMES[:count]):
        probes = {
            probe: {"label": f"Fails {probe}", "figure": "failure_rate", **figures(number, "failure_rate")}
            for probe in ("reword", "repeat", "options", "negate")
        } | {
            probe: {"label": f"Gain over {probe}", "figure": "gain", **figures(number, "gain")}
            for probe in ("shuffled", "blank")
        }
        probes = {probe: about | {"probed": 1061} for probe, about in probes.items()}
        model = {"name": name, "rows": 1061, "uses_image": number > 0, "probes": probes}
        model["difference"] = figures(number, "accuracy")
        models.append(model | figures(number, "accuracy", "pair_accuracy"))
    return {"models": models, "scorer": "lenient", "dataset": "slake-ld"}


@pytest.mark.parametrize("count", [1, 3, 7])
@pytest.mark.parametrize("width", [60, 80, 120, 250])
def test_the_models_table_fits_and_breaks_no_figure(monkeypatch, width, count):
    monkeypatch.setenv("COLUMNS", str(width))
    table = models_table(scores_of(count))
    text = terminal(table)
    assert max(map(len, text.splitlines())) <= width
    intervals = [re.search(r"\[.*\]", cell)[0] for row in table.rows for cell in row[1:]]
    assert sorted(re.findall(r"\[.*?\]", text)) == sorted(intervals)


def test_three_models_stand_side_by_side_in_80_columns(monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    lines = terminal(models_table(scores_of(3))).splitlines()
    assert ["Gain", "over", "shuffled", "+90.0", "+89.0", "+88.0"] in [line.split() for line in lines]


def test_a_windows_code_page_gets_escapes_for_the_letters_that_it_lacks(monkeypatch):
    output = io.TextIOWrapper(io.BytesIO(), encoding="cp1252")
    monkeypatch.setattr(sys, "stdout", output)
    print_tables([Table("Answers", ["", "Share"], [["肝", "50%"]])])
    output.seek(0)
    assert re.fullmatch(r"Answers\s+Share\s+-+\s+\\u809d\s+50%\s*", output.read())
