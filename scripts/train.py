"""Train with the usual Trainer flags, on one process or many.

accelerate launch scripts/train.py --data demo --output_dir runs/model --method medbiasx --eval_strategy epoch
"""

import sys
from dataclasses import dataclass, field
from pathlib import Path

from transformers import HfArgumentParser

import seqa_datasets
from medbiasx_trainer import MedBiasXArguments
from medbiasx_trainer.assembly import ModelArguments
from medbiasx_trainer.presets import PRESETS
from medbiasx_trainer.saving import save_trained
from medbiasx_trainer.training import build_trainer
from seqa_core.errors import SeqaError, choose
from seqa_core.writes import check_writable, read_manifest, write_manifest


@dataclass
class DataArguments:
    data: str = field(default="demo", metadata={"help": "A dataset's name or folder."})
    preset: str = field(default="default", metadata={"help": "The recipe that the other flags change."})
    source: list[str] = field(
        default_factory=list, metadata={"help": "Local source files of a named dataset.", "aliases": ["--from"]}
    )


def main() -> None:
    parser = HfArgumentParser((DataArguments, ModelArguments, MedBiasXArguments), description=__doc__)
    parser.set_defaults(**choose("preset", parser.parse_known_args()[0].preset, PRESETS))
    data, model_args, args = parser.parse_args_into_dataclasses()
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
    if args.push_to_hub:
        trainer.push_to_hub()
    trainer.accelerator.end_training()


if __name__ == "__main__":
    try:
        main()
    except SeqaError as error:
        sys.exit(f"Error: {error}")
