"""Arguments and options that several commands take."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

NAMES = "demo, slake, slake-ld, slake-bias, vqa-rad, vqa-rad-ld, vqa-rad-bias, vqa-rad-framed, vqa-rad-human"

Data = Annotated[str, Argument(metavar="DATA", help=f"A dataset folder, or a name: {NAMES}.")]
Source = Annotated[
    list[Path] | None,
    Option("--from", help="A folder with the named dataset's source files; repeatable. Without it they download."),
]
Paraphraser = Annotated[str, Option(help="What writes the rewrites: rules.")]
Count = Annotated[int, Option(help="Rewrites for each question.")]
Method = Annotated[str, Option(help="The loss: ce, rmlvqa or medbiasx.")]
Seed = Annotated[int, Option(min=0, max=2**32 - 1, help="Seeds the weights and the order of the rows.")]
Epochs = Annotated[float | None, Option(min=0.001, help="Epochs, if not the default number.")]
Backbone = Annotated[str | None, Option(help="The image backbone, if not the default: a Hub id or a folder.")]
