"""A dataset as it is stored on the Hub: a few Parquet files, or shards, that hold the images.

To a reader, each row has its image's bytes, which is the form that the Hub's viewer shows. In the file, Parquet's
dictionary encoding stores those bytes once for each row group.
"""

import base64
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq

from seqa_core.errors import SeqaError, first_line
from seqa_core.notes import log, progress
from seqa_core.rows import image_paths
from seqa_datasets.corpus import Corpus
from seqa_datasets.row_groups import POSITION, RowGroup, arrange, stored_bytes
from seqa_datasets.sources.embedded import ImageStore
from seqa_datasets.stored_forms import arrow_table, image_name

FOLDER = "shards"
SHARD_BYTES = 256 << 20
MOST_SHARDS = 40
"""The shards of a large dataset grow instead, so that one commit of under 100 files can replace them all."""
LOAD_BATCH_BYTES = 32 << 20
MOST_LOAD_BATCH_ROWS = 1000

_BYTES_COLUMNS = ["image.bytes", "more_images.list.element.bytes"]
_LARGEST_PAGE = (1 << 31) - 1


@dataclass(frozen=True)
class Shards:
    """What the card and the manifest say of a dataset's shards."""

    names: dict[str, list[str]]
    """Each split's files, in order."""
    expanded_bytes: int
    """The size of the images when each row has its own copy, as in the cache of `load_dataset`."""
    batch_rows: int
    """How many rows `load_dataset` should read at once. Left alone, it would expand a whole row group in memory."""
    sorted_splits: list[str]
    """The splits whose rows are sorted by image."""


def write_shards(corpus: Corpus, folder: Path) -> Shards:
    """Write a dataset's rows and images as shards. The same dataset always gives the same bytes.

    Args:
        corpus: A dataset whose images are JPEG or PNG files with no metadata, as those of a dataset folder are.
        folder: Where to make the subfolder `FOLDER`.

    Returns:
        The files' names, and what it takes to load them.

    Example:
        `write_shards(seqa_datasets.read("seqa/demo"), Path("upload")).names["test"]`
    """
    if POSITION in corpus.rows.columns:
        raise SeqaError(f"The column name {POSITION} is reserved on the Hub. Rename that column, and build again.")
    sizes = {path: Path(path).stat().st_size for path in image_paths(corpus.rows)}
    arranged = {split: arrange(corpus.split(split), sizes) for split in corpus.splits}
    sorted_splits = [split for split, (rows, _) in arranged.items() if POSITION in rows.columns]
    all_groups = [group for _, groups in arranged.values() for group in groups]
    shard_bytes = max(SHARD_BYTES, stored_bytes(all_groups) // MOST_SHARDS)

    (folder / FOLDER).mkdir(parents=True)
    names: dict[str, list[str]] = {}
    for split, (rows, groups) in arranged.items():
        if split in sorted_splits:
            log.info(f"To store each image once, {split} goes up sorted by image. {POSITION} has the rows' order.")
        elif sorted_splits:  # `load_dataset` needs the same columns in every split.
            rows = rows.with_columns(pl.int_range(pl.len()).alias(POSITION))
        names[split] = []
        for number, shard in enumerate(progress(_fill_shards(groups, shard_bytes), f"Packing {split}")):
            names[split].append(f"{FOLDER}/{split}-{number:05}.parquet")
            _write_shard(rows, shard, folder / names[split][-1])

    widest_row = max(group.expanded_bytes // group.length for group in all_groups)
    batch_rows = max(1, min(MOST_LOAD_BATCH_ROWS, LOAD_BATCH_BYTES // widest_row))
    return Shards(names, sum(group.expanded_bytes for group in all_groups), batch_rows, sorted_splits)


def read_shards(paths: Sequence[Path]) -> pl.DataFrame:
    """Read one split. Each image is put in the cache once, and is never repeated in memory.

    Args:
        paths: The split's shards, in order.

    Returns:
        The rows in the dataset's own order, with paths in `image` and `more_images`.

    Example:
        `read_shards([Path("upload/shards/test-00000.parquet")])`
    """
    store = ImageStore()
    parts = []
    for path in progress(paths, "Unpacking images"):
        try:
            metadata = pq.read_metadata(path)
            images = [column.path for column in metadata.schema if column.path in _BYTES_COLUMNS]
            with pq.ParquetFile(path, metadata=metadata, read_dictionary=images) as shard:
                for number in range(shard.num_row_groups):
                    parts.append(_with_image_paths(shard.read_row_group(number), store))
        except (OSError, KeyError, pa.ArrowException) as error:
            raise SeqaError(f"{path} cannot be read ({first_line(error)}). Download it again.") from None
    rows = pl.concat(parts)
    if POSITION in rows.columns:
        return rows.sort(POSITION).drop(POSITION)
    return rows


def _fill_shards(groups: Sequence[RowGroup], shard_bytes: int) -> list[list[RowGroup]]:
    """Every shard but a split's last holds at least `shard_bytes`."""
    shards: list[list[RowGroup]] = [[]]
    for group in groups:
        if stored_bytes(shards[-1]) >= shard_bytes:
            shards.append([])
        shards[-1].append(group)
    return shards


def _write_shard(rows: pl.DataFrame, groups: Sequence[RowGroup], path: Path) -> None:
    schema = _with_image_bytes(rows.head(1)).schema
    with pq.ParquetWriter(
        path,
        schema,
        compression="zstd",
        dictionary_pagesize_limit=_LARGEST_PAGE,  # Past its limit, the writer would repeat the bytes in each row.
        write_statistics=[name for name in rows.columns if name not in ("image", "more_images")],
        write_page_index=True,  # The viewer then fetches only the pages that it shows.
        store_schema=False,
    ) as writer:
        for group in groups:
            writer.write_table(_with_image_bytes(rows.slice(group.start, group.length)))
        writer.add_key_value_metadata(_schema_for_readers(rows))


def _schema_for_readers(rows: pl.DataFrame) -> dict[bytes, bytes]:
    """Parquet metadata that gives the image columns the type that `datasets` expects, in place of dictionaries."""
    import datasets

    features = datasets.Features.from_arrow_schema(arrow_table(rows.head(0)).schema)
    features["image"] = datasets.Image()
    if "more_images" in features:
        features["more_images"] = datasets.List(datasets.Image())
    declared = features.arrow_schema
    return {**declared.metadata, b"ARROW:schema": base64.b64encode(declared.serialize())}


def _with_image_bytes(rows: pl.DataFrame) -> pa.Table:
    table = arrow_table(rows)
    images = _image_column(rows["image"])
    table = table.set_column(table.column_names.index("image"), "image", images)
    if "more_images" in rows.columns:
        paths = table["more_images"].combine_chunks()
        more_images = pa.ListArray.from_arrays(paths.offsets, _image_column(pl.Series(paths.values)))
        table = table.set_column(table.column_names.index("more_images"), "more_images", more_images)
    return table


def _image_column(paths: pl.Series) -> pa.StructArray:
    """The `bytes` and `path` of each image, as a dictionary of the distinct ones."""
    encoded = paths.to_arrow().dictionary_encode()
    contents = [Path(path).read_bytes() for path in encoded.dictionary.to_pylist()]
    names = [image_name(content) for content in contents]
    fields = {
        "bytes": pa.DictionaryArray.from_arrays(encoded.indices, pa.array(contents, pa.binary())),
        "path": pa.array(names, pa.string()).take(encoded.indices),
    }
    return pa.StructArray.from_arrays(list(fields.values()), names=list(fields))


def _with_image_paths(table: pa.Table, store: ImageStore) -> pl.DataFrame:
    paths = _stored_paths(table["image"].combine_chunks(), store)
    table = table.set_column(table.column_names.index("image"), "image", paths)
    if "more_images" in table.column_names:
        images = table["more_images"].combine_chunks()
        more_paths = pa.ListArray.from_arrays(images.offsets, _stored_paths(images.values, store))
        table = table.set_column(table.column_names.index("more_images"), "more_images", more_paths)
    return pl.DataFrame(table)


def _stored_paths(images: pa.StructArray, store: ImageStore) -> pa.Array:
    contents = images.field("bytes")
    paths = [store.add(content.as_py()) for content in contents.dictionary]
    return pa.array(paths, pa.string()).take(contents.indices)
