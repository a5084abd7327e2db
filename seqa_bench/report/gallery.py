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
THUMBNAIL_SIDE = 256


def gallery(models: Sequence[Assessment]) -> tuple[list[dict[str, Any]], list[str]]:
    """The cases, and the thumbnails that they point to by number. Each image is in the page once."""
    cases = [case for model in models for probed in model.probed for case in _worst_cases(model, probed)]
    paths = list(dict.fromkeys(path for case in cases for path in case["images"]))
    numbers = {path: number for number, path in enumerate(paths)}
    for case in cases:
        case["images"] = [numbers[path] for path in case["images"]]
    return cases, list(map(_thumbnail, paths))


def _worst_cases(model: Assessment, probed: Probed) -> Iterator[dict[str, Any]]:
    shares = probed.pairs.group_by("original").agg(failed=pl.col("fails").sum(), variants=pl.len())
    worst = (
        shares.filter(pl.col("failed") > 0).sort(-(pl.col("failed") / pl.col("variants")), "original").head(MAX_CASES)
    )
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
    return {
        "question": row.get("question") or row.get("id") or "",
        "options": row.get("options") or (),
        "has_other_image": row.get("image") != original.get("image"),
        "reply": reply if len(reply) <= MAX_REPLY_CHARACTERS else "…" + reply[-MAX_REPLY_CHARACTERS:],
        "reading": row["reading"] if row["reading"] and row["reading"].lower() != reply.lower().strip(". ") else None,
        "is_right": row["credit"] == 1,
    }


def _thumbnail(path: str) -> str:
    image, buffer = open_image(path), io.BytesIO()
    image.thumbnail((THUMBNAIL_SIDE, THUMBNAIL_SIDE))
    image.save(buffer, "JPEG", quality=80)
    return data_url(buffer.getvalue(), "image/jpeg")
