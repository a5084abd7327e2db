"""The least consistent groups, with each phrasing's answer."""

import base64
import io
from typing import Any

import polars as pl

from seqa_core.images import open_image
from seqa_metrics.summary import Scored

MAX_GROUPS = 60
MAX_PHRASINGS = 30


def gallery(scored: Scored) -> list[dict[str, Any]]:
    if scored.groups is None:
        return []
    worst = scored.groups.filter(pl.col("level") < pl.col("size"))
    worst = worst.sort(pl.col("level") / pl.col("size"), "correct", "group_ids").head(MAX_GROUPS)
    table = scored.table.with_columns(correct=scored.rows["credit"] == 1)
    parts = table.filter(pl.col("group_id").is_in(worst["group_ids"].implode())).partition_by("group_id", as_dict=True)
    groups = []
    for group, level, size in worst.select("group_ids", "level", "size").iter_rows():
        rows = parts[group,].head(MAX_PHRASINGS).to_dicts()
        image = _thumbnail(rows[0]["image"]) if "image" in rows[0] else None
        groups.append({"id": group, "level": level, "size": size, "rows": rows, "image": image})
    return groups


def _thumbnail(path: str) -> str:
    image, buffer = open_image(path), io.BytesIO()
    image.thumbnail((256, 256))
    image.save(buffer, "JPEG", quality=80)
    return f"data:image/jpeg;base64,{base64.b64encode(buffer.getvalue()).decode()}"
