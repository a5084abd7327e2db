"""The Trainer."""

from collections import defaultdict
from collections.abc import Mapping
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from medbiasx_trainer.arguments import LOSS_SETTINGS, MedBiasXArguments
from medbiasx_trainer.classifier.configuration import MedVqaConfig
from medbiasx_trainer.classifier.heads import AnswerHeads
from medbiasx_trainer.classifier.layers import Pretrained
from medbiasx_trainer.classifier.rules import Rule
from medbiasx_trainer.loop.checkpoints import ResumableTrainer
from medbiasx_trainer.loop.choosing import first_rule, validated_rule
from medbiasx_trainer.loop.columns import TARGET_COLUMNS, column_names, model_inputs, target_columns, with_defaults
from medbiasx_trainer.loop.sampling import GroupSampler
from medbiasx_trainer.objectives import Targets, Twins, method_class
from medbiasx_trainer.objectives.priors import answer_counts, dominated_types
from medbiasx_trainer.objectives.swaps import Swapper, with_twins
from seqa_core.errors import SeqaError
from seqa_core.notes import log


class MedBiasXTrainer(ResumableTrainer):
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

    loss_is_scaled_for_ga = False  # Every term is a mean over one batch, so accumulation must average them.

    def __init__(
        self,
        model: nn.Module | None = None,
        args: MedBiasXArguments | None = None,
        *rest: Any,
        reverses_priors: bool = False,
        **options: Any,
    ) -> None:
        super().__init__(model, args or MedBiasXArguments(), *rest, **options)
        if not isinstance(self.args, MedBiasXArguments) or self.train_dataset is None:
            raise SeqaError("MedBiasXTrainer needs MedBiasXArguments, and a train_dataset to count answer priors in.")
        self.method = method_class(self.args.method)(self.args)
        self.identity.update({name: getattr(self.args, name) for name in LOSS_SETTINGS})
        self.identity.update(method=type(self.method).__name__, swap_weight=self.method.swap_weight)
        self._columns = columns = target_columns(self.train_dataset)
        counts = answer_counts(columns["labels"], columns["question_type_ids"], columns["group_ids"])
        self._priors = F.normalize(counts, p=1, dim=1).to(self.args.device)
        self._has_rewrites = len(columns["group_ids"].unique()) < len(columns["group_ids"])
        self._terms: dict[str, list[Tensor]] = defaultdict(list)
        self.swapper = self._new_swapper(counts)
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
        result = super().train(*args, **kwargs)
        if self._has_validation_to_choose_by:
            self._set_rule(validated_rule(self._first_rule, *self._validation_results()))
        if heads and self.is_world_process_zero():
            log.info(f"The model answers by the rule {self.rule}.")
        return result

    def method_facts(self) -> dict[str, Any]:
        method = self.args.method
        facts = {"method": method if isinstance(method, str) else method.__name__}
        facts |= {name: getattr(self.args, name) for name in self.method.settings}
        facts = {name: value for name, value in facts.items() if value is not None}
        facts["swap_weight"] = self.method.swap_weight if self.swapper else 0
        facts["loss terms"] = ", ".join(self._terms)
        return facts | {"answers by": str(self.rule)}

    def compute_loss(
        self, model: nn.Module, inputs: dict[str, Tensor], return_outputs: bool = False, num_items_in_batch: Any = None
    ) -> Any:
        loss, outputs = self._training_loss(model, inputs) if model.training else _evaluation_loss(model, inputs)
        return (loss, outputs) if return_outputs else loss

    def log(self, logs: dict[str, float], start_time: float | None = None) -> None:
        """Add the mean of each loss term since the last log, over all processes."""
        if "loss" in logs:
            for name, values in self._terms.items():
                logs[f"loss_{name}"] = self.accelerator.reduce(torch.stack(values).mean(), "mean").item()
                values.clear()
        super().log(logs, start_time)

    def create_optimizer(self, *args: Any, **kwargs: Any) -> torch.optim.Optimizer:
        """Pretrained encoders get a learning rate of their own: the heads' would wreck them."""
        if self.optimizer is not None:
            return self.optimizer
        optimizer = super().create_optimizer(*args, **kwargs)
        encoders = {p for module in self.model.modules() if isinstance(module, Pretrained) for p in module.parameters()}
        for group in list(optimizer.param_groups):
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

    @property
    def _has_validation_to_choose_by(self) -> bool:
        return self.chooses_by_validation and self.eval_dataset is not None and not isinstance(self.eval_dataset, dict)

    def _expects_dominance_to_stay(self) -> bool:
        """The joint head will then answer, and losses that fight the prior would cost it accuracy."""
        if self.swapper is None or self._first_rule.prior != "same":
            return False
        return not self._has_validation_to_choose_by or self.swapper.still_dominate(target_columns(self.eval_dataset))

    def _new_swapper(self, counts: Tensor) -> Swapper | None:
        """`None` if this run makes no swaps."""
        can_swap = self.heads is not None and self.heads.swap is not None
        can_swap = can_swap and {"question_ids", "image_ids"} <= set(column_names(self.train_dataset))
        if self.args.swap_weight and not can_swap:
            raise SeqaError("swap_weight would be ignored: swaps need AnswerHeads, question_ids and image_ids.")
        dominated = dominated_types(counts)
        if self.args.swap_weight and not dominated:
            log.info("No answer dominates a question type in train, so no images are swapped.")
        if not (self.method.swap_weight and can_swap and dominated):
            return None
        return Swapper({name: column.to(self.args.device) for name, column in self._columns.items()}, dominated)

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
        groups = columns["group_ids"] if self._has_rewrites and self.args.phrasings > 1 else None
        terms = self.method(outputs, Targets(columns["labels"], priors, self.state.epoch or 0, groups, twins))
        for name, term in terms.items():
            self._terms[name].append(term.detach())
        return torch.stack(list(terms.values())).sum(), outputs

    def _priors_of(self, question_type_ids: Tensor, outputs: Mapping[str, Tensor]) -> Tensor:
        """A model may know more answers than train holds."""
        return F.pad(self._priors[question_type_ids], (0, outputs["logits"].shape[-1] - self._priors.shape[-1]))

    def _set_rule(self, rule: Rule) -> None:
        self.rule = rule
        if heads := self.heads:
            heads.prior = rule.prior
        if isinstance(config := getattr(self.model, "config", None), MedVqaConfig):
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
