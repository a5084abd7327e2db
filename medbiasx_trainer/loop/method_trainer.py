"""What training our classifier and fine-tuning a generative model share."""

from collections import defaultdict
from inspect import signature
from typing import Any

import torch
from torch import Tensor
from torch.utils.data import DataLoader
from transformers.trainer_utils import RemoveColumnsCollator

from medbiasx_trainer.arguments import LOSS_SETTINGS, MedBiasXArguments
from medbiasx_trainer.loop.checkpoints import ResumableTrainer
from medbiasx_trainer.loop.columns import TARGET_COLUMNS, target_columns
from medbiasx_trainer.loop.progress import show_one_line
from medbiasx_trainer.loop.sampling import GroupSampler
from medbiasx_trainer.objectives.method import Outputs, Targets
from medbiasx_trainer.objectives.priors import answer_counts, dominated_types
from medbiasx_trainer.objectives.swaps import Swapper
from seqa_core.errors import SeqaError
from seqa_core.notes import log


class MethodTrainer(ResumableTrainer):
    """Draws questions and their phrasings, and adds up a `Method`'s loss terms. A subclass writes `compute_loss`."""

    loss_is_scaled_for_ga = False  # Every term is a mean over one batch, so accumulation must average them.

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        if not isinstance(self.args, MedBiasXArguments) or self.train_dataset is None:
            raise SeqaError("The Trainer needs MedBiasXArguments, and a train_dataset to count answer priors in.")
        self.method = self.args.method_class()(self.args)
        self.identity.update({name: getattr(self.args, name) for name in (*LOSS_SETTINGS, "train_on_validation")})
        self.identity.update(method=type(self.method).__name__, swap_weight=self.method.swap_weight)
        self.columns = columns = target_columns(self.train_dataset)
        self.answer_counts = answer_counts(columns["labels"], columns["question_type_ids"], columns["group_ids"])
        has_rewrites = len(columns["group_ids"].unique()) < len(columns["group_ids"])
        self.draws_several_phrasings = has_rewrites and self.args.phrasings > 1
        self.swapper: Swapper | None = None
        self._terms: dict[str, list[Tensor]] = defaultdict(list)
        show_one_line(self)

    def new_swapper(self) -> Swapper | None:
        """`None` if the method makes no swaps, or no answer dominates."""
        dominated = dominated_types(self.answer_counts)
        if self.args.swap_weight and not dominated:
            log.info("No answer dominates a question type in train, so no images are swapped.")
        if not (self.method.swap_weight and dominated):
            return None
        return Swapper({name: column.to(self.args.device) for name, column in self.columns.items()}, dominated)

    def method_loss(self, outputs: Outputs, targets: Targets) -> Tensor:
        """The sum of the method's terms. Each is kept for the next log."""
        terms = self.method(outputs, targets)
        for name, term in terms.items():
            self._terms[name].append(term.detach())
        return torch.stack(list(terms.values())).sum()

    def method_facts(self) -> dict[str, Any]:
        method = self.args.method
        facts = {"method": method if isinstance(method, str) else method.__name__}
        facts |= {name: getattr(self.args, name) for name in self.method.settings}
        facts = {name: value for name, value in facts.items() if value is not None}
        facts["swap_weight"] = self.method.swap_weight if self.swapper else 0
        facts["phrasings"] = self.args.phrasings if self.draws_several_phrasings else 1
        facts["trained on"] = "train and validation" if self.args.train_on_validation else "train"
        # A run that resumes from its very last step has seen no batch, but its log is whole.
        logged = [name for entry in self.state.log_history for name in entry if name.startswith("loss_")]
        facts["loss terms"] = ", ".join(dict.fromkeys([*self._terms, *(name.removeprefix("loss_") for name in logged)]))
        return facts

    def log(self, logs: dict[str, float], start_time: float | None = None) -> None:
        """Add the mean of each loss term since the last log, over all processes."""
        if "loss" in logs:
            for name, values in self._terms.items():
                logs[f"loss_{name}"] = self.accelerator.reduce(torch.stack(values).mean(), "mean").item()
                values.clear()
        super().log(logs, start_time)

    def get_train_dataloader(self) -> DataLoader:
        args = self.args
        if args.train_sampling_strategy != "random":
            return super().get_train_dataloader()
        sampler = GroupSampler(
            self.columns["group_ids"],
            self.columns["image_ids"],
            seed=args.seed if args.data_seed is None else args.data_seed,
            phrasings=args.phrasings,
            by_image=args.images_per_batch is not None,
        )
        batch_size = args.train_batch_size
        if args.images_per_batch is not None:
            batch_size = min(batch_size, sampler.rows_of_images(args.images_per_batch))
        collate = self.data_collator
        if args.remove_unused_columns:
            collate = RemoveColumnsCollator(collate, [*signature(self.model.forward).parameters, *TARGET_COLUMNS])
        loader = DataLoader(
            self.train_dataset,
            batch_size,
            sampler=sampler,
            collate_fn=collate,
            drop_last=args.dataloader_drop_last,
            num_workers=args.dataloader_num_workers,
            pin_memory=args.dataloader_pin_memory,
            persistent_workers=args.dataloader_persistent_workers,
            prefetch_factor=args.dataloader_prefetch_factor,
        )
        return self.accelerator.prepare(loader)

    def floating_point_ops(self, inputs: dict[str, Tensor]) -> int:
        """The stock estimate is for plain language models, and recounts the parameters at every step."""
        return 0
