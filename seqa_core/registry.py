"""How models, probes, methods, paraphrasers and datasets are found by name, ours and the user's alike."""

import pkgutil
import re
import sys
from collections.abc import Mapping
from importlib.metadata import entry_points
from pathlib import Path
from typing import Any

from seqa_core.errors import SeqaError, first_line, unknown

_IMPORT_PATH = re.compile(r"[^\W\d][\w.]+:[^\W\d][\w.]*")


class Registry:
    """Finds one kind of thing by a built-in name, by an entry point's name, or as `package.module:Name`.

    Args:
        kind: What is found, such as `probe`. Other packages add theirs to the entry point group `seqa.probes`.
        built_in: Our own names. Each has its object, or its import path if it is slow to import.

    >>> Registry("rule", {"mean": "statistics:mean"}).find("mean")([1, 3])
    2
    """

    def __init__(self, kind: str, built_in: Mapping[str, Any]) -> None:
        self.kind = kind
        self.built_in = built_in

    @property
    def names(self) -> list[str]:
        """The built-in names, and then those of installed entry points."""
        return list({**self.built_in, **self._installed()})

    def knows(self, name: str) -> bool:
        """Whether the name is a built-in one, an entry point's, or has the form of an import path."""
        return name in self.built_in or bool(_IMPORT_PATH.fullmatch(name)) or name in self._installed()

    def find(self, name: Any) -> Any:
        """The object with this name. Anything but a string is taken to be the object itself."""
        if not isinstance(name, str):
            return name
        if name in self.built_in:
            found = self.built_in[name]
            return pkgutil.resolve_name(found) if isinstance(found, str) else found
        path = name if _IMPORT_PATH.fullmatch(name) else self._installed().get(name)
        if path is None:
            raise unknown(self.kind, name, self.names)
        # An installed command does not look in the current folder, which is where a user's own file usually is.
        if str(Path.cwd()) not in sys.path:
            sys.path.append(str(Path.cwd()))
        try:
            return pkgutil.resolve_name(path)
        except (ImportError, AttributeError) as error:
            raise SeqaError(f"Cannot import the {self.kind} {path}: {first_line(error)}") from None

    def _installed(self) -> dict[str, str]:
        return {point.name: point.value for point in entry_points(group=f"seqa.{self.kind}s")}
