"""The layouts in which users and benchmarks keep their tables and images."""

import base64
import io
import json
import logging
import shutil
from pathlib import Path

import datasets
import numpy as np
import openpyxl
import polars as pl
import pytest
from PIL import Image

from seqa_core import SeqaError
from seqa_core.rows import image_lists
from seqa_datasets import read


def picture(path, shade):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Image.new("L", (8, 8), shade).save(path, "PNG")


def encoded(shade):
    buffer = io.BytesIO()
    # Noise makes it larger than the 128 KiB that Python's CSV reader takes by default.
    pixels = np.random.default_rng(0).integers(256, size=(400, 400), dtype=np.uint8)
    pixels[0, 0] = shade
    Image.fromarray(pixels).save(buffer, "PNG")
    return buffer.getvalue()


def shades(corpus):
    """Each row's pictures, told apart by their first pixel."""
    lists = corpus.rows.select(image_lists(corpus.rows)).to_series()
    return [[Image.open(path).convert("L").getpixel((0, 0)) for path in paths] for paths in lists]


def save(*records, name="t.json"):
    defaults = {"question": "What is it?", "answer": "a cyst", "split": "test"}
    Path(name).parent.mkdir(exist_ok=True)
    rows = [{key: cell for key, cell in (defaults | record).items() if cell != ...} for record in records]
    Path(name).write_text(json.dumps(rows))
    return name


@pytest.fixture(autouse=True)
def images(in_an_empty_folder):
    for shade, name in enumerate("abc"):
        picture(f"images/{name}.png", shade)


def test_a_conversation_gives_a_row_for_each_question():
    turns = ["<image>\nWhich joint?", "knee", "Is there a cast?", "no"]
    llava = [{"from": ("human", "gpt")[n % 2], "value": text} for n, text in enumerate(turns)]
    name = save({"id": 1, "image": "b.png", "conversations": llava, "question": ..., "answer": ...})
    for columns in ({}, {"question": "conversations"}):
        assert read(name, columns=columns).rows.select("question", "answer").rows() == [
            ("Which joint?", "knee"),
            ("Is there a cast?", "no"),
        ]


def test_messages_may_hold_their_images():
    content = [{"type": "image", "image": "c.png"}, {"type": "text", "text": "Which joint?"}]
    roles = {"system": "Be brief.", "user": content, "assistant": [{"type": "text", "text": "knee"}]}
    corpus = read(
        save({"messages": [{"role": k, "content": v} for k, v in roles.items()], "question": ..., "answer": ...})
    )
    assert (corpus.rows.select("question", "answer").rows(), shades(corpus)) == ([("Which joint?", "knee")], [[2]])


def test_alpacas_instruction_and_input_are_one_question():
    record = {"images": ["a.png"], "instruction": "Look.", "input": "<image>Which?", "output": "hip"}
    assert read(save(record | {"question": ..., "answer": ...})).rows.select("question", "answer").rows() == [
        ("Look.\nWhich?", "hip")
    ]


def test_common_names_repeated_ids_and_image_tokens(caplog):
    record = {"question_id": 0, "Figure_path": "a.png", "gpt4_answer": "no", "question": ..., "answer": ...}
    with caplog.at_level(logging.INFO, "seqa"):
        rows = read(save(record | {"text": "Is it big?\n<image>"}, record | {"text": "Is it round?"})).rows
    assert rows["question"].to_list() == ["Is it big?", "Is it round?"]
    assert "question=text; answer=gpt4_answer" in caplog.text and "image=figure_path" in caplog.text


def test_a_column_named_answer_is_the_answer_but_two_others_are_rivals():
    assert read(save({"image": "a.png", "label": 3})).rows["answer"].to_list() == ["a cyst"]
    with pytest.raises(SeqaError, match="both ground_truth and label"):
        read(save({"image": "a.png", "label": 3, "ground_truth": "a cyst", "answer": ...}))


def test_a_table_without_a_header_is_read_whole():
    Path("t.txt").write_text("a|plane|which plane?|axial\nb|organ|which organ?|liver\n")
    for columns in ({}, {"image": "1", "question": "3", "answer": "4"}):
        assert sorted(read("t.txt", columns=columns).rows["answer"]) == ["axial", "liver"]
    with pytest.raises(SeqaError, match="has no header: its first row names an image"):
        read("t.txt", columns={"image": "a", "question": "which plane?", "answer": "axial"})


@pytest.mark.parametrize(
    "line", ["a|which plane?|axial|Jane Roe", "axial|which plane?|Jane Roe|a", "a|Name it.|hip|Jane Roe"]
)
def test_a_doubtful_table_without_a_header_is_refused_and_not_shown(line):
    Path("t.txt").write_text(f"{line}\n{line}\n")
    with pytest.raises(SeqaError, match="=NUMBER") as refusal:
        read("t.txt")
    assert "roe" not in str(refusal.value).lower()


@pytest.mark.parametrize(
    "cells",
    [
        {"images": ["b.png", "a.png"]},
        {"images": "['b.png', 'a.png']"},
        {"images": [{"image_path": "b.png"}, {"image_path": "a.png"}]},
        {"image_1": "b.png", "image_2": "a.png", "image_3": None},
        {"image": "b.png", "image_1": "a.png"},
        {"image": "b.png", "image2": "a.png"},
        {"image": "b.png", "more_images": ["a.png"]},
    ],
)
def test_several_images_keep_their_order(cells):
    assert shades(read(save({"image_id": "c"} | cells))) == [[1, 0]]


def test_vlmevalkits_tsv_holds_its_images():
    one, other = (base64.b64encode(encoded(shade)).decode() for shade in (10, 20))
    table = {"index": [5, 6, 7], "image": [one, "5", str([other, one])], "question": "Which?", "A": "hip", "B": "knee"}
    pl.DataFrame(table | {"answer": list("ABA"), "split": "dev"}).write_csv("t.tsv", separator="\t")
    corpus = read("t.tsv")
    assert (shades(corpus), corpus.rows["answer"].to_list()) == ([[10], [10], [20, 10]], ["hip", "knee", "hip"])


def test_a_hub_dataset_gives_options_and_lists_of_images():
    from seqa_datasets.sources.own import read_hub

    features = {"images": datasets.List(datasets.Image()), "question": datasets.Value("string")}
    features |= {"choices": datasets.List(datasets.Value("string")), "label": datasets.ClassLabel(names=list("AB"))}
    row = {
        "images": [{"bytes": encoded(n)} for n in (10, 20)],
        "question": "Which?",
        "choices": ["hip", "knee"],
        "label": 1,
    }
    datasets.Dataset.from_list([row], datasets.Features(features)).to_parquet("owner/name/test.parquet")
    corpus = read_hub("owner/name", {})  # `datasets` loads a folder as it loads a repository.
    assert (shades(corpus), corpus.rows.select("options", "answer").rows()) == ([[10, 20]], [(["hip", "knee"], "knee")])


def test_all_splits_together_show_how_answers_are_numbered():
    for split, number in (("train", 0), ("test", 1)):
        save({"image": "a.png", "options": ["hip", "knee", "wrist"], "answer": number}, name=f"{split}.json")
    assert read(".").rows["answer"].to_list() == ["hip", "knee"]


def workbook(*names):
    book = openpyxl.Workbook()
    book.active.append(["Notes", "Notes"])
    for name in names:
        sheet = book.create_sheet(name)
        for row in (["image", "question", "answer"], ["a.png", "Which sheet?", name]):
            sheet.append(row)
    book.save("t.xlsx")
    return "t.xlsx"


def test_sheets_and_json_keys_are_splits():
    assert read(workbook("Test set", "Train")).rows.select("split", "answer").rows() == [
        ("train", "Train"),
        ("test", "Test set"),
    ]
    row = {"image": "a.png", "question": "Which?", "answer": "hip"}
    Path("t.json").write_text(json.dumps({"version": 2, "train": [row], "val": [row]}))
    assert read("t.json").splits == ["train", "validation"]


@pytest.mark.parametrize(
    ("names", "cause"),
    [(("2023", "2024"), "2 tables of questions"), (("train", "train old"), "2 tables for the train")],
)
def test_no_sheet_is_dropped_or_merged_unasked(names, cause):
    with pytest.raises(SeqaError, match=cause):
        read(workbook(*names))


@pytest.mark.parametrize(
    "other", ["train_old.json", "train (1).json", "train_2.json", "train.jsonl", "data/train.json"]
)
def test_a_second_table_for_a_split_is_refused(other):
    save({"image": "a.png"}, name="train.json")
    save({"image": "a.png"}, name=other)
    with pytest.raises(SeqaError, match="2 tables for the train split"):
        read(".")


@pytest.mark.parametrize("pattern", ["data/train-0000{}-of-00002.json", "train_part{}.json"])
def test_a_splits_numbered_pieces_are_merged(pattern):
    for number in range(2):
        save({"image": str(Path("images/a.png").resolve())}, name=pattern.format(number))
    assert read(".").split("train").height == 2


def test_a_name_in_two_folders_takes_its_splits_or_is_refused():
    for folder, shade in (("train", 10), ("test", 20), ("copy", 20)):
        picture(f"scans/{folder}/1.png", shade)
    name = save({"image": "1.png", "split": "train"}, {"image": "1.png"})
    assert shades(read(name, ["scans/test", "scans/train"])) == shades(read(name, "scans")) == [[10], [20]]
    assert shades(read(name, ["scans/test", "scans/copy"])) == [[20], [20]]
    with pytest.raises(SeqaError, match=r"data row 2.*in both.*differ"):
        read(name, ["scans/copy", "scans/train"])


@pytest.mark.parametrize(
    "name",
    [
        r"D:\Study\scans\p1\im1.png",
        r"\\server\share\p1\im1.png",
        "/mnt/old/p1/im1.png",
        r"scans\p1\im1.png",
        r"P1\IM1.PNG",
        "p1/im1",
    ],
)
def test_a_path_from_another_computer_resolves_against_the_given_folder(name):
    picture("elsewhere/scans/p1/im1.png", 10)
    picture("elsewhere/scans/im1.png", 20)
    assert shades(read(save({"image": name}), "elsewhere/scans")) == [[10]]


def test_a_shortened_path_never_takes_another_rows_image():
    with pytest.raises(SeqaError, match="ends as another row's does"):
        read(save({"image": r"D:\p1\a.png"}, {"image": r"D:\p2\a.png"}))
    with pytest.raises(SeqaError, match="is missing"):
        read(save({"image": "p2/a.png"}))


def test_files_named_as_dicom_files_are_found():
    picture("scans/IM0001", 10)
    picture("scans/IM0002.DCM", 20)
    assert shades(read(save({"image": "IM0001"}, {"image": "IM0002"}), "scans")) == [[10], [20]]


def test_images_may_come_in_a_zip_file():
    picture("packed/images/z.png", 10)
    assert shades(read(save({"image": "z.png"}), shutil.make_archive("z", "zip", "packed"))) == [[10]]


def test_an_option_that_would_be_ignored_is_refused():
    Path("empty").mkdir()
    name = save({"image": "a.png", "fold": "test"}, name="train.json")
    with pytest.raises(SeqaError, match="--from empty would have no effect"):
        read(name, "empty")
    with pytest.raises(SeqaError, match="nowhere is not a folder"):
        read(name, "nowhere")
    with pytest.raises(SeqaError, match="--column split would have no effect"):
        read(".", columns={"split": "fold"})


@pytest.mark.parametrize("column", ["Patient ID", "MRN", "subject", "Case", "subject_id"])
def test_a_patient_column_is_recognised(column):
    name = save(*({"image": f"{image}.png", column: who} for image, who in zip("abc", ("7", "8", "7"), strict=True)))
    first, second, third = read(name).rows["patient"]
    assert first == third != second
    assert "patient" not in read(name, columns={"patient": ""}).rows.columns


def test_an_exams_subject_is_no_patient():
    assert (
        "patient" not in read(save({"image": "a.png", "subject": "Anatomy", "options": ["a cyst", "fat"]})).rows.columns
    )


def test_a_frame_column_picks_the_frame():
    first, *others = (Image.new("L", (8, 8), shade) for shade in (10, 20, 30))
    first.save("stack.tif", save_all=True, append_images=others)
    assert shades(read(save({"image": "stack", "Frame Index": 2}))) == [[30]]


def test_the_shared_cases(real_data):
    cases = real_data.parent / "cases" / "files"
    expected = json.loads((cases / "expected.json").read_text())
    for path in (cases / "choices").glob("*.*"):
        rows = read(path).rows.sort("source_row")
        assert rows["answer"].to_list() == expected["choices"]["expected"]["right_options"]
        assert rows["question"].str.contains(r"^Wh[a-z ]+\?$").all() and (rows["options"].list.len() == 4).all()
        assert ("more_images" in rows.columns) == ("image" in path.stem)
    for name in (
        "conversations/table.json",
        "headerless/pairs.txt",
        "repeated_ids/table.jsonl",
        "list_cells/table.jsonl",
    ):
        rows, wanted = read(cases / name).rows.sort("source_row"), expected[Path(name).parent.name]["expected"]
        found = {"rows": rows.height, "questions": rows["question"].to_list(), "answers": rows["answer"].to_list()}
        assert {key: found[key] for key in wanted} == wanted
