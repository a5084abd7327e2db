import csv
import io
import json

import openpyxl
import polars as pl
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from seqa_core import SeqaError
from seqa_core.tables import read_table

EXPECTED = ("id", "answer_type", "answer")
ROWS = [("007", "open", "None"), ("2", "closed", "NA"), ("3", "open", 'café, 5°; "left"')]
RECORDS = [dict(zip(EXPECTED, row, strict=True)) for row in ROWS]


def delimited(rows, separator=","):
    text = io.StringIO()
    csv.writer(text, delimiter=separator).writerows(rows)
    return text.getvalue()


TEXTS = {
    "plain.csv": delimited([EXPECTED, *ROWS]),
    "semicolons.csv": delimited([EXPECTED, *ROWS], ";"),
    "tabs.txt": delimited([EXPECTED, *ROWS], "\t"),
    "titled.csv": delimited([["Results, run 3"], [], ["ID", " Answer Type", "ANSWER"], *ROWS, ["", "", ""], []]),
    "array.json": json.dumps(RECORDS, indent=1, ensure_ascii=False),
    "array.jsonl": json.dumps(RECORDS),
    "lines.json": "\r\n\r\n".join(json.dumps(record, ensure_ascii=False) for record in RECORDS),
}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("name", TEXTS)
def test_text_files_give_the_same_rows_however_they_were_saved(tmp_path, name, encoding):
    (tmp_path / name).write_bytes(TEXTS[name].encode(encoding))
    assert read_table(tmp_path / name, EXPECTED).to_dicts() == RECORDS


def test_a_workbook_is_read_from_the_sheet_with_the_table(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Notes"])
    sheet = book.create_sheet()
    for row in (["Title"], [], EXPECTED, ROWS[0], (2.0, "closed", "NA"), ROWS[2]):
        sheet.append(row)
    book.save(tmp_path / "t.xlsx")
    assert read_table(tmp_path / "t.xlsx", EXPECTED).to_dicts() == RECORDS


def test_parquet_numbers_become_text(tmp_path):
    pl.DataFrame({"ID": [1, 2], "answer": [2.0, 2.5]}).write_parquet(tmp_path / "t.parquet")
    assert read_table(tmp_path / "t.parquet").rows() == [("1", "2"), ("2", "2.5")]


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("a.json", '[{"id": 1},\n{"id": ]', "not valid JSON.*line 2"),
        ("a.jsonl", '{"id": 1}\n{"id": 2}\n{"id"', "not valid JSON.*line 3"),
        ("a.json", "[1]", "item 1 is not a JSON object"),
        ("a.json", "", "no rows"),
        ("a.csv", "id,answer\n", "no rows"),
        ("a.csv", "id,answer\n1,left, upper\n", "row 2 has 3 cells"),
        ("a.csv", "id,answer,Answer\n1,a,b\n", "2 columns named 'answer'"),
        ("a.csv", 'id,answer\n1,"open\n2,b\n', "cannot be read"),
        ("a.xlsx", "text", "cannot be read"),
        ("a.parquet", "text", "cannot be read"),
    ],
)
def test_a_bad_file_is_named_with_the_cause(tmp_path, name, text, cause):
    (tmp_path / name).write_text(text)
    with pytest.raises(SeqaError, match=f"{name}.*{cause}"):
        read_table(tmp_path / name, EXPECTED)


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.text('ab,;\t"\n{é0', max_size=8), min_size=1, max_size=5), st.sampled_from(",;\t"))
def test_any_cell_survives_csv(tmp_path, answers, separator):
    rows = [(str(number), answer) for number, answer in enumerate(answers)]
    (tmp_path / "t.csv").write_bytes(delimited([("id", "answer"), *rows], separator).encode())
    assert read_table(tmp_path / "t.csv", EXPECTED).rows() == rows
