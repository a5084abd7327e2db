"""Users' own data: a table with image paths, a folder with a table for each split, or a dataset on the Hub."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import polars as pl

from seqa_core.columns import NAMES, all_names, standard_columns
from seqa_core.errors import SeqaError, first_line
from seqa_core.tables import SUFFIXES, read_table
from seqa_datasets.corpus import Corpus
from seqa_datasets.sources.embedded import BATCH_ROWS, check_downloaded, read_parquet, unpack_images
from seqa_datasets.sources.own_corpus import own_corpus, split_named

COLUMNS = NAMES | {
    "image": (
        "image",
        "image_path",
        "img_path",
        "file_name",
        "filename",
        "image_file",
        "image_name",
        "img_name",
        "img",
        "path",
        "file",
        "image_id",
        "img_id",
    ),
    "split": ("split", "set", "subset", "partition"),
}


def read_local(
    path: Path, image_folders: Sequence[Path], mapping: Mapping[str, str], keep: Sequence[str] = ()
) -> Corpus:
    if path.is_file():
        return own_corpus(path.stem, _local_rows(path, image_folders, mapping), keep=keep)
    files = sorted(
        file for pattern in ("*", "data/*") for file in path.glob(pattern) if file.suffix.lower() in SUFFIXES
    )
    splits = {file: split for file in files if (split := split_named(file.stem))}
    if not splits:
        raise SeqaError(
            f"{path} holds no dataset that seqa wrote, and no tables named after splits, such as train.csv."
        )
    tables = [_local_rows(file, image_folders, mapping).with_columns(split=pl.lit(splits[file])) for file in splits]
    return own_corpus(path.resolve().name, pl.concat(tables, how="diagonal"), keep=keep)


def read_hub(repo: str, mapping: Mapping[str, str], keep: Sequence[str] = ()) -> Corpus:
    import datasets
    from huggingface_hub import constants

    try:
        dataset = datasets.load_dataset(repo)
    except (OSError, ValueError, RuntimeError, datasets.exceptions.DatasetsError) as error:
        cause = first_line(error)
        raise SeqaError(f"{repo} is no local path, and cannot be loaded from the Hub: {cause}") from None
    tables = []
    for name, part in dataset.items():
        for column, feature in part.features.items():
            if isinstance(feature, datasets.ClassLabel):
                names = [feature.int2str(label) if label >= 0 else "" for label in part[column]]
                part = part.remove_columns(column).add_column(column, names)
        table = unpack_images(part.with_format("arrow").iter(BATCH_ROWS), repo)
        table = standard_columns(table, COLUMNS, mapping, ("image", "question", "answer"), repo)
        check_downloaded(table["image"], repo, constants.HF_HUB_CACHE, datasets.config.HF_DATASETS_CACHE)
        tables.append(table.with_columns(split=pl.lit(name)) if len(dataset) > 1 or name != "train" else table)
    rows, credit = pl.concat(tables, how="diagonal"), f"From `{repo}` on the Hugging Face Hub."
    return own_corpus(repo.rpartition("/")[2], rows, keep=keep, credit=credit)


def _local_rows(path: Path, image_folders: Sequence[Path], mapping: Mapping[str, str]) -> pl.DataFrame:
    table = read_parquet(path) if path.suffix.lower() == ".parquet" else read_table(path, all_names(COLUMNS, mapping))
    table = standard_columns(table, COLUMNS, mapping, ("image", "question", "answer"), path)
    names = table["image"].fill_null("").str.strip_chars().str.replace_all("\\", "/", literal=True)
    if (names == "").any():
        raise SeqaError(f"{path}: data row {names.to_list().index('') + 1} names no image.")
    folders = [*image_folders, *(path.parent / child for child in ("", "images", "imgs"))]
    paths = {name: _find_image(name, folders) for name in names.unique(maintain_order=True)}
    return table.with_columns(image=names.replace_strict(paths))


def _find_image(name: str, folders: Sequence[Path]) -> str:
    for path in (folder / f"{name}{suffix}" for folder in folders for suffix in ("", ".jpg", ".png", ".jpeg")):
        if path.is_file():
            return str(path.resolve())
    raise SeqaError(f"Image {name} is missing: it is not in {folders[0]}. Give its folder with --from.")
