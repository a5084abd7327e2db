"""The Trainer."""

from collections import defaultdict
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional as F
from transformers import Trainer

from medbiasx_trainer.arguments import MedBiasXArguments
from medbiasx_trainer.heads import AnswerHeads
from medbiasx_trainer.methods import Targets, method_class
from medbiasx_trainer.sampling import GroupSampler
from seqa_core.errors import SeqaError

TARGET_COLUMNS = ("labels", "question_type_ids", "group_ids")


class MedBiasXTrainer(Trainer):
    """Trains any model whose output has `logits`, `question_logits`, `cosines` and `features`.

    Rows need `labels`, the answer's index. Two more integer columns are optional: `question_type_ids`, within which
    answer priors are counted, and `group_ids`, which ties a question to its rewrites. The model gets the rest.
    """

    loss_is_scaled_for_ga = False  # Every term is a mean over one batch, so accumulation must average them.

    def __init__(self, model: nn.Module | None = None, args: MedBiasXArguments | None = None, *rest: Any, **kw: Any):
        super().__init__(model, args or MedBiasXArguments(), *rest, **kw)
        if not isinstance(self.args, MedBiasXArguments) or self.train_dataset is None:
            raise SeqaError("MedBiasXTrainer needs MedBiasXArguments, and a train_dataset to count answer priors in.")
        self.method = method_class(self.args.method)(self.args)
        self._columns = _target_columns(self.train_dataset)
        self._priors = _answer_priors(**self._columns).to(self.args.device)
        self._terms: dict[str, list[Tensor]] = defaultdict(list)

    def train(self, *args: Any, **kwargs: Any) -> Any:
        for module in self.model.modules():
            if isinstance(module, AnswerHeads):
                module.set_rule(self.args.answer_rule or self.method.answer_rule, self.args.margin_scale)
        return super().train(*args, **kwargs)

    def compute_loss(
        self, model: nn.Module, inputs: dict[str, Tensor], return_outputs: bool = False, num_items_in_batch: Any = None
    ) -> Any:
        outputs = model(**{name: value for name, value in inputs.items() if name not in TARGET_COLUMNS})
        if not model.training:
            # Margins come from train's priors and mean nothing elsewhere, so evaluation reports plain cross-entropy.
            known = (inputs["labels"] >= 0).sum().clamp(min=1)
            loss = F.cross_entropy(outputs["logits"].float(), inputs["labels"], reduction="sum") / known
            return (loss, outputs) if return_outputs else loss
        priors = self._priors[inputs.get("question_type_ids", torch.zeros_like(inputs["labels"]))]
        priors = F.pad(priors, (0, outputs["logits"].shape[-1] - priors.shape[-1]))
        terms = self.method(outputs, Targets(inputs["labels"], priors, self.state.epoch or 0))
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

    def floating_point_ops(self, inputs: dict[str, Tensor]) -> int:
        """The stock estimate is for language models, and recounts the parameters at every step."""
        return 0

    def _get_train_sampler(self, train_dataset: Any = None) -> Any:
        if self.args.train_sampling_strategy != "random":
            return super()._get_train_sampler(train_dataset)
        seed = self.args.seed if self.args.data_seed is None else self.args.data_seed
        return GroupSampler(self._columns["group_ids"], seed)

    def _set_signature_columns_if_needed(self) -> None:
        super()._set_signature_columns_if_needed()
        self._signature_columns: list[str] = list({*self._signature_columns, *TARGET_COLUMNS})


def _target_columns(dataset: Any) -> dict[str, Tensor]:
    by_column = hasattr(dataset, "column_names")
    present = [name for name in TARGET_COLUMNS if name in (dataset.column_names if by_column else dataset[0])]
    if "labels" not in present:
        raise SeqaError("The training rows need a `labels` column with each answer's index.")
    rows = [] if by_column else [[dataset[i][name] for name in present] for i in range(len(dataset))]
    values = [dataset[name][:] for name in present] if by_column else list(zip(*rows, strict=True))
    columns = {name: torch.as_tensor(column) for name, column in zip(present, values, strict=True)}
    labels = columns["labels"]
    return {"question_type_ids": torch.zeros_like(labels), "group_ids": torch.arange(len(labels))} | columns


def _answer_priors(labels: Tensor, question_type_ids: Tensor, group_ids: Tensor) -> Tensor:
    """Each answer's frequency within each question type, counting a group once."""
    _, group, sizes = group_ids.unique(return_inverse=True, return_counts=True)
    counts = torch.zeros(int(question_type_ids.max()) + 1, int(labels.max()) + 1)
    counts.index_put_((question_type_ids, labels), 1 / sizes[group], accumulate=True)
    return F.normalize(counts, p=1, dim=1)
