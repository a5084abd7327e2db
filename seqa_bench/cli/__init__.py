"""The `seqa` command. It only parses, calls and prints, and each command imports what it needs when it runs."""

import gc
import io
import os
import sys

import typer

from seqa_bench.cli import data, results, sharing, testing, training
from seqa_core import SeqaError
from seqa_core.notes import show_notes

OBJECTS_BETWEEN_COLLECTIONS = 50_000
"""At Python's own 700, the garbage collector takes a fifth of the time of importing torch or reading many rows."""

app = typer.Typer(
    help="Measure and fix how medical VQA models react to rewording and to language priors. Start with `seqa eval`.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode="markdown",
    context_settings={"help_option_names": ["-h", "--help"]},
)
app.command("eval")(testing.evaluate)
for command in (
    training.run,
    data.build,
    data.split,
    data.augment,
    training.train,
    testing.predict,
    results.score,
    results.audit,
    sharing.export,
    sharing.push,
    sharing.publish,
):
    app.command()(command)


def main() -> None:
    gc.set_threshold(OBJECTS_BETWEEN_COLLECTIONS)
    show_notes()
    if isinstance(sys.stdout, io.TextIOWrapper):  # On Windows, a redirected output cannot hold every path's letters.
        sys.stdout.reconfigure(errors="backslashreplace")
    os.environ.setdefault("TRANSFORMERS_VERBOSITY", "error")
    try:
        app()
    except Exception as error:
        # Libraries written in Rust report a failed write, such as on a full disk, under their own error types.
        if not isinstance(error, SeqaError | OSError) and "(os error " not in str(error):
            raise
        sys.exit(f"Error: {error}")
