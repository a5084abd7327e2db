import shutil
from pathlib import Path

import polars as pl
import pytest
from datasets import load_dataset
from PIL import Image

import seqa_datasets
from seqa_core import SeqaError
from tests.hospital import MARKER, format_1_folder, picture, save_marked


def test_plain_datasets_and_our_builder_give_the_same_rows(slake_files):
    folder = seqa_datasets.build("slake-ld", slake_files)
    plain, ours = load_dataset("seqa/slake-ld"), seqa_datasets.load("slake-ld")
    assert list(plain) == list(ours) == ["train", "validation", "test"]
    assert plain["test"].features == ours["test"].features
    assert plain["test"].num_rows == 22
    assert plain["test"].remove_columns("image")[:] == ours["test"].remove_columns("image")[:]
    assert plain["test"][3]["image"].tobytes() == Image.open(slake_files / "imgs/xmlab2/source.jpg").tobytes()
    assert len(list((folder / "images").iterdir())) == 3
    card = (folder / "README.md").read_text()
    assert all(fact in card for fact in ("Liu et al.", "cc-by-4.0", "| test | 22 |", "| Originals | 2.00 |"))


def test_a_rebuild_is_never_answered_from_a_cache(slake_files):
    for answer, shade in (("None", 0), ("Left", 0), ("Left", 255)):
        test = slake_files / "test.json"
        test.write_text(test.read_text().replace("None", answer))
        Image.new("L", (8, 8), shade).save(slake_files / "imgs/xmlab2/source.jpg")
        seqa_datasets.build("slake", slake_files)
        for dataset in (load_dataset("seqa/slake"), seqa_datasets.load("slake", slake_files)):
            row = dataset["test"][1]
            assert (row["answer"], row["image"].getpixel((0, 0))) == (answer, shade)


def test_a_failed_build_leaves_the_old_folder(slake_files):
    before = seqa_datasets.read(seqa_datasets.build("slake", slake_files)).fingerprint
    (slake_files / "imgs/xmlab1/source.jpg").write_bytes(b"broken")
    with pytest.raises(SeqaError, match="xmlab1"):
        seqa_datasets.build("slake", slake_files)
    assert seqa_datasets.read("seqa/slake").fingerprint == before


def test_a_moved_folder_still_loads_and_can_be_augmented_in_place(slake_files):
    seqa_datasets.load(seqa_datasets.build("slake", slake_files))
    shutil.move("seqa/slake", "moved")
    assert seqa_datasets.load("moved")["test"][0]["image"].size == (64, 64)
    seqa_datasets.write_folder(seqa_datasets.augment(seqa_datasets.read("moved")), Path("moved"))
    assert seqa_datasets.load("moved")["test"].num_rows == 22


def test_only_the_images_that_changed_in_a_folder_are_decoded_again(slake_files, monkeypatch):
    folder = seqa_datasets.build("slake", slake_files)
    with monkeypatch.context() as patch:
        patch.delattr(Image, "open")
        assert seqa_datasets.read(folder).splits == ["train", "validation", "test"]
    image = next((folder / "images").iterdir())
    image.write_bytes(image.read_bytes()[:-20])
    with pytest.raises(SeqaError, match=image.name):
        seqa_datasets.read(folder)
    image.unlink()
    with pytest.raises(SeqaError, match=image.name):
        seqa_datasets.read(folder)


def test_a_folders_rows_cannot_point_outside_it(slake_files):
    path = seqa_datasets.build("slake", slake_files) / "test.parquet"
    pl.read_parquet(path).with_columns(file_name=pl.lit("../../source/imgs/xmlab0/source.jpg")).write_parquet(path)
    with pytest.raises(SeqaError, match="outside"):
        seqa_datasets.read("seqa/slake")


def test_slake_ld_is_barely_larger_than_its_images(real_data):
    def size(folder):
        return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file())

    assert size(seqa_datasets.build("slake-ld", real_data / "slake")) < 1.2 * size(real_data / "slake" / "imgs")


def test_an_edited_card_survives_rebuilds_that_are_still_seen(slake_files):
    card = seqa_datasets.build("slake", slake_files) / "README.md"
    card.write_text(card.read_text().replace('license: "cc-by-4.0"', "license: mit") + "\nMy own words.\n")
    for answer in ("Left", "Right"):
        test = slake_files / "test.json"
        test.write_text(test.read_text().replace("None", answer).replace("Left", answer))
        seqa_datasets.build("slake", slake_files)
        assert load_dataset("seqa/slake")["test"][1]["answer"] == answer
        assert "My own words." in card.read_text() and "license: mit" in card.read_text()
    assert "cc-by-4.0" in card.with_name("README.new.md").read_text()
    card.unlink()
    seqa_datasets.build("slake", slake_files)
    assert "My own words." not in card.read_text() and not card.with_name("README.new.md").exists()


def test_a_card_of_format_1_is_put_aside_for_good(slake_files):
    folder = format_1_folder(Path("old"))
    for _ in range(2):
        seqa_datasets.build("slake", slake_files, folder)
    assert (folder / "README.old.md").read_text() == f"# {MARKER}"


def test_a_published_datasets_images_lose_their_metadata_too(slake_files):
    save_marked(picture(0), slake_files / "imgs/xmlab0/source.jpg")
    folder = seqa_datasets.build("slake", slake_files)
    assert not any(MARKER.encode() in path.read_bytes() for path in (folder / "images").iterdir())
    assert seqa_datasets.read(folder).fingerprint in (folder / "seqa.json").read_text()


@pytest.mark.parametrize("names", [["a.png"], ["a.png", "b.jpg"]])
def test_a_folder_with_one_image_of_each_kind_loads(names):
    for seed, name in enumerate(names):
        picture(seed).save(name)
    pl.DataFrame({"image": names, "question": "Is it?", "answer": "yes", "split": "test"}).write_csv("t.csv")
    assert len(load_dataset(str(seqa_datasets.build("t.csv")))["test"]["image"]) == len(names)
