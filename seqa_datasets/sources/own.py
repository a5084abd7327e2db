"""Users' own data: a table with image paths, a folder with a table for each split, or a dataset on the Hub."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path

import polars as pl

from seqa_core.cache import file_digest
from seqa_core.columns import NAMES, all_names, standard_columns
from seqa_core.errors import SeqaError, first_line
from seqa_core.notes import log
from seqa_core.tables import SUFFIXES, read_table
from seqa_datasets.corpus import About, Corpus
from seqa_datasets.sources.embedded import BATCH_ROWS, check_downloaded, read_parquet, unpack_images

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
SPLIT_NAMES = {"train": "train|training", "validation": "val|valid|validate|validation|dev", "test": "test|testing"}
HELD_OUT_SHARES = {"test": 0.2, "validation": 0.1}


def read_local(path: Path, image_folders: Sequence[Path], mapping: Mapping[str, str]) -> Corpus:
    if path.is_file():
        return _corpus(path.stem, [_local_rows(path, image_folders, mapping)])
    files = sorted(
        file for pattern in ("*", "data/*") for file in path.glob(pattern) if file.suffix.lower() in SUFFIXES
    )
    splits = {file: split for file in files if (split := _split_named(file.stem))}
    if not splits:
        raise SeqaError(
            f"{path} holds no dataset that seqa wrote, and no tables named after splits, such as train.csv."
        )
    tables = [_local_rows(file, image_folders, mapping).with_columns(split=pl.lit(splits[file])) for file in splits]
    return _corpus(path.resolve().name, tables)


def read_hub(repo: str, mapping: Mapping[str, str]) -> Corpus:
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
    return _corpus(repo.rpartition("/")[2], tables, credit=f"From `{repo}` on the Hugging Face Hub.")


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


def _corpus(name: str, tables: Sequence[pl.DataFrame], credit: str = "No source was stated.") -> Corpus:
    rows = pl.concat(tables, how="diagonal")
    content = rows["image"].replace_strict({path: file_digest(Path(path)) for path in rows["image"].unique()})
    notes: tuple[str, ...] = ()
    if "split" in rows.columns:
        rows = rows.with_columns(pl.col("split").replace_strict(_split_spellings(name, rows["split"])))
    else:
        rows, notes = rows.with_columns(split=_split_by_image(content)), ("Split 70 / 10 / 20 by image content.",)
        log.info(f"{name} names no splits. {notes[0]}")
    if "image_id" not in rows.columns:
        rows = rows.with_columns(image_id=content)  # A file's name or path may identify a patient.
    if "id" not in rows.columns:
        rows = rows.with_columns(id=pl.format("{}-{}", "split", pl.int_range(pl.len()).over("split")))
    elif rows["id"].is_duplicated().any() and not rows.select("split", "id").is_duplicated().any():
        rows = rows.with_columns(
            pl.format("{}-{}", "split", c).alias(c) for c in ("id", "group_id") if c in rows.columns
        )
    if "question_type" in rows.columns and "origin" not in rows.columns:
        rows = rows.rename(
            {"question_type": "source_question_type" if "content_type" in rows.columns else "content_type"}
        )
    about = About(name, "A visual question answering dataset.", credit, "unknown", notes)
    return Corpus.from_splits(about, {str(split): part for (split,), part in rows.group_by("split")})


def _split_named(text: str) -> str | None:
    words = re.split(r"[\W_]+", text.lower())
    found = [split for split, names in SPLIT_NAMES.items() if any(re.fullmatch(f"({names})(set)?", w) for w in words)]
    return found[0] if len(found) == 1 else None


def _split_spellings(name: str, column: pl.Series) -> dict[str, str | None]:
    spellings = {value: _split_named(value or "") for value in column.unique(maintain_order=True)}
    for value in (value for value, split in spellings.items() if not split):
        raise SeqaError(f"{name} has a split called {value or ''!r}. Each row's must be train, validation or test.")
    return spellings


def _split_by_image(content: pl.Series) -> pl.Series:
    """Hashes are as good as random, so their order is a shuffle that does not depend on the rows' order."""
    images = content.unique().sort().to_list()
    names = [split for split, share in HELD_OUT_SHARES.items() for _ in range(int(share * len(images) + 0.6))]
    return content.replace_strict(dict(zip(images, names, strict=False)), default="train", return_dtype=pl.String)
