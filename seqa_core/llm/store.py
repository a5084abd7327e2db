"""Replies on disk, stored as they arrive, so that a killed or repeated job pays for nothing twice."""

import sqlite3
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing, contextmanager
from typing import Any

import orjson

from seqa_core.cache import cache_folder
from seqa_core.errors import SeqaError

FORMAT_VERSION = 1
LOCK_TIMEOUT_SECONDS = 60
"""How long to wait for another thread or process that is writing."""


class ReplyStore:
    """JSON values by key, in one SQLite file under `SEQA_CACHE` that threads and processes may share.

    Example:
        store = ReplyStore()
        store.put({"first": ["Yes", "ok"]})
        store.get(["first", "second"])  # {"first": ["Yes", "ok"]}
    """

    def __init__(self) -> None:
        self.path = cache_folder("llm") / f"replies-v{FORMAT_VERSION}.sqlite"
        with self._transaction() as database:
            database.execute("CREATE TABLE IF NOT EXISTS replies (key TEXT PRIMARY KEY, value BLOB NOT NULL)")

    def get(self, keys: Iterable[str]) -> dict[str, Any]:
        """The values of those keys that are stored. The other keys are left out."""
        # The keys go as one JSON list, since SQLite limits the number of a query's parameters.
        query = "SELECT key, value FROM replies WHERE key IN (SELECT value FROM json_each(?))"
        with self._transaction() as database:
            rows = database.execute(query, [orjson.dumps(list(keys)).decode()])
            return {key: orjson.loads(value) for key, value in rows}

    def put(self, values: Mapping[str, Any], replace: bool = False) -> None:
        """Store all of the values, or none.

        Args:
            values: Any JSON values, by key.
            replace: Whether a key that is already stored takes the new value. By default it keeps its first.
        """
        on_conflict = "REPLACE" if replace else "IGNORE"
        rows = [(key, orjson.dumps(value)) for key, value in values.items()]
        with self._transaction() as database:
            database.executemany(f"INSERT OR {on_conflict} INTO replies VALUES (?, ?)", rows)

    @contextmanager
    def _transaction(self) -> Iterator[sqlite3.Connection]:
        """Each transaction has a connection of its own, since threads cannot share one."""
        try:
            with closing(sqlite3.connect(self.path, timeout=LOCK_TIMEOUT_SECONDS)) as database, database:
                yield database
        except (sqlite3.Error, orjson.JSONDecodeError) as error:
            raise SeqaError(
                f"The reply store {self.path} cannot be used ({error}). If damaged, move it away."
            ) from None
