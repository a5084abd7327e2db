"""The Trainer for a generative model. To a `Method`, each token of each answer is one row."""

from collections.abc import Callable, Hashable, Sequence
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from medbiasx_trainer.loop.method_trainer import MethodTrainer
from medbiasx_trainer.objectives import Targets, Twins
from seqa_bench.finetuning.rows import Rows
from seqa_bench.models.huggingface.generative import AnswerLogits, Encoded, Generative
from seqa_core.errors import SeqaError
from seqa_core.example import Example

NO_PRIORS = torch.empty(0)


class LoraTrainer(MethodTrainer):
    """Trains the adapter on `generative.network`. `encoded` gives the vision tower's output for an example's images."""

    def __init__(self, *args: Any, generative: Generative, rows: Rows, encoded: Encoded, **options: Any) -> None:
        super().__init__(*args, train_dataset=rows.train, data_collator=dict, **options)
        self.generative, self.rows, self.encoded = generative, rows, encoded

    def train(self, *args: Any, **kwargs: Any) -> Any:
        from peft.helpers import disable_input_dtype_casting

        # In mixed precision, peft would widen each layer's input to float32, only for torch to narrow it again.
        with disable_input_dtype_casting(self.model, active=self.args.bf16 or self.args.fp16):
            return super().train(*args, **kwargs)

    def method_facts(self) -> dict[str, Any]:
        facts = super().method_facts()
        if facts["method"] == "medbiasx":
            facts["method"] = "medbiasx without RMLVQA's terms"
        rank = self.model.active_peft_config.r
        trained = f"a LoRA adapter of rank {rank} on the language layers, with the loss on the answers' tokens"
        return facts | {"method": f"LoRA with {facts['method']}", "trained": trained, "tiles": self.args.tiles}

    def compute_loss(
        self, model: nn.Module, inputs: dict[str, Tensor], return_outputs: bool = False, num_items_in_batch: Any = None
    ) -> Any:
        examples, answers = self.rows.examples_and_answers(inputs["rows"])
        if model.training:
            loss = self._training_loss(model, inputs, examples, answers)
        else:
            scored = self.generative.answer_logits(model, examples, answers, self.encoded)
            loss = F.cross_entropy(scored.logits.float(), scored.labels)
        return (loss, {}) if return_outputs else loss

    def _training_loss(
        self, model: nn.Module, batch: dict[str, Tensor], examples: list[Example], answers: list[str]
    ) -> Tensor:
        twin_examples, twin_answers = self._twins(batch, examples)
        scored = self.generative.answer_logits(model, examples + twin_examples, answers + twin_answers, self.encoded)
        real, swapped = scored.split(len(examples))

        @torch.no_grad()
        def question_logits() -> Tensor:
            blind = [example._replace(images=()) for example in examples]
            return self.generative.answer_logits(model, blind, answers, self.encoded).logits

        # The model has one head, which is also its swap head.
        outputs = _TokenOutputs(question_logits, logits=real.logits, swap_logits=real.logits)
        groups = _token_groups(batch["group_ids"].tolist(), real) if self.draws_several_phrasings else None
        twins = None
        if self.swapper is not None:
            lengths = torch.tensor(list(map(len, real.tokens)), device=batch["labels"].device)
            is_rare = self.swapper.is_rare(batch).repeat_interleave(lengths)
            twins = Twins({"swap_logits": swapped.logits}, swapped.labels, NO_PRIORS, is_rare)
        return self.method_loss(outputs, Targets(real.labels, NO_PRIORS, self.state.epoch or 0, groups, twins))

    def _twins(self, batch: dict[str, Tensor], examples: Sequence[Example]) -> tuple[list[Example], list[str]]:
        if self.swapper is None:
            return [], []
        twins, answers = [], []
        for question_row, image_row, label in zip(
            *(column.tolist() for column in self.swapper.draw(batch)), strict=True
        ):
            twin, answer = examples[question_row]._replace(images=examples[image_row].images), self.rows.answers[label]
            if not twin.options or answer in twin.options:
                twins.append(twin)
                answers.append(answer)
        return twins, answers


class _TokenOutputs(dict[str, Tensor]):
    """`question_logits` cost a pass of the model, so they are computed only if the method reads them."""

    def __init__(self, question_logits: Callable[[], Tensor], **outputs: Tensor) -> None:
        super().__init__(outputs)
        self.question_logits = question_logits

    def __missing__(self, name: str) -> Tensor:
        if name != "question_logits":
            raise SeqaError(f"The method reads {name}, but a generative model has only logits and question_logits.")
        self[name] = self.question_logits()
        return self[name]


def _token_groups(group_ids: list[int], scored: AnswerLogits) -> Tensor:
    """Equal for the tokens that must agree: those that follow the same part of the answer, in one group."""
    numbers: dict[Hashable, int] = {}
    groups = []
    for group, tokens in zip(group_ids, scored.tokens, strict=True):
        groups += [numbers.setdefault((group, *tokens[:place]), len(numbers)) for place in range(len(tokens))]
    return torch.tensor(groups, device=scored.logits.device)
