import hashlib
import logging
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from PIL import Image

import seqa_datasets
from seqa_core import SeqaError
from seqa_core.images import open_image
from seqa_datasets.sources.own_corpus import own_corpus
from tests.hospital import MARKER, dicom, format_1_folder, marked_sheet, picture, save_dicom


def table(count=4, **columns):
    for seed in range(count):
        picture(seed).save(f"{seed}.png")
    images = [f"{seed}.png" for seed in range(count)]
    rows = pl.DataFrame({"image": images, "question": "Is it a CT?", "answer": "yes"})
    return rows.with_columns(pl.Series(name, values) for name, values in columns.items())


def in_table_order(corpus):
    return corpus.rows.sort(pl.col("source_row").cast(pl.Int32))


def test_columns_are_left_out_and_named_unless_harmless_or_kept(caplog):
    caplog.set_level(logging.INFO, "seqa")
    rows = seqa_datasets.read(marked_sheet(Path("sheet")), keep=["Birth Date"]).rows
    assert rows.columns[10:] == ["patient", "birth_date", "modality", "source_row", "split"]
    assert f"a patient: name, notes, origin, {MARKER}." in caplog.text
    assert set(rows["origin"]) == {"original"}


def test_a_row_maps_back_to_the_sheet_and_to_the_users_ids():
    sheet = marked_sheet(Path("sheet"))
    corpus, typed = seqa_datasets.read(sheet), pl.read_csv(sheet)
    rows = in_table_order(corpus)
    assert rows["source_row"].to_list() == [str(number) for number in range(1, 41)]
    assert rows["answer"].equals(typed["answer"])
    name, named = corpus.namings(rows)[0]
    assert name == MARKER and named.select("id", "image_id").equals(typed.select("id", "image_id"))
    assert in_table_order(seqa_datasets.read(sheet, keep=["id"]))["id"].equals(typed["id"])


def test_several_tables_of_one_split_are_told_apart():
    rows = table(split=["train"] * 3 + ["test"], source_file=["a", "a", "b", "c"], source_row=[1, 2, 1, 1])
    assert own_corpus("t", rows).rows["source_row"].to_list() == ["1:1", "1:2", "2:1", "1"]


def test_ids_may_be_missing_or_repeated():
    corpus = own_corpus("t", table(id=["7", "7", None, "8"], split=["test"] * 4), keep=["id"])
    assert corpus.rows.select("id", "source_id").rows() == [
        ("test-0", "7"),
        ("test-1", "7"),
        ("test-2", None),
        ("8", "8"),
    ]


def test_keeping_everything_keeps_name_ids_and_columns_and_an_unknown_column_is_refused():
    rows = table(id=list("abcd"), site=list("wxyz"), split=["test"] * 4)
    corpus = own_corpus("public", rows, keep=["*"])
    assert corpus.about.name == "public" and corpus.rows.select("id", "site").equals(rows.select("id", "site"))
    with pytest.raises(SeqaError, match="Did you mean 'site'"):
        own_corpus("t", rows, keep=["sit"])


def test_patients_stay_whole_and_nothing_depends_on_their_numbers():
    numbers = [number // 3 for number in range(30)]
    corpus = own_corpus("t", table(30, patient=[f"{n:0{1 + place % 3}}" for place, n in enumerate(numbers)]))
    assert dict(corpus.rows.group_by("split").agg(pl.col("patient").n_unique()).rows()) == {
        "train": 7,
        "validation": 1,
        "test": 2,
    }
    assert not corpus.patients_spanning_splits()
    renumbered = own_corpus("t", table(30, patient=[hashlib.md5(bytes(n)).hexdigest() for n in numbers]))
    assert renumbered.fingerprint == corpus.fingerprint


def test_dicoms_own_id_names_the_patient_unless_it_is_a_placeholder():
    for seed, patient in enumerate(["A1", "a1", "Anonymous", "Anonymous"]):
        save_dicom(dicom(np.asarray(picture(seed)), "RGB", PatientID=patient), f"{seed}.dcm")
    rows = table(image=[f"{seed}.dcm" for seed in range(4)])
    first, second, *others = in_table_order(own_corpus("t", rows))["patient"]
    assert first == second is not None and others == [None, None]


def test_rows_pick_their_frames_and_one_files_frames_share_a_split():
    frames = [Image.new("L", (2, 2), shade) for shade in range(10)]
    frames[0].save("stack.tif", save_all=True, append_images=frames[1:])
    rows = table(10, image=["stack.tif"] * 10, frame=[str(9 - place) for place in range(10)])
    corpus = own_corpus("t", rows)
    assert [open_image(path).getpixel((0, 0))[0] for path in corpus.rows["image"]] == list(range(9, -1, -1))
    assert corpus.splits == ["train"]
    for changed, cause in ((rows.drop("frame"), "a column `frame`"), (rows.with_columns(frame=pl.lit("-1")), "whole")):
        with pytest.raises(SeqaError, match=cause):
            own_corpus("t", changed)


def test_a_damaged_clean_copy_is_made_again():
    path = Path(own_corpus("t", table(1)).rows["image"][0])
    path.write_bytes(b"damaged")
    assert open_image(own_corpus("t", table(1)).rows["image"][0]).tobytes() == picture(0).tobytes()


def test_a_format_1_folder_opens_whole_and_is_cleaned_with_its_rewrites_in_place():
    old = seqa_datasets.read(format_1_folder(Path("old")))
    assert old.rows.select("id", "patient_id", "notes").row(0) == (f"{MARKER}-0", f"{MARKER}0", f"{MARKER}-0")
    reworded = seqa_datasets.augment(old, "rules", count=2)
    clean = seqa_datasets.shareable(reworded)
    same = ("question", "answer", "variant", "origin", "question_type", "split")
    assert clean.rows.select(same).equals(reworded.rows.select(same)) and clean.rows["patient"].n_unique() == 10
    assert clean.rows["id"].head(4).to_list() == ["train-0", "train-0#1", "train-0#2", "train-1"]
    assert MARKER not in clean.rows.write_csv() + repr(clean.about)
    assert clean.namings(clean.rows)[0][1]["id"].equals(reworded.rows["id"])
    assert "notes" in seqa_datasets.read("old", keep=["notes"]).rows.columns


@pytest.mark.parametrize("nobody", [None, "", "N/A"])
def test_a_patient_column_that_names_nobody_is_as_good_as_none(nobody):
    rows = table().with_columns(patient=pl.lit(nobody, pl.String))
    assert own_corpus("t", rows).fingerprint == own_corpus("t", table()).fingerprint


def test_a_malformed_dicom_id_is_not_printed(recwarn, caplog):
    file = dicom(np.asarray(picture(0)), "RGB", StudyInstanceUID=MARKER, SOPInstanceUID=MARKER, PatientID=MARKER * 9)
    save_dicom(file, "a.dcm")
    recwarn.clear()
    caplog.clear()
    assert own_corpus("t", table(1, image=["a.dcm"])).rows["patient"][0]
    assert MARKER not in caplog.text + repr([warning.message for warning in recwarn])


def test_the_source_says_whether_the_splits_are_the_users():
    assert own_corpus("t", table(split=["test"] * 4)).source.names_splits
    assert not own_corpus("t", table()).source.names_splits
