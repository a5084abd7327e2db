"""Replies on disk, stored as they arrive, so that a killed or repeated job pays for nothing twice."""

import sqlite3
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing, contextmanager
from typing import Any

import orjson

from seqa_core.cache import cache_folder
from seqa_core.errors import SeqaError

FORMAT_VERSION = 1


class ReplyStore:
    """JSON values by key, in one SQLite file that threads and processes may share."""

    def __init__(self) -> None:
        self.path = cache_folder("llm") / f"replies-v{FORMAT_VERSION}.sqlite"
        with self._transaction() as database:
            database.execute("CREATE TABLE IF NOT EXISTS replies (key TEXT PRIMARY KEY, value BLOB NOT NULL)")

    def get(self, keys: Iterable[str]) -> dict[str, Any]:
        """The values of those keys that are stored."""
        query = "SELECT key, value FROM replies WHERE key IN (SELECT value FROM json_each(?))"
        with self._transaction() as database:
            rows = database.execute(query, [orjson.dumps(list(keys)).decode()])
            return {key: orjson.loads(value) for key, value in rows}

    def put(self, values: Mapping[str, Any], replace: bool = False) -> None:
        """Store all of the values, or none. A key keeps its first value, unless `replace` is true."""
        rows = [(key, orjson.dumps(value)) for key, value in values.items()]
        with self._transaction() as database:
            database.executemany(f"INSERT OR {'REPLACE' if replace else 'IGNORE'} INTO replies VALUES (?, ?)", rows)

    @contextmanager
    def _transaction(self) -> Iterator[sqlite3.Connection]:
        try:
            with closing(sqlite3.connect(self.path, timeout=60)) as database, database:
                yield database
        except (sqlite3.Error, orjson.JSONDecodeError) as error:
            raise SeqaError(
                f"The reply store {self.path} cannot be used ({error}). If damaged, move it away."
            ) from None
