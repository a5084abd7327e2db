"""Arguments and options that several commands take."""

import json
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, BadParameter, Option

NAMES = (
    "demo, slake, slake-ld, slake-bias, slake-mostly-yes, slake-mostly-no, vqa-rad, vqa-rad-ld, vqa-rad-bias, "
    "vqa-rad-framed, vqa-rad-human, path-vqa, path-vqa-ld"
)

Data = Annotated[str, Argument(metavar="DATA", help=f"A dataset folder, your own table, a Hub id, or a name: {NAMES}.")]
Source = Annotated[
    list[Path] | None,
    Option("--from", help="A folder with a named dataset's source files, or with your table's images; repeatable."),
]
Columns = Annotated[
    list[str] | None,
    Option("--column", metavar="OURS=YOURS", help="Name a column of your table, as in question=Frage; repeatable."),
]
Paraphraser = Annotated[
    str, Option(help="What writes the rewrites: bank, rules, gemini[:MODEL], openai:MODEL or package.module:Name.")
]
BaseUrl = Annotated[str | None, Option(help="The LLM server, as in http://localhost:8000/v1.", rich_help_panel="LLM")]
Concurrency = Annotated[int, Option(help="Requests in flight at once.", rich_help_panel="LLM")]
Rate = Annotated[
    int | None,
    Option(help="The most requests in any minute.", show_default="60, or no limit on localhost", rich_help_panel="LLM"),
]
Split = Annotated[str, Option(help="train, validation or test.")]
Count = Annotated[int, Option(help="Rewrites for each question.")]
Groups = Annotated[int | None, Option(min=1, help="Test on a fixed random sample of this many questions.")]
Prior = Annotated[
    str | None,
    Option(
        help="The answers that you expect in use, which picks our classifier's head: same (as in train), balanced or "
        "reversed; or average, the authors' rule. In fine-tuning, balanced turns image swaps on."
    ),
]


def column_mapping(pairs: list[str] | None) -> dict[str, str]:
    for pair in pairs or ():
        if "=" not in pair:
            raise BadParameter(f"{pair!r} must be a name, an equals sign and a value.")
    return {name.strip().lower(): value for name, _, value in (pair.partition("=") for pair in pairs or ())}


def settings(pairs: list[str] | None, **options: Any) -> dict[str, Any]:
    """`--set` values, with numbers and truth values read as such, and the options that were given."""
    given = {name: value for name, value in options.items() if value is not None}
    for name, text in column_mapping(pairs).items():
        if name in given:
            raise BadParameter(f"The setting {name} is given twice: by --set, and by an option of its own.")
        given[name] = text
        with suppress(ValueError):
            given[name] = json.loads(text.lower())
    return given
