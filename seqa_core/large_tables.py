"""A few columns of a large table. Polars reads a regular UTF-8 file many times faster than `read_table` does."""

import re
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

import polars as pl

from seqa_core.tables import JSON, SEPARATORS, SPREADSHEETS, column_name, read_table, without_empty_rows

LARGE_BYTES = 4 << 20
SAMPLES, SAMPLE_BYTES = 64, 1 << 16


def read_columns(path: Path, wanted: Collection[str]) -> pl.DataFrame:
    """As `read_table`, but columns that are not wanted may be left out. It takes over whatever is irregular."""
    if path.is_file() and path.stat().st_size >= LARGE_BYTES and path.suffix.lower() not in SPREADSHEETS:
        with suppress(pl.exceptions.PolarsError):
            scan = _scan(path, wanted)
            names = [name for name in scan.collect_schema() if column_name(name) in wanted]
            # With fewer, the first line may be a title, and a caller may need to know of the other columns.
            if len(names) > 2 and len(set(map(column_name, names))) == len(names):
                text = (pl.col(name).cast(pl.String).alias(column_name(name)) for name in names)
                return without_empty_rows(scan.select(text).collect(engine="streaming"), path)
    return read_table(path, wanted)


def _scan(path: Path, wanted: Collection[str]) -> pl.LazyFrame:
    if path.suffix.lower() == ".parquet":
        return pl.scan_parquet(path, glob=False)
    samples = _samples(path)
    if path.suffix.lower() not in JSON:
        header = samples[0].partition("\n")[0]
        return pl.scan_csv(path, separator=max(SEPARATORS, key=header.count), infer_schema=False, glob=False)
    if re.search(r'"\s*:\s*[{\[]', samples[0].replace('\\"', "")):  # Polars does not give nested values back as JSON.
        return pl.LazyFrame()
    keys = dict.fromkeys(key for sample in samples for key in re.findall(r'[{,]\s*"([\w -]+)"\s*:', sample))
    schema = {key: pl.String for key in keys if column_name(key) in wanted}
    return (
        pl.read_json(path, schema=schema).lazy()
        if samples[0].lstrip()[:1] == "["
        else pl.scan_ndjson(path, schema=schema)
    )


def _samples(path: Path) -> list[str]:
    """Stretches of text from all over the file, its start first."""
    with path.open("rb") as file:
        starts = range(0, path.stat().st_size, max(1, path.stat().st_size // SAMPLES))
        return [file.read(SAMPLE_BYTES).decode(errors="ignore") for _ in map(file.seek, starts)]
