"""The questions on which a model fails a probe worst, with its reply to each variant."""

import io
from collections.abc import Iterator, Sequence
from typing import Any

import polars as pl

from seqa_bench.evaluation.assessment import Assessment, Probed
from seqa_core.data_urls import data_url
from seqa_core.images import open_image

MAX_CASES = 20
"""For each model and probe."""
MAX_VARIANTS = 30
MAX_REPLY_CHARACTERS = 400
"""Of a longer reply, the end is shown, since that is where a model concludes."""
THUMBNAIL_SIDE = 256
THUMBNAIL_QUALITY = 80


def gallery(models: Sequence[Assessment]) -> tuple[list[dict[str, Any]], list[str]]:
    """The cases, and the thumbnails that they point to by number. Each image is in the page once."""
    cases = [case for model in models for probed in model.probed for case in _worst_cases(model, probed)]
    paths = list(dict.fromkeys(path for case in cases for path in case["images"]))
    numbers = {path: number for number, path in enumerate(paths)}
    for case in cases:
        case["images"] = [numbers[path] for path in case["images"]]
    return cases, list(map(_thumbnail, paths))


def _worst_cases(model: Assessment, probed: Probed) -> Iterator[dict[str, Any]]:
    counts = probed.pairs.group_by("original").agg(failed=pl.col("fails").sum(), variants=pl.len())
    failed_share = pl.col("failed") / pl.col("variants")
    worst = counts.filter(pl.col("failed") > 0).sort(failed_share, "original", descending=[True, False]).head(MAX_CASES)
    variants = probed.table.with_columns(probed.pairs.select("credit", "reading"))
    variants = variants.filter(pl.col("original").is_in(worst["original"].implode()))
    originals = model.originals.table.with_columns(model.originals.rows.select("credit", "reading"))
    for place, failed, count in worst.iter_rows():
        rows = [originals.row(place, named=True), *variants.filter(original=place).head(MAX_VARIANTS).to_dicts()]
        images = [path for row in rows for path in [row.get("image"), *(row.get("more_images") or ())] if path]
        yield {
            "model": model.name,
            "probe": probed.probe.name,
            "failure": probed.probe.failure,
            "answer": rows[0]["answer"],
            "failed": failed,
            "variants": count,
            "images": list(dict.fromkeys(images)),
            "rows": [_shown(row, rows[0]) for row in rows],
        }


def _shown(row: dict[str, Any], original: dict[str, Any]) -> dict[str, Any]:
    reply = row["prediction"] or "(none)"
    reading = row["reading"] or None
    if reading and reading.lower() == reply.lower().strip(". "):
        reading = None  # It would only repeat the reply.
    return {
        "question": row.get("question") or row.get("id") or "",
        "options": row.get("options") or (),
        "has_other_image": row.get("image") != original.get("image"),
        "reply": reply if len(reply) <= MAX_REPLY_CHARACTERS else "…" + reply[-MAX_REPLY_CHARACTERS:],
        "reading": reading,
        "is_right": row["credit"] == 1,
    }


def _thumbnail(path: str) -> str:
    image, buffer = open_image(path), io.BytesIO()
    image.thumbnail((THUMBNAIL_SIDE, THUMBNAIL_SIDE))
    image.save(buffer, "JPEG", quality=THUMBNAIL_QUALITY)
    return data_url(buffer.getvalue(), "image/jpeg")
