import csv
import io
import json
from pathlib import Path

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


SHAPES = {
    "nested": {"accuracy": 0.5, "id": "run 3", "errors": [{"code": 1}], "results": RECORDS},
    "nested twice": {"results": {"slake": RECORDS}},
    "by id": {record["id"]: {name: record[name] for name in EXPECTED[1:]} for record in RECORDS},
    "by id, nested": {"score": 1, "rows": {f"row {n}": record for n, record in enumerate(RECORDS)}},
    "lists of columns": {name: [record[name] for record in RECORDS] for name in EXPECTED},
    "pandas columns": {name: {str(n): record[name] for n, record in enumerate(RECORDS)} for name in EXPECTED},
    "pandas split": {"columns": EXPECTED, "index": [0, 1, 2], "data": ROWS},
}


@pytest.mark.parametrize("shape", SHAPES)
def test_json_of_any_shape_gives_the_same_rows(shape):
    Path("t.json").write_text(json.dumps(SHAPES[shape]))
    assert read_table(Path("t.json"), EXPECTED).to_dicts() == RECORDS


@pytest.mark.parametrize(
    "text", ['{"7": "yes", "8": "no"}', '{"7": "yes"}\n{"8": "no"}', '{"n": 2, "answer": {"7": "yes", "8": "no"}}']
)
def test_an_object_from_ids_to_replies_has_a_row_for_each(text):
    Path("t.json").write_text(text)
    assert read_table(Path("t.json"), EXPECTED).to_dicts() == [{"id": "7", "reply": "yes"}, {"id": "8", "reply": "no"}]


def test_a_single_row_is_not_searched_for_rows():
    Path("t.jsonl").write_text('{"id": 1, "answer": NaN, "images": [{"id": 5}]}')
    assert read_table(Path("t.jsonl"), EXPECTED).rows() == [("1", None, '[{"id":5}]')]


def test_a_table_without_a_header_keeps_its_first_row():
    Path("t.txt").write_text("s1|id|Is it red, green, blue, grey, or white?|red\ns2|organ|Which organ?|liver\n")
    assert read_table(Path("t.txt"), EXPECTED)["4"].to_list() == ["red", "liver"]
    Path("t.csv").write_text("My results\nyes,no\nno,no\n")
    assert read_table(Path("t.csv"), (*EXPECTED, "2")).to_dict(as_series=False) == {"1": ["yes", "no"], "2": ["no"] * 2}


@pytest.mark.parametrize(
    ("value", "number_format", "text"),
    [
        (0.5, "0%", "50%"),
        (0.125, "0%", "13%"),
        (-0.07, "0.00%", "-7.00%"),
        (50, '0"%"', "50%"),
        (2.5, r"0.0\ \c\m", "2.5 cm"),
        (7, "000", "007"),
        (1234, "#,##0.00", "1234"),
        ("half", "0%", "half"),
    ],
)
def test_a_cell_reads_as_the_sheet_shows_it(value, number_format, text):
    book = openpyxl.Workbook()
    sheet = book.active
    sheet["B3"], sheet["C3"], sheet["B4"], sheet["C4"] = "id", "answer", 0.25, value
    sheet["C4"].number_format = number_format
    book.save("t.xlsx")
    assert read_table(Path("t.xlsx"), EXPECTED).rows() == [("0.25", text)]


def test_a_huge_sparse_sheet_is_refused_but_a_far_style_is_not():
    book = openpyxl.Workbook()
    for row in (EXPECTED, *ROWS):
        book.active.append(row)
    book.active["XFD1048576"].number_format = "0%"
    book.save("styled.xlsx")
    assert read_table(Path("styled.xlsx"), EXPECTED).to_dicts() == RECORDS
    book.active["XFD1048576"] = "stray"
    book.save("sparse.xlsx")
    with pytest.raises(SeqaError, match="column XFD and row 1,048,576, but is mostly empty"):
        read_table(Path("sparse.xlsx"), EXPECTED)


def test_rows_that_share_no_field_are_refused_before_they_fill_the_memory():
    Path("t.json").write_text(json.dumps([{"id": n, f"field {n}": n} for n in range(2001)]))
    with pytest.raises(SeqaError, match="2,000 different fields"):
        read_table(Path("t.json"), EXPECTED)
