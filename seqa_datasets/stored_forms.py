"""The forms that `datasets` needs of stored rows and images, in a dataset folder and on the Hub alike."""

import polars as pl
import pyarrow as pa
import xxhash

from seqa_core.image_metadata import JPEG_START


def arrow_table(rows: pl.DataFrame) -> pa.Table:
    """Rows as `datasets` takes them: in a list of images it allows neither a null nor Polars' large lists."""
    if "more_images" in rows.columns:
        rows = rows.with_columns(pl.col("more_images").fill_null([]))
    table = rows.to_arrow()
    fields = []
    for field in table.schema:
        if pa.types.is_large_list(field.type):
            field = field.with_type(pa.list_(pa.string()))
        fields.append(field)
    return table.cast(pa.schema(fields))


def image_name(content: bytes) -> str:
    """The file name of a JPEG or PNG image: its hash, and the suffix by which `datasets` knows its kind."""
    suffix = "jpg" if content.startswith(JPEG_START) else "png"
    return f"{xxhash.xxh3_128_hexdigest(content)}.{suffix}"
