"""Each method's answers do what the method is for, on data where the right behaviour is known.

An image is a few numbers. The first says "yes" or "no", through noise. Train's questions are mostly answered "no".
"""

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from torch import nn

from medbiasx_trainer import AnswerHeads, MedBiasXArguments, MedBiasXTrainer, Method
from medbiasx_trainer.classifier.rules import DEFAULT_RULE
from medbiasx_trainer.loop.choosing import validated_rule
from medbiasx_trainer.objectives.priors import Dominance
from medbiasx_trainer.objectives.swaps import Swapper

NO, YES = 0, 1
ANSWERS = 4
QUESTIONS = 4


class Network(nn.Module):
    def __init__(self):
        super().__init__()
        self.image, self.question = nn.Linear(2, 16), nn.Embedding(QUESTIONS, 16)
        self.heads = AnswerHeads(16, ANSWERS, dropout=0)

    def forward(self, image, question):
        asked = self.question(question)
        return self.heads(self.image(image) + 0.1 * asked, asked)


def planted(count, share_of_yes, seed, signal=0.7):
    generator = torch.Generator().manual_seed(seed)
    labels = (torch.arange(count) < share_of_yes * count).long()[torch.randperm(count, generator=generator)]
    images = torch.randn(count, 2, generator=generator)
    images[:, 0] += signal * (2 * labels - 1)
    return [
        {"image": image, "question": n % QUESTIONS, "labels": int(label), "question_ids": 0, "image_ids": n}
        for n, (image, label) in enumerate(zip(images, labels, strict=True))
    ]


def trained(validation=None, reverses_priors=False, rows=None, **settings):
    torch.manual_seed(0)
    args = MedBiasXArguments(
        "out",
        **{"learning_rate": 0.02, "num_train_epochs": 10, "disable_tqdm": True, "logging_strategy": "no"} | settings,
    )
    trainer = MedBiasXTrainer(
        Network(),
        args,
        train_dataset=rows or planted(640, 0.1, seed=0),
        eval_dataset=validation,
        reverses_priors=reverses_priors,
    )
    trainer.train()
    return trainer


@torch.no_grad()
def outputs(trainer, rows):
    images, questions = torch.stack([row["image"] for row in rows]), torch.tensor([row["question"] for row in rows])
    return trainer.model.eval()(images, questions)


def recalls(trainer):
    """The accuracy on fresh "no" rows and on fresh "yes" rows."""
    rows = planted(2000, 0.5, seed=1)
    answers, labels = outputs(trainer, rows).scores.argmax(-1), torch.tensor([row["labels"] for row in rows])
    return [(answers[labels == label] == label).float().mean().item() for label in (NO, YES)]


@pytest.fixture(scope="module")
def plain(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(tmp_path_factory.mktemp("plain"))
        return recalls(trained(method="ce"))


def test_cross_entropy_follows_the_prior(plain):
    no, yes = plain
    assert no > 0.95 and yes < 0.35


@pytest.mark.parametrize("method", ["lpf", "gge"])
def test_discounting_what_the_question_gives_away_lets_the_rare_answer_through(plain, method):
    assert recalls(trained(method=method))[YES] > plain[YES] + 0.3


def test_rubi_leaves_the_prior_to_the_question_head():
    """With images that say nothing, only the mask can hold the prior, and the joint head must hold less of it."""
    rows = planted(640, 0.1, seed=0, signal=0)
    masked = outputs(trained(method="rubi", rows=rows), rows)
    assert masked.question_logits.softmax(-1)[:, NO].mean() == pytest.approx(0.9, abs=0.05)
    with_mask = (masked.logits * masked.question_logits.sigmoid()).softmax(-1)
    assert with_mask[:, NO].mean() == pytest.approx(0.9 * 0.9 + 0.1 / ANSWERS, abs=0.05)
    assert masked.scores[:, NO].mean() < with_mask[:, NO].mean() - 0.03


@pytest.mark.parametrize("settings", [{"method": "rmlvqa"}, {"form": "literal"}, {"form": "released"}, {}], ids=str)
def test_the_cosine_head_overturns_the_prior_and_the_joint_head_keeps_it(settings):
    trainer = trained(reverses_priors=True, **settings)
    assert trainer.rule.prior == "reversed" and "declares" in trainer.rule.reason
    assert recalls(trainer)[YES] > 0.85
    trainer.heads.prior = "same"
    assert recalls(trainer)[NO] > 0.9


@pytest.mark.parametrize("method", ["ce", "medbiasx"])
def test_the_swap_head_finds_both_answers_in_the_image(plain, method):
    no, yes = recalls(trained(method=method, swap_weight=3, prior="balanced"))
    assert min(no, yes) > 0.6 and no + yes > sum(plain) + 0.2


def test_ecc_makes_the_joint_head_surer_than_the_question_head():
    def energy_gap(weight):
        result = outputs(trained(ecc_weight=weight, swap_weight=0, **{"ecc_margin": 8} if weight else {}), rows)
        return (result.logits.logsumexp(-1) - result.question_logits.logsumexp(-1)).mean()

    rows = planted(200, 0.1, seed=1)
    assert energy_gap(0) < 4 < 7 < energy_gap(1)


def test_ddc_keeps_the_joint_head_nearer_to_the_labels():
    def divergence(weight):
        logits = outputs(trained(ddc_weight=weight, swap_weight=0, label_smoothing=0.4), rows).logits
        return nn.functional.cross_entropy(logits, torch.tensor([row["labels"] for row in rows]))

    rows = planted(1000, 0.1, seed=1)
    assert divergence(1) < divergence(0) - 0.05


def test_by_default_a_screening_table_loses_nothing(plain):
    trainer = trained()
    assert trainer.rule == DEFAULT_RULE
    (no, yes), (plain_no, plain_yes) = recalls(trainer), plain
    assert 0.9 * no + 0.1 * yes > 0.9 * plain_no + 0.1 * plain_yes - 0.01


@pytest.mark.parametrize(
    ("settings", "is_reached"),
    [
        ({}, False),
        ({"validation": planted(200, 0.1, seed=2)}, False),
        ({"validation": planted(200, 0.5, seed=2)}, True),
        ({"prior": "balanced"}, True),
    ],
    ids=["no validation", "the same prior", "a shifted prior", "asked for"],
)
def test_twins_reach_the_joint_head_only_where_another_prior_is_expected(settings, is_reached):
    rows = planted(20, 0.5, seed=1)
    weak, strong = (
        outputs(trained(swap_weight=weight, max_grad_norm=0, num_train_epochs=1, **settings), rows).logits
        for weight in (1, 10)
    )
    assert torch.equal(weak, strong) != is_reached


@pytest.mark.parametrize(("share_of_yes", "prior"), [(0.1, "same"), (0.5, "balanced"), (0.97, "reversed")])
def test_validation_picks_the_head_for_its_prior_and_evaluating_changes_nothing(share_of_yes, prior):
    trainer = trained(validation=planted(600, share_of_yes, seed=2))
    assert trainer.rule.prior == trainer.heads.prior == prior
    before = {name: value.clone() for name, value in trainer.model.state_dict().items()}
    trainer.evaluate(planted(200, 1 - share_of_yes, seed=3))
    torch.testing.assert_close(trainer.model.state_dict(), before, atol=0, rtol=0)


def test_a_lead_on_three_images_is_not_clear():
    is_right = {"same": torch.zeros(300, dtype=torch.bool), "balanced": torch.ones(300, dtype=torch.bool)}
    assert validated_rule(DEFAULT_RULE, is_right, torch.arange(300) % 3).prior == "same"
    assert validated_rule(DEFAULT_RULE, is_right, torch.arange(300) % 30).prior == "balanced"


@given(st.integers(0, 10_000))
def test_a_twin_has_the_rare_answer_and_never_contradicts_train(seed):
    torch.manual_seed(seed)
    sizes = {"labels": 3, "question_type_ids": 2, "question_ids": 3, "image_ids": 8}
    train = {name: torch.randint(size, (30,)) for name, size in sizes.items()}
    train["question_type_ids"][:2], train["labels"][0] = torch.tensor([0, 1]), NO
    batch = {name: column[:12] for name, column in train.items()}
    for question_row, image_row, label in zip(*Swapper(train, [Dominance(0, NO, YES)]).draw(batch), strict=True):
        assert (batch["question_type_ids"][question_row], batch["labels"][question_row], label) == (0, NO, YES)
        same_pair = train["question_ids"] == batch["question_ids"][question_row]
        same_pair &= train["image_ids"] == batch["image_ids"][image_row]
        assert (train["labels"][same_pair] == YES).all()


class AlwaysYes(Method):
    def terms(self, outputs, targets):
        return {"yes": -outputs["logits"].log_softmax(-1)[:, YES].mean()}


@pytest.mark.parametrize("method", [AlwaysYes, f"{__name__}:AlwaysYes"])
def test_a_users_own_method_trains(method):
    assert recalls(trained(method=method, num_train_epochs=2)) == [0, 1]
