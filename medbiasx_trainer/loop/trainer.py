"""The Trainer."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from medbiasx_trainer.arguments import MedBiasXArguments
from medbiasx_trainer.classifier.heads import AnswerHeads
from medbiasx_trainer.classifier.modeling import MedVqaModel
from medbiasx_trainer.classifier.rules import Rule
from medbiasx_trainer.loop.choosing import first_rule, validated_rule
from medbiasx_trainer.loop.columns import column_names, model_inputs, target_columns, with_defaults
from medbiasx_trainer.loop.method_trainer import MethodTrainer
from medbiasx_trainer.loop.rates import slow_down_encoders
from medbiasx_trainer.objectives import Targets, Twins
from medbiasx_trainer.objectives.swaps import with_twins
from seqa_core.errors import SeqaError
from seqa_core.notes import log


class MedBiasXTrainer(MethodTrainer):
    """Trains any model that ends in `AnswerHeads`, or whose output has the fields that the method reads.

    Rows need `labels`, the answer's index. Four more integer columns are optional: `question_type_ids`, within which
    answer priors are counted; `group_ids`, which ties a question to its rewrites; and `question_ids` and `image_ids`,
    which image swaps need. The model gets every other column.

    Args:
        model: The network.
        args: `MedBiasXArguments`.
        reverses_priors: Whether the data is known to reverse train's priors where the model will be tested.
        *rest, **options: As for `transformers.Trainer`. After training, `eval_dataset` may choose the head that
            answers, so it must not be your test split.

    Example:
        trainer = MedBiasXTrainer(network, MedBiasXArguments("runs/own"), train_dataset=rows)
        trainer.train()
        print(trainer.rule)
    """

    def __init__(
        self,
        model: nn.Module | None = None,
        args: MedBiasXArguments | None = None,
        *rest: Any,
        reverses_priors: bool = False,
        **options: Any,
    ) -> None:
        super().__init__(model, args or MedBiasXArguments(), *rest, **options)
        self._priors = F.normalize(self.answer_counts, p=1, dim=1).to(self.args.device)
        if self._can_swap():
            self.swapper = self.new_swapper()
        elif self.args.swap_weight:
            raise SeqaError("swap_weight would be ignored: swaps need AnswerHeads, question_ids and image_ids.")
        self._first_rule = first_rule(self.args.prior, self.trained_priors, reverses_priors)
        self.rule = self._first_rule

    @property
    def heads(self) -> AnswerHeads | None:
        return next((module for module in self.model.modules() if isinstance(module, AnswerHeads)), None)

    @property
    def trained_priors(self) -> list[str]:
        """The priors whose heads this run trains."""
        priors = ["same"]
        if self.swapper is not None:
            priors.append("balanced")
        if self.heads is not None and self.method.trains_cosine_head:
            priors += ["reversed", "average"]
        return priors

    @property
    def chooses_by_validation(self) -> bool:
        return self.args.prior is None and len(self.trained_priors) > 1

    def train(self, *args: Any, **kwargs: Any) -> Any:
        """Train, and then choose the head that answers."""
        if heads := self.heads:
            heads.trains_swap_head = self.swapper is not None
            heads.protects_joint_head = self._expects_dominance_to_stay()
            heads.shares_question_gradient = self.method.shares_question_gradient
        self._set_rule(self._first_rule)
        with self._skipping_frozen_encoders():
            result = super().train(*args, **kwargs)
        if self._has_validation_to_choose_by:
            self._set_rule(validated_rule(self._first_rule, *self._validation_results()))
        if heads and self.is_world_process_zero():
            log.info(f"The model answers by the rule {self.rule}.")
        return result

    def method_facts(self) -> dict[str, Any]:
        return super().method_facts() | {"answers by": str(self.rule)}

    def compute_loss(
        self, model: nn.Module, inputs: dict[str, Tensor], return_outputs: bool = False, num_items_in_batch: Any = None
    ) -> Any:
        loss, outputs = self._training_loss(model, inputs) if model.training else _evaluation_loss(model, inputs)
        return (loss, outputs) if return_outputs else loss

    def create_optimizer(self, *args: Any, **kwargs: Any) -> torch.optim.Optimizer:
        """Pretrained encoders get learning rates of their own."""
        if self.optimizer is not None:
            return self.optimizer
        optimizer = super().create_optimizer(*args, **kwargs)
        slow_down_encoders(optimizer, self.model, self.args.encoder_learning_rate, self.args.encoder_rate_decay)
        return optimizer

    @contextmanager
    def _skipping_frozen_encoders(self) -> Iterator[None]:
        """A wrapper that spreads the model over several processes must see every parameter."""
        if not isinstance(self.model, MedVqaModel) or self.args.world_size > 1:
            yield
            return
        self.model.skips_frozen_encoders = True
        try:
            yield
        finally:
            self.model.skips_frozen_encoders = False

    @property
    def _has_validation_to_choose_by(self) -> bool:
        return self.chooses_by_validation and self.eval_dataset is not None and not isinstance(self.eval_dataset, dict)

    def _expects_dominance_to_stay(self) -> bool:
        """The joint head will then answer, and losses that fight the prior would cost it accuracy."""
        if self.swapper is None or self._first_rule.prior != "same":
            return False
        return not self._has_validation_to_choose_by or self.swapper.still_dominate(target_columns(self.eval_dataset))

    def _can_swap(self) -> bool:
        has_swap_head = self.heads is not None and self.heads.swap is not None
        return has_swap_head and {"question_ids", "image_ids"} <= set(column_names(self.train_dataset))

    def _training_loss(self, model: nn.Module, batch: dict[str, Tensor]) -> tuple[Tensor, Mapping[str, Tensor]]:
        columns, inputs = with_defaults(batch), model_inputs(batch)
        if self.swapper is None:
            outputs, twins = model(**inputs), None
        else:
            swaps = self.swapper.draw(columns)
            outputs, twin_outputs = _split_rows(model(**with_twins(inputs, swaps)), len(columns["labels"]))
            twin_priors = self._priors_of(columns["question_type_ids"][swaps.question_rows], outputs)
            twins = Twins(twin_outputs, swaps.labels, twin_priors, self.swapper.is_rare(columns))
        priors = self._priors_of(columns["question_type_ids"], outputs)
        groups = columns["group_ids"] if self.draws_several_phrasings else None
        targets = Targets(columns["labels"], priors, self.state.epoch or 0, groups, twins)
        return self.method_loss(outputs, targets), outputs

    def _priors_of(self, question_type_ids: Tensor, outputs: Mapping[str, Tensor]) -> Tensor:
        """A model may know more answers than train holds."""
        return F.pad(self._priors[question_type_ids], (0, outputs["logits"].shape[-1] - self._priors.shape[-1]))

    def _set_rule(self, rule: Rule) -> None:
        self.rule = rule
        if heads := self.heads:
            heads.prior = rule.prior
        if isinstance(self.model, MedVqaModel):
            config = self.model.config
            config.prior, config.prior_reason, config.trained_priors = *rule, self.trained_priors

    @torch.no_grad()
    def _validation_results(self) -> tuple[dict[str, Tensor], Tensor]:
        """Which validation rows each head answers right, and the rows' images. The authors' average is no candidate."""
        heads, priors = self.heads, [prior for prior in self.trained_priors if prior != "average"]
        assert heads is not None
        self.model.eval()
        parts = []
        for batch in self.get_eval_dataloader():
            outputs = self.model(**model_inputs(batch))
            answers = torch.stack([heads.scores(outputs, prior).argmax(-1) for prior in priors], dim=1)
            parts.append(self.accelerator.gather_for_metrics(answers == batch["labels"][:, None]).cpu())
        is_right = dict(zip(priors, torch.cat(parts).T, strict=True))
        return is_right, target_columns(self.eval_dataset)["image_ids"]


def _evaluation_loss(model: nn.Module, batch: dict[str, Tensor]) -> tuple[Tensor, Mapping[str, Tensor]]:
    """Plain cross-entropy over the answers that train has: margins come from train's priors, and hold only there."""
    outputs, labels = model(**model_inputs(batch)), batch["labels"]
    total = F.cross_entropy(outputs["logits"].float(), labels, reduction="sum")
    return total / (labels >= 0).sum().clamp(min=1), outputs


def _split_rows(outputs: Mapping[str, Tensor], count: int) -> tuple[dict[str, Tensor], dict[str, Tensor]]:
    """The outputs of the first rows, and those of the rest. The answers' directions belong to no row."""
    first = {name: value if name == "directions" else value[:count] for name, value in outputs.items()}
    return first, {name: value[count:] for name, value in outputs.items() if name != "directions"}
