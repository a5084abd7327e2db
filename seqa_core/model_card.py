"""The card of a trained model."""

import json
from collections.abc import Mapping
from html import escape
from typing import Any


def model_card(facts: Mapping[str, Any]) -> str:
    """`facts` has `method`, `bases`, `usage`, `settings` and `results`, and perhaps the dataset's `about`."""
    about = facts.get("about") or {"name": "the author's own data", "credit": "", "licence": "unknown", "notes": ()}

    def table(rows: Mapping[str, Any]) -> str:
        cells = {name: f"{value:.4g}" if isinstance(value, float) else value for name, value in rows.items()}
        return "| | |\n| --- | --- |\n" + "".join(
            f"| {name} | {escape(str(value))} |\n" for name, value in cells.items()
        )

    notes = "".join(f"- {note}\n" for note in about["notes"])
    return f"""---
license: {json.dumps(about["licence"])}
base_model: {json.dumps([base for base in facts["bases"] if "/" in base])}
tags: [medical, visual-question-answering, seqa]
---

# {escape(facts["method"])} on {escape(about["name"])}

A medical visual question answering model. **For research, not for clinical use.**

{facts["usage"]}

## Data

Trained on {escape(about["name"])}. {about["credit"]} The data's licence is `{about["licence"]}`, and the pretrained \
models keep their own: {escape(", ".join(facts["bases"])) or "none are named"}.

{notes}
## Method

{table(facts["settings"])}
## Results

{table(facts["results"])}"""
