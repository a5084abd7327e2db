import json
import random
from dataclasses import replace
from pathlib import Path

import polars as pl
import pyarrow.parquet as pq
import pytest
from datasets import load_dataset
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

import seqa_datasets
from seqa_core import SeqaError
from seqa_datasets import About, Corpus, row_groups, shards
from seqa_datasets.folder import write_hub_folder
from tests.hospital import picture


def built(shown, test_rows=0, **columns):
    """A dataset folder whose rows show the numbered pictures. Its last rows are its test split."""
    for number in set(shown):
        picture(number).save(f"{number}.png")
    images = [f"{number}.png" for number in shown]
    ids = [str(number) for number in range(len(shown))]
    rows = pl.DataFrame(
        {"id": ids, "image": images, "image_id": images, "question": "Is it?", "answer": ids, **columns}
    )
    splits = {"train": rows.head(rows.height - test_rows), "test": rows.tail(test_rows)}
    seqa_datasets.write_folder(Corpus.from_splits(About("mine", "Scans.", "Us.", "mit"), splits), Path("built"))
    return seqa_datasets.read("built")


def packed(corpus):
    write_hub_folder(corpus, Path("packed"))
    again = seqa_datasets.read("packed")
    assert (again.fingerprint, again.about, again.rows.schema) == (corpus.fingerprint, corpus.about, corpus.rows.schema)
    return load_dataset(str(Path("packed").resolve()))


def image_bytes_on_disk():
    total = 0
    for path in Path("packed/shards").iterdir():
        metadata = pq.read_metadata(path)
        for group in map(metadata.row_group, range(metadata.num_row_groups)):
            columns = map(group.column, range(group.num_columns))
            total += sum(column.total_uncompressed_size for column in columns if column.path_in_schema == "image.bytes")
    return total


def size(paths):
    return sum(Path(path).stat().st_size for path in paths)


def test_load_dataset_gives_the_same_as_from_the_folder():
    corpus = built(
        [0, 1, 0, 2],
        test_rows=1,
        more_images=[["1.png", "2.png"], None, ["0.png"], None],
        options=[["0", "x"], None, None, None],
        other_answers=[None, ["one"], None, None],
        weight=[1.5, None, 2.0, 3.0],
        bytes=["a", "", None, "d"],
    )
    ours, theirs = packed(corpus), load_dataset(str(Path("built").resolve()))
    for split in ("train", "test"):
        assert ours[split].features == theirs[split].features
        assert ours[split][:] == theirs[split][:]


def test_an_image_is_stored_once_even_past_the_usual_size_of_a_dictionary():
    corpus = built([0, 1] * 30)
    for number, path in enumerate(corpus.image_digests):
        Image.frombytes("RGB", (600, 600), random.Random(number).randbytes(600 * 600 * 3)).save(path)
    corpus = seqa_datasets.read("built")
    assert packed(corpus)["train"]["id"][:] == corpus.rows["id"].to_list()
    assert 2e6 < image_bytes_on_disk() < 1.01 * size(corpus.image_digests)


def test_scattered_rows_are_sorted_by_image_and_read_back_in_their_order(monkeypatch):
    corpus = built([*range(12)] * 5 + [0], test_rows=1)
    monkeypatch.setattr(row_groups, "MOST_STORED_BYTES", size(corpus.image_digests) // 4)
    monkeypatch.setattr(shards, "SHARD_BYTES", size(corpus.image_digests) // 3)
    train = packed(corpus)["train"]
    assert len(list(Path("packed/shards").glob("train-*"))) > 1
    assert train["image_id"][:5] == ["0.png"] * 5
    assert train.sort("seqa_row")["id"][:] == corpus.split("train")["id"].to_list()
    assert image_bytes_on_disk() < 1.25 * size(corpus.image_digests)
    assert "The rows of train are stored sorted by image" in Path("packed/README.md").read_text()


def test_the_shards_of_a_large_dataset_grow_so_that_they_stay_few(monkeypatch):
    for name, value in {"SHARD_BYTES": 1, "MOST_SHARDS": 3}.items():
        monkeypatch.setattr(shards, name, value)
    monkeypatch.setattr(row_groups, "MOST_STORED_BYTES", 1)
    packed(built(range(12)))
    assert 2 <= len(list(Path("packed/shards").iterdir())) <= 4


@given(st.lists(st.integers(0, 9), min_size=1, max_size=60), st.lists(st.integers(1, 60), min_size=10, max_size=10))
def test_groups_hold_every_row_and_keep_to_their_limits(shown, megabytes):
    sizes = {str(number): size << 20 for number, size in enumerate(megabytes)}
    rows = pl.DataFrame({"image": list(map(str, shown)), "number": range(len(shown))})
    ordered, groups = row_groups.arrange(rows, sizes)
    parts = [ordered.slice(group.start, group.length) for group in groups]
    assert pl.concat(parts).equals(ordered) and ordered.sort("number").select(rows.columns).equals(rows)
    for part in parts:
        assert 0 < sum(sizes[path] for path in set(part["image"])) <= row_groups.MOST_STORED_BYTES
        assert sum(sizes[path] for path in part["image"]) < 2**31


def test_a_damaged_or_missing_shard_is_named():
    write_hub_folder(built([0, 1]), Path("packed"))
    shard = Path("packed/shards/train-00000.parquet")
    shard.write_bytes(shard.read_bytes()[:-20])
    with pytest.raises(SeqaError, match=r"train-00000\.parquet cannot be read"):
        seqa_datasets.read("packed")
    shard.unlink()
    with pytest.raises(SeqaError, match=r"train-00000\.parquet cannot be read"):
        seqa_datasets.read("packed")


def test_a_damaged_image_within_a_shard_is_refused_when_read():
    corpus = built([0, 1])
    image = Path(corpus.rows["image"][0])
    image.write_bytes(image.read_bytes()[:60])
    write_hub_folder(corpus, Path("packed"))
    with pytest.raises(SeqaError):
        seqa_datasets.read("packed")


def test_a_manifest_cannot_point_outside_its_folder():
    write_hub_folder(built([0]), Path("packed"))
    manifest = Path("packed/seqa.json")
    manifest.write_text(json.dumps(json.loads(manifest.read_text()) | {"shards": {"test": ["../built/train.parquet"]}}))
    with pytest.raises(SeqaError, match="outside"):
        seqa_datasets.read("packed")


def test_a_column_with_the_reserved_name_is_refused():
    corpus = built([0])
    with pytest.raises(SeqaError, match="seqa_row is reserved"):
        write_hub_folder(replace(corpus, rows=corpus.rows.with_columns(seqa_row=pl.lit("x"))), Path("packed"))
