"""Train with the usual Trainer flags, on one process or many.

accelerate launch -m medbiasx_trainer --data demo --output_dir runs/model --method medbiasx --eval_strategy epoch
"""

import argparse
import sys
from dataclasses import dataclass, field
from pathlib import Path

from transformers import HfArgumentParser

import seqa_datasets
from medbiasx_trainer.arguments import MedBiasXArguments
from medbiasx_trainer.classifier.assembly import ModelArguments
from medbiasx_trainer.loop.building import build_trainer
from medbiasx_trainer.loop.saving import save_trained
from medbiasx_trainer.presets import preset_arguments
from seqa_core.errors import SeqaError
from seqa_core.notes import show_details, show_notes
from seqa_core.writes import check_writable, read_manifest, write_manifest


@dataclass
class DataArguments:
    data: str = field(default="demo", metadata={"help": "A dataset's name or folder."})
    preset: str = field(default="default", metadata={"help": "The recipe that the other flags change."})
    verbose: bool = field(default=False, metadata={"help": "Print every figure that training logs."})
    source: list[str] = field(
        default_factory=list, metadata={"help": "Local source files of a named dataset.", "aliases": ["--from"]}
    )


def main() -> None:
    show_notes()
    try:
        _train(*_arguments())
    except SeqaError as error:
        sys.exit(f"Error: {error}")


def _arguments() -> tuple[DataArguments, MedBiasXArguments, ModelArguments]:
    parser = HfArgumentParser((DataArguments, ModelArguments, MedBiasXArguments), description=__doc__)
    # The parser fills in no default where the namespace has a value already, which tells the flags given from the rest.
    not_given = object()
    flags = vars(parser.parse_args(namespace=argparse.Namespace(**dict.fromkeys(vars(parser.parse_args()), not_given))))
    given = {name: value for name, value in flags.items() if value is not not_given}
    data = DataArguments(**{name: given.pop(name) for name in vars(DataArguments()) if name in given})
    return data, *preset_arguments(data.preset, **given)


def _train(data: DataArguments, args: MedBiasXArguments, model_args: ModelArguments) -> None:
    if data.verbose:
        show_details()
    out = Path(args.output_dir)
    with args.main_process_first():
        corpus = seqa_datasets.read(data.data, data.source)
        check_writable(out, "model")
        if not read_manifest(out, "model"):  # Checkpoints arrive before the model does.
            write_manifest(out, "model", {})
    trainer = build_trainer(corpus, args, model_args)
    trainer.train(resume_from_checkpoint=True if args.resume_from_checkpoint == "last" else args.resume_from_checkpoint)
    if args.do_eval:
        trainer.evaluate()
    if args.should_save:
        save_trained(trainer, out, {"dataset": corpus.about.name, "processes": args.world_size})
    if trainer.pushes_when_saved:
        trainer.push_to_hub()
    trainer.end()


if __name__ == "__main__":
    main()
