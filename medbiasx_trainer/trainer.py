"""The Trainer."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional as F
from torch.utils.data import DataLoader

from medbiasx_trainer import priors
from medbiasx_trainer.arguments import MedBiasXArguments
from medbiasx_trainer.checkpoints import ResumableTrainer
from medbiasx_trainer.heads import AnswerHeads
from medbiasx_trainer.layers import Pretrained
from medbiasx_trainer.methods import Targets, method_class
from medbiasx_trainer.sampling import GroupSampler
from seqa_core.errors import SeqaError
from seqa_core.notes import log

TARGET_COLUMNS = ("labels", "question_type_ids", "group_ids", "image_ids")
MAX_CALIBRATION_ROWS = 4096


class MedBiasXTrainer(ResumableTrainer):
    """Trains any model whose output has `logits`, `question_logits`, `cosines` and `features`.

    Rows need `labels`, the answer's index. Three more integer columns are optional: `question_type_ids`, within which
    answer priors are counted; `group_ids`, which ties a question to its rewrites; and `image_ids`. The model gets
    every other column.
    """

    loss_is_scaled_for_ga = False  # Every term is a mean over one batch, so accumulation must average them.

    def __init__(self, model: nn.Module | None = None, args: MedBiasXArguments | None = None, *rest: Any, **kw: Any):
        super().__init__(model, args or MedBiasXArguments(), *rest, **kw)
        if not isinstance(self.args, MedBiasXArguments) or self.train_dataset is None:
            raise SeqaError("MedBiasXTrainer needs MedBiasXArguments, and a train_dataset to count answer priors in.")
        self.method = method_class(self.args.method)(self.args)
        self._columns = columns = _target_columns(self.train_dataset)
        counts = priors.answer_counts(columns["labels"], columns["question_type_ids"], columns["group_ids"])
        self.lopsided = priors.lopsided_priors(counts) if self.method.corrects_prior else []
        self._priors = F.normalize(counts, p=1, dim=1).to(self.args.device)
        self._has_rewrites = len(columns["group_ids"].unique()) < len(columns["group_ids"])
        self._terms: dict[str, list[Tensor]] = defaultdict(list)

    def train(self, *args: Any, **kwargs: Any) -> Any:
        for heads in self._heads():
            heads.averages.fill_(self.method.averages_heads)
            heads.shares_question_gradient = self.method.shares_question_gradient
            heads.clear_corrections()
        result = super().train(*args, **kwargs)
        if strength := self.correct_priors():
            log.info(f"One answer dominates a question type in train. It was corrected for, at strength {strength}.")
        return result

    def evaluate(self, *args: Any, **kwargs: Any) -> Any:
        self.correct_priors()
        return super().evaluate(*args, **kwargs)

    def correct_priors(self) -> float:
        """Move the threshold of each lopsided prior, by the given strength or by the best one on `eval_dataset`."""
        if not self.lopsided or not (heads := next(self._heads(), None)):
            return 0
        labels, types = self._columns["labels"], self._columns["question_type_ids"]
        leads = []
        for kind, common, rare in self.lopsided:
            logits = self._outputs(self.train_dataset, ((types == kind) & (labels == common)).nonzero()[:, 0])["logits"]
            leads.append(logits[:, common] - logits[:, rare])

        def apply(strength: float) -> float:
            for prior, lead in zip(self.lopsided, leads, strict=True):
                heads.set_correction(prior.common, prior.rare, priors.threshold(lead, strength))
            return strength

        if self.args.prior_correction is not None:
            return apply(self.args.prior_correction)
        if self.eval_dataset is None or isinstance(self.eval_dataset, dict):
            return apply(priors.CAUTIOUS_STRENGTH)
        held_out = self._outputs(self.eval_dataset, torch.arange(len(self.eval_dataset)))

        def hits(strength: float) -> int:
            apply(strength)
            return int((heads.scores(held_out["logits"], held_out["cosines"]).argmax(-1) == held_out["labels"]).sum())

        return apply(max(priors.STRENGTHS, key=hits))

    def compute_loss(
        self, model: nn.Module, inputs: dict[str, Tensor], return_outputs: bool = False, num_items_in_batch: Any = None
    ) -> Any:
        outputs, labels = model(**_model_inputs(inputs)), inputs["labels"]
        if not model.training:
            # Margins come from train's priors and mean nothing elsewhere, so evaluation reports plain cross-entropy.
            loss = F.cross_entropy(outputs["logits"].float(), labels, reduction="sum") / (labels >= 0).sum().clamp(
                min=1
            )
            return (loss, outputs) if return_outputs else loss
        shares = self._priors[inputs.get("question_type_ids", torch.zeros_like(labels))]
        shares = F.pad(shares, (0, outputs["logits"].shape[-1] - shares.shape[-1]))
        groups = inputs.get("group_ids") if self._has_rewrites and self.args.phrasings > 1 else None
        terms = self.method(outputs, Targets(labels, shares, self.state.epoch or 0, groups))
        for name, term in terms.items():
            self._terms[name].append(term.detach())
        loss = torch.stack(list(terms.values())).sum()
        return (loss, outputs) if return_outputs else loss

    def log(self, logs: dict[str, float], start_time: float | None = None) -> None:
        """Add the mean of each loss term since the last log, over all processes."""
        if "loss" in logs:
            for name, values in self._terms.items():
                logs[f"loss_{name}"] = self.accelerator.reduce(torch.stack(values).mean(), "mean").item()
            self._terms.clear()
        super().log(logs, start_time)

    def create_optimizer(self, *args: Any, **kwargs: Any) -> torch.optim.Optimizer:
        """Pretrained encoders get a learning rate of their own: the heads' would wreck them."""
        is_new, optimizer = self.optimizer is None, super().create_optimizer(*args, **kwargs)
        encoders = {p for module in self.model.modules() if isinstance(module, Pretrained) for p in module.parameters()}
        for group in list(optimizer.param_groups) if is_new else ():
            if slow := [parameter for parameter in group["params"] if parameter in encoders]:
                group["params"] = [parameter for parameter in group["params"] if parameter not in encoders]
                optimizer.add_param_group({**group, "params": slow, "lr": self.args.encoder_learning_rate})
        return optimizer

    def floating_point_ops(self, inputs: dict[str, Tensor]) -> int:
        """The stock estimate is for language models, and recounts the parameters at every step."""
        return 0

    def _clip_grad_norm(self, model: nn.Module) -> Tensor:
        """The stock method walks through the frozen encoders at every step."""
        trained = [parameter for group in self.optimizer.param_groups for parameter in group["params"]]
        return self.accelerator.clip_grad_norm_(trained, self.args.max_grad_norm)

    def _get_train_sampler(self, train_dataset: Any = None) -> Any:
        args = self.args
        if args.train_sampling_strategy != "random":
            return super()._get_train_sampler(train_dataset)
        seed = args.seed if args.data_seed is None else args.data_seed
        return GroupSampler(
            self._columns["group_ids"], self._columns["image_ids"], seed, args.phrasings, args.groups_per_image
        )

    def _set_signature_columns_if_needed(self) -> None:
        super()._set_signature_columns_if_needed()
        self._signature_columns: list[str] = list({*self._signature_columns, *TARGET_COLUMNS})

    def _heads(self) -> Iterator[AnswerHeads]:
        return (module for module in self.model.modules() if isinstance(module, AnswerHeads))

    @torch.no_grad()
    def _outputs(self, dataset: Any, rows: Tensor) -> dict[str, Tensor]:
        """The heads' outputs and the labels, for a fixed sample of these rows."""
        rows = rows[torch.randperm(len(rows), generator=torch.Generator().manual_seed(0))[:MAX_CALIBRATION_ROWS]]
        batches = [batch.tolist() for batch in rows.split(self.args.per_device_eval_batch_size)]
        collate = self._get_collator_with_removed_columns(self.data_collator)
        self.model.eval()
        results = []
        for inputs in map(self._prepare_inputs, DataLoader(dataset, batch_sampler=batches, collate_fn=collate)):
            outputs = self.model(**_model_inputs(inputs))
            results.append((outputs["logits"].float(), outputs["cosines"].float(), inputs["labels"]))
        return dict(zip(("logits", "cosines", "labels"), map(torch.cat, zip(*results, strict=True)), strict=True))


def _model_inputs(inputs: dict[str, Tensor]) -> dict[str, Tensor]:
    return {name: value for name, value in inputs.items() if name not in TARGET_COLUMNS}


def _target_columns(dataset: Any) -> dict[str, Tensor]:
    by_column = hasattr(dataset, "column_names")
    present = [name for name in TARGET_COLUMNS if name in (dataset.column_names if by_column else dataset[0])]
    if "labels" not in present:
        raise SeqaError("The training rows need a `labels` column with each answer's index.")
    rows = [] if by_column else [[dataset[i][name] for name in present] for i in range(len(dataset))]
    values = [dataset[name][:] for name in present] if by_column else list(zip(*rows, strict=True))
    columns = {name: torch.as_tensor(column) for name, column in zip(present, values, strict=True)}
    alone = torch.arange(len(columns["labels"]))
    return {"question_type_ids": torch.zeros_like(alone), "group_ids": alone, "image_ids": alone} | columns
