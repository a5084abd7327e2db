"""Each public function and class says what it takes and gives, and shows an example.

A name is public if a package's `__all__` lists it, or if the user docs import it or give its dotted path.
"""

import importlib
import inspect
import pkgutil
import re
from pathlib import Path

ROOT = Path(__file__).parent.parent
PACKAGES = ("seqa_core", "seqa_metrics", "seqa_datasets", "medbiasx_trainer", "seqa_bench")

_PACKAGE = f"(?:{'|'.join(PACKAGES)})"
IMPORT = re.compile(rf"^from ({_PACKAGE}[\w.]*) import ([\w, ]+)", re.MULTILINE)
DOTTED_PATH = re.compile(rf"(?<![\w/])(?<!from )(?<!-m ){_PACKAGE}(?:\.\w+)+")


def public_paths():
    for package in PACKAGES:
        for file in (ROOT / package).rglob("__init__.py"):
            if "__all__" in file.read_text(encoding="utf-8"):
                module = ".".join(file.parent.relative_to(ROOT).parts)
                yield from (f"{module}:{name}" for name in importlib.import_module(module).__all__)
    for page in [ROOT / "README.md", *(ROOT / "docs").glob("*.md")]:
        text = page.read_text(encoding="utf-8")
        for module, names in IMPORT.findall(text):
            yield from (f"{module}:{name.strip()}" for name in names.split(","))
        yield from DOTTED_PATH.findall(text)


def own_parameters(public):
    """Those of a function, or those that a class declares itself and does not inherit."""
    if inspect.isclass(public):
        fields = list(inspect.get_annotations(public))
        if getattr(public, "_is_protocol", False):
            return []
        if "__dataclass_fields__" in vars(public) or "_fields" in vars(public):
            return [name for name in fields if name in inspect.signature(public).parameters]
        if "__init__" not in vars(public):
            return []
    return [name for name in inspect.signature(public).parameters if name != "self"]


def gaps(public):
    """What the docstring of a function or class lacks."""
    text = public.__doc__ or ""
    _, _, arguments = text.partition("Args:")
    described = {
        name for names in re.findall(r"^ +([\w*, ]+):", arguments, re.MULTILINE) for name in re.findall(r"\w+", names)
    }
    for field in getattr(public, "__dataclass_fields__", {}).values():
        if field.metadata.get("help"):  # As in `TrainingArguments`, whose `--help` shows it.
            described.add(field.name)
    found = [f"the argument {name}" for name in own_parameters(public) if name not in described]
    gives_a_result = not inspect.isclass(public) and inspect.signature(public).return_annotation not in (None, "None")
    if gives_a_result and "Returns:" not in text:
        found.append("Returns:")
    if ">>>" not in text and "Example:" not in text:
        found.append("an example")
    return found


def test_every_public_name_has_its_arguments_its_result_and_an_example():
    named = (pkgutil.resolve_name(path) for path in set(public_paths()))
    public = {
        f"{each.__module__}.{each.__qualname__}": each
        for each in named
        if inspect.isclass(each) or inspect.isroutine(each)
    }
    assert "seqa_metrics.consistency.tar_sc" in public and "seqa_bench.evaluation.testing.evaluate_models" in public
    lacking = [f"{path} lacks {', '.join(gaps(each))}" for path, each in sorted(public.items()) if gaps(each)]
    assert not lacking, "\n".join(lacking)


def test_a_bare_docstring_is_found_lacking():
    def double(number: int) -> int:
        """Twice the number."""

    assert gaps(double) == ["the argument number", "Returns:", "an example"]
