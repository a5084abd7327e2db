import shutil
from pathlib import Path

import polars as pl
import pytest
from playwright.sync_api import sync_playwright

import seqa_datasets
from seqa_bench.evaluation.testing import evaluate_models
from seqa_bench.report import save_plots, write_report
from seqa_bench.scoring import score_files

MARKUP = "</script><img src=x onerror=window.ran=1> $\\frac$"


def test_the_report_in_a_browser(demo):
    if not (browser_path := shutil.which("chromium")):
        pytest.skip("chromium is not on the PATH.")

    def always_yes(images, questions):
        return ["yes"] * len(questions)

    def fickle(images, questions):
        return [MARKUP if len(question) % 2 else "left" for question in questions]

    corpus = seqa_datasets.augment(demo, count=2)
    evaluate_models([always_yes, fickle], corpus, "out", groups=30)

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=browser_path, args=["--disable-background-networking"])
        page = browser.new_page(viewport={"width": 360, "height": 700}, offline=True)
        requests, errors = [], []
        page.on("request", lambda request: requests.append(request.url))
        page.on("pageerror", errors.append)
        page.goto(address := Path("out/report.html").resolve().as_uri())
        assert [url for url in requests if not url.startswith("data:")] == [address] and not errors
        steady = page.inner_text("#verdict section.blind >> nth=0")
        assert "does not keep to one answer for 0.0% of questions" in steady
        assert "no clear sign that it uses the image" in steady
        assert corpus.fingerprint in page.inner_text("footer")
        page.click("summary >> nth=1")
        assert page.evaluate("[...document.images].every(image => image.naturalWidth > 0)")
        assert page.evaluate("document.documentElement.scrollWidth") <= 360

        page.select_option("#model", "fickle")
        page.select_option("#probe", "reword")
        shown = page.locator("article:visible").all_inner_texts()
        assert shown and all("fickle fails reword" in text and MARKUP in text for text in shown)
        assert page.evaluate("window.ran") is None
        page.fill("#search", "LESION")
        assert 0 < page.locator("article:visible").count() < len(shown)
        page.emulate_media(media="print")
        assert not page.is_visible("#search") and page.is_visible("#verdict")


def test_scored_files_get_a_report_and_plots(demo):
    rows = seqa_datasets.augment(demo, count=2).split("test").drop("image")
    is_wrong = (pl.col("variant") == 1) & pl.col("image_id").is_in(["test-0", "test-1"])
    rows.with_columns(prediction=pl.when(is_wrong).then(pl.lit("x")).otherwise("answer")).write_ndjson("a.jsonl")
    rows.reverse().with_columns(prediction="answer").write_ndjson("b.jsonl")
    results = score_files([Path("a.jsonl"), Path("b.jsonl")])
    write_report(results, Path("r.html"))
    page = Path("r.html").read_text()
    assert "does not keep to one answer for 2.5% of questions" in page
    assert "does not keep to one answer for 0.0% of questions" in page
    save_plots(results[0], Path("plots"))
    assert Path("plots/consistency.pdf").read_bytes().startswith(b"%PDF")
