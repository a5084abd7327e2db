"""A large file gives the same cells, or the same refusal, as a small one."""

import json
from pathlib import Path
from unittest.mock import patch

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from seqa_core import SeqaError
from seqa_core.tables import large, nested_value, read_columns, regularity

WANTED = ("id", "answer", "prediction", "answer_type")
FIRST_ROWS = [{"id": n, "notes": "x", "answer": "yes", "Prediction": "no"} for n in range(31)]


def outcome(path, large_bytes):
    with patch.object(large, "LARGE_BYTES", large_bytes):
        try:
            (table,) = read_columns(path, WANTED).values()
        except SeqaError as error:
            return str(error)
    rows = table.to_dicts()
    return [{name: nested_value(cell) for name, cell in row.items() if cell is not None} for row in rows]


def assert_same(name, text):
    Path(name).write_bytes(text.encode())
    with patch.object(regularity, "CHUNK_BYTES", 7 if name == "t.csv" else 101):
        assert outcome(Path(name), 0) == outcome(Path(name), 1 << 40)


@pytest.mark.parametrize("form", ["csv", "ndjson", "json", "parquet"])
def test_a_regular_file_takes_the_fast_way(form):
    replies = ["None", " no", None, 'a, "b"\nc']
    table = pl.DataFrame({"ID": range(4), "notes": "x", "answer": [2.0, 0.5, None, 1.0], "Prediction": replies})
    getattr(table, f"write_{form}")(path := Path(f"p.{form}"))
    careful = outcome(path, 1 << 40)
    with patch.object(large, "read_tables", None):
        assert outcome(path, 0) == careful
    assert len(careful) == 4


@pytest.mark.parametrize("last", ["9,x,yes,yes, but small", "End of results"])
def test_a_ragged_row_is_refused_at_any_size(last):
    Path("t.csv").write_text(f"id,notes,answer,prediction\n1,x,yes,no\n{last}\n")
    assert outcome(Path("t.csv"), 0).startswith("t.csv: row 3 has")


@pytest.mark.parametrize("name", ["t.json", "t.jsonl"])
def test_a_column_that_only_one_late_row_has_is_kept(name, monkeypatch):
    monkeypatch.setattr(large, "START_BYTES", 400)
    rows = [*FIRST_ROWS, {"id": 31, "answer": ["a\tb", "c"], "Answer Type": "open"}, *FIRST_ROWS]
    Path(name).write_text(json.dumps(rows) if name == "t.json" else "\n\n".join(map(json.dumps, rows)))
    late = outcome(Path(name), 0)[31]
    assert (late["answer_type"], late["answer"]) == ("open", ["a\tb", "c"])


CELLS = st.one_of(
    st.text("a é", max_size=3),
    st.text('a ,"\n\r', max_size=3),
    st.text('a,\n"').map(lambda s: '"' + s.replace('"', '""') + '"'),
)


@settings(max_examples=100)
@given(
    st.lists(st.one_of(st.lists(CELLS, min_size=4, max_size=4), st.lists(CELLS, max_size=5)), max_size=3),
    st.sampled_from(",;\t|"),
    st.sampled_from(["\n", "\r\n"]),
    st.sampled_from(["", "\ufeff"]),
)
def test_any_delimited_text_reads_the_same(rows, separator, line_end, mark):
    rows = [["id", "notes", "answer", "Prediction"], ["1", "x", "yes", "no"], *rows]
    assert_same("t.csv", mark + line_end.join(separator.join(row) for row in rows))


TEXTS = st.text('a é\\"\t\n[:', max_size=4)
VALUES = st.one_of(
    TEXTS,
    st.none(),
    st.booleans(),
    st.integers(-9, 2**62),
    st.sampled_from([2.0, 0.25, float("nan")]),
    st.lists(TEXTS, max_size=2),
    st.dictionaries(TEXTS, TEXTS, max_size=1),
)
KEYS = st.sampled_from([*FIRST_ROWS[0], "prediction", "answerType", "other"])


@settings(max_examples=100)
@given(st.lists(st.one_of(st.dictionaries(KEYS, VALUES), VALUES), max_size=3), st.booleans(), st.booleans())
def test_any_json_reads_the_same(rows, in_lines, is_ascii):
    lines = [json.dumps(row, ensure_ascii=is_ascii) for row in (*FIRST_ROWS, *rows)]
    assert_same("t.json", "\n".join(lines) if in_lines else f"[{', '.join(lines)}]")
