"""The headline figures, as the terminal and the report both show them."""

from typing import Any

HEADER = ("", "Rows", "All", "Open", "Closed")


def accuracy_rows(scores: dict[str, Any]) -> list[tuple[str, ...]]:
    parts = {"Original questions": scores["originals"], "Rewrites": scores["rewrites"], "All rows": scores}
    return [
        (name, f"{part['rows']:,}", *(percent(part[f"accuracy{kind}"]) for kind in ("", "_open", "_closed")))
        for name, part in parts.items()
        if part["rows"]
    ]


def consistency_rows(scores: dict[str, Any]) -> list[tuple[str, str]]:
    size = scores["rows"] / scores["groups"]
    return [
        ("TAR-SC", percent(scores["tar_sc"])),
        ("Consistency level", f"{scores['consistency_level']:.2f} of {size:.2f}"),
    ]


def title(scores: dict[str, Any]) -> str:
    name = f"{scores['method']} on {scores['dataset']}" if "dataset" in scores else scores["file"]
    return f"{name} (synthetic data)" if scores.get("synthetic") else name


def percent(share: float | None) -> str:
    return "-" if share is None else f"{100 * share:.1f}%"
