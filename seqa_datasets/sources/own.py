"""Users' own data: a table with image paths, a folder with a table for each split, or a dataset on the Hub."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import polars as pl

from seqa_core.errors import SeqaError, first_line
from seqa_core.quiet import without_loading_bars
from seqa_core.rows import image_paths
from seqa_datasets.corpus import Corpus
from seqa_datasets.sources.embedded import BATCH_ROWS, check_downloaded, unpack_images
from seqa_datasets.sources.image_search import ImageSearch
from seqa_datasets.sources.own_corpus import own_corpus
from seqa_datasets.sources.own_rows import read_rows
from seqa_datasets.sources.own_tables import Part, check_one_table_a_split, local_parts


def read_local(
    path: Path, image_folders: Sequence[Path], mapping: Mapping[str, str], keep: Sequence[str] = ()
) -> Corpus:
    """Read a user's table, or a folder of tables that are named after their splits.

    Args:
        path: The table or the folder.
        image_folders: Where to look for images first. Each must hold some.
        mapping: The user's own choice of columns, from our name to theirs.
        keep: Columns to carry along although they may identify a patient.
    """
    search = ImageSearch(image_folders)
    rows = read_rows(local_parts(path, mapping), mapping, search)
    search.check_folders_were_used()
    return own_corpus(path.stem if path.is_file() else path.resolve().name, rows, keep=keep)


def read_hub(repo: str, mapping: Mapping[str, str], keep: Sequence[str] = ()) -> Corpus:
    """Read a dataset on the Hub that holds its images. `repo` is `OWNER/NAME`, or `OWNER/NAME:CONFIG`."""
    import datasets
    from huggingface_hub import constants

    repo, _, config = repo.partition(":")
    try:
        with without_loading_bars(datasets.logging):
            dataset = datasets.load_dataset(repo, config or None)
    except (OSError, ValueError, RuntimeError, datasets.exceptions.DatasetsError) as error:
        cause = first_line(error)
        hint = f" Name one as {repo}:CONFIG." if "Config name is missing" in cause else ""
        raise SeqaError(f"{repo} is no local path, and cannot be loaded from the Hub: {cause}{hint}") from None
    parts = []
    for name, part in dataset.items():
        for column, feature in part.features.items():
            if isinstance(feature, datasets.ClassLabel):
                names = [feature.int2str(label) if label is not None and label >= 0 else "" for label in part[column]]
                part = part.remove_columns(column).add_column(column, names)
        table = unpack_images(part.with_format("arrow").iter(BATCH_ROWS), repo)
        is_undivided = len(dataset) == 1 and name == "train"
        parts.append(Part(f"{repo}, split {name}", table, None if is_undivided else str(name)))
    check_one_table_a_split(repo, list(map(str, dataset)))
    rows = read_rows(parts, mapping, None)
    check_downloaded(pl.Series(image_paths(rows)), repo, constants.HF_HUB_CACHE, datasets.config.HF_DATASETS_CACHE)
    return own_corpus(repo.rpartition("/")[2], rows, keep=keep, credit=f"From `{repo}` on the Hugging Face Hub.")
