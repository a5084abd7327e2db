import math
from statistics import mean

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from medbiasx_trainer import MedBiasXArguments, ddc_loss, ecc_loss
from medbiasx_trainer.objectives import METHODS, Targets, method_class
from medbiasx_trainer.objectives.losses import DDC_EPSILON, consistency_loss, contrastive_loss, margin_logits

seeds = st.integers(0, 10_000)


def batch(seed):
    torch.manual_seed(seed)
    return torch.randn(5, 4).double() * 2, torch.randn(5, 4).double() * 2, torch.randint(4, (5,))


@given(seeds, st.floats(0, 3), st.floats(0.5, 3))
def test_ecc_matches_the_equations(seed, margin, temperature):
    joint, question, _ = batch(seed)

    def energy(row):
        return -temperature * math.log(sum(math.exp(value / temperature) for value in row))

    pairs = zip(joint.tolist(), question.tolist(), strict=True)
    expected = mean(max(0, margin + energy(f) - energy(q)) ** 2 for f, q in pairs)
    assert ecc_loss(joint, question, margin, temperature).item() == pytest.approx(expected)


@given(seeds, st.booleans())
def test_ddc_matches_the_equations(seed, soft):
    joint, question, labels = batch(seed)
    truth = torch.rand(5, 4).double().softmax(-1) if soft else torch.eye(4).double()[labels]

    def divergence(logits):
        return mean(
            sum(p * math.log(p * sum(map(math.exp, row)) / math.exp(z)) for p, z in zip(ps, row, strict=True) if p)
            for ps, row in zip(truth.tolist(), logits.tolist(), strict=True)
        )

    d_c, d_q = divergence(joint), divergence(question)
    expected = math.exp(d_c - d_q) + math.log(1 + d_c / (d_q + DDC_EPSILON))
    assert ddc_loss(joint, question, truth if soft else labels).item() == pytest.approx(expected)


@given(st.floats(-0.99, 0.99), st.floats(0, 1.3))
def test_the_margin_is_added_to_the_angle(cosine, margin):
    angle = math.acos(cosine) + margin
    expected = math.cos(angle) if angle < math.pi else cosine - margin * math.sin(margin)
    assert margin_logits(torch.tensor(cosine), torch.tensor(margin), 20).item() == pytest.approx(
        20 * expected, abs=1e-3
    )


@given(seeds)
def test_the_contrastive_term_matches_its_definition(seed):
    features, _, labels = batch(seed)
    rows = list(zip(features, labels, strict=True))
    pairs = [(float(a @ b / a.norm() / b.norm()), x == y) for a, x in rows for b, y in rows]
    different = [math.exp(cosine) for cosine, same in pairs if not same]
    expected = math.log(sum(different)) - mean(cosine for cosine, same in pairs if same) if different else 0
    assert contrastive_loss(features, labels).item() == pytest.approx(expected)


def test_rare_answers_get_the_larger_margin_unless_the_type_is_unbiased():
    priors = torch.zeros(2, 32)
    priors[0, :2], priors[1] = torch.tensor([0.9, 0.1]), 1 / 32
    loss = method_class("rmlvqa")(MedBiasXArguments(margin_noise=0))
    logits, labels = torch.zeros(2, 32), torch.tensor([1, 1])
    early, late = (loss.margins(logits, Targets(labels, priors, epoch)) for epoch in (14, 15))
    assert early[:, :3].tolist() == [pytest.approx([0.1, 0.9, 1]), [1, 1, 1]]
    assert late[0, :3].tolist() == pytest.approx([0.1, 1 - (0.9 * 0.1 + 0.1 * 0.5), 1])


def test_consistency_is_zero_for_agreement_and_ignores_other_groups():
    logits = torch.tensor([[5.0, 0], [5, 0], [0, 5], [5, 0]])
    assert consistency_loss(logits, torch.tensor([0, 0, 1, 2])).item() == pytest.approx(0, abs=1e-6)
    assert consistency_loss(logits, torch.tensor([0, 0, 1, 1])) > 0.5


@pytest.mark.parametrize(
    "choice", [{"method": name} for name in METHODS.names] + [{"form": "literal"}, {"form": "released"}], ids=str
)
@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16, torch.float16])
@pytest.mark.parametrize("labels", [[0], [1, 1, 1], [0, 1, 2]], ids=["one row", "one answer", "mixed"])
@pytest.mark.parametrize(("joint", "question"), [(6e4, 6e4), (-6e4, 6e4), (6e4, -6e4), (-9, 30), (0, 0)])
def test_losses_and_gradients_stay_finite(choice, dtype, labels, joint, question):
    labels = torch.tensor(labels)
    signs = 2 * torch.eye(3)[labels] - 1
    values = {"logits": joint * signs, "question_logits": question * signs, "cosines": signs, "features": joint * signs}
    values["directions"] = torch.eye(3)
    outputs = {key: value.to(dtype).requires_grad_() for key, value in values.items()}
    targets = Targets(labels, torch.tensor([[0.9, 0.1, 0]]).expand(len(labels), 3), 20, labels * 0)
    args = MedBiasXArguments(**choice)
    loss = sum(method_class(args.method)(args)(outputs, targets).values())
    loss.backward()
    assert loss.isfinite()
    assert all(value.grad is None or value.grad.isfinite().all() for value in outputs.values())
