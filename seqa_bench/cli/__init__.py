"""The `seqa` command. It only parses, calls and prints, and each command imports what it needs when it runs."""

import logging
import os
import sys

import typer

from seqa_bench.cli import data, models, results, sharing
from seqa_core import SeqaError
from seqa_core.notes import log

app = typer.Typer(
    help="Measure and fix how medical VQA models react to rewording and to language priors. Start with `seqa run`.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode="markdown",
    context_settings={"help_option_names": ["-h", "--help"]},
)
for command in (
    models.run,
    data.build,
    data.split,
    data.augment,
    models.train,
    models.predict,
    results.score,
    results.audit,
    sharing.export,
    sharing.push,
):
    app.command()(command)


def main() -> None:
    log.addHandler(logging.StreamHandler())
    log.setLevel(logging.INFO)
    log.propagate = False
    os.environ.setdefault("TRANSFORMERS_VERBOSITY", "error")
    try:
        app()
    except Exception as error:
        # Libraries written in Rust report a failed write, such as on a full disk, under their own error types.
        if not isinstance(error, SeqaError | OSError) and "(os error " not in str(error):
            raise
        sys.exit(f"Error: {error}")
