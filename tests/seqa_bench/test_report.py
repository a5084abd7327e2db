import shutil
from pathlib import Path

import polars as pl
import pytest
from playwright.sync_api import sync_playwright

import seqa_datasets

MARKUP = "</script><img src=x onerror=window.ran=1> $\\frac$"


def test_the_report_in_a_browser(demo, seqa):
    if not (browser_path := shutil.which("chromium")):
        pytest.skip("chromium is not on the PATH.")
    corpus = seqa_datasets.augment(demo, count=2)
    seqa_datasets.write_folder(corpus, Path("data"))
    rows = corpus.split("test").drop("image")
    wrong = (pl.col("variant") == 1) & pl.col("image_id").is_in(["test-0", "test-1"])
    rows.with_columns(prediction=pl.when(wrong).then(pl.lit(MARKUP)).otherwise("answer")).write_ndjson("p.jsonl")
    seqa("score", "p.jsonl", "--data", "data", "--report", "r.html", "--plots", "plots")
    assert Path("plots/consistency.pdf").read_bytes().startswith(b"%PDF")

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=browser_path, args=["--disable-background-networking"])
        page = browser.new_page(viewport={"width": 360, "height": 700}, offline=True)
        requests, errors = [], []
        page.on("request", lambda request: requests.append(request.url))
        page.on("pageerror", errors.append)
        page.goto(address := Path("r.html").resolve().as_uri())
        assert [url for url in requests if not url.startswith("data:")] == [address] and not errors
        assert "changes its answer for 2.5% of questions" in page.inner_text("#verdict")
        assert corpus.fingerprint in page.inner_text("footer")
        assert MARKUP in page.inner_text("article") and page.evaluate("window.ran") is None
        assert page.evaluate("[...document.images].map(image => image.naturalWidth > 0)") == [True] * (3 + 8)
        assert page.evaluate("document.documentElement.scrollWidth") <= 360
        page.fill("#search", "LESION")
        assert page.locator("article:visible").count() == 4
        page.emulate_media(media="print")
        assert not page.is_visible("#search") and page.is_visible("#verdict")
