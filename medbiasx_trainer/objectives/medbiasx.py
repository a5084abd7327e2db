"""Med-BiasX (Zhu et al., MICCAI 2025), equation 8, in three forms."""

from typing import TYPE_CHECKING

from torch import Tensor

from medbiasx_trainer.objectives.ce import CrossEntropy
from medbiasx_trainer.objectives.losses import ddc_loss, ecc_loss, released_ddc_loss
from medbiasx_trainer.objectives.method import Outputs, Targets, Terms
from medbiasx_trainer.objectives.rmlvqa import Rmlvqa

if TYPE_CHECKING:
    from medbiasx_trainer.arguments import MedBiasXArguments

ECC_AND_DDC_SETTINGS = ("ecc_weight", "ecc_margin", "ecc_temperature", "ddc_weight")
SWAP_WEIGHT = 3.0


class MedBiasX(Rmlvqa):
    """RMLVQA, plus ECC and DDC between `logits` and `question_logits`.

    - `literal` is the paper's. Nothing else trains the question head, so it satisfies both terms by going wrong.
    - `released` is the authors' code: ECC with the opposite sign, and their own DDC, which needs `directions`.
    - `fitted` fits the question head and holds it fixed within both terms, so only the joint head can satisfy them.
    """

    settings = (*Rmlvqa.settings, "form", *ECC_AND_DDC_SETTINGS)
    default_swap_weight = SWAP_WEIGHT

    def __init__(self, args: "MedBiasXArguments") -> None:
        super().__init__(args)
        self.shares_question_gradient = args.form != "fitted"

    def terms(self, outputs: Outputs, targets: Targets) -> Terms:
        args, joint, question = self.args, outputs["logits"], outputs["question_logits"]
        terms = super().terms(outputs, targets)
        if args.form == "fitted":
            terms |= self.question_term(outputs, targets)
            question = question.detach()
        if args.form != "released":
            return terms | _ecc_and_ddc(args, joint, question, targets.labels)
        answer_logits = outputs["directions"][targets.labels] @ outputs["directions"].T
        ecc = ecc_loss(question, joint, args.ecc_margin, args.ecc_temperature)
        ddc = released_ddc_loss(joint, question, args.margin_scale * answer_logits)
        return terms | {"ecc": args.ecc_weight * ecc, "ddc": args.ddc_weight * ddc}


class MedBiasXOnTokens(CrossEntropy):
    """Cross-entropy, ECC and DDC for a generative model. It has no cosine head, so RMLVQA's terms fall away."""

    settings = (*CrossEntropy.settings, *ECC_AND_DDC_SETTINGS)
    default_swap_weight = SWAP_WEIGHT

    def terms(self, outputs: Outputs, targets: Targets) -> Terms:
        terms = super().terms(outputs, targets)
        if not (self.args.ecc_weight or self.args.ddc_weight):  # Reading `question_logits` costs a pass of the model.
            return terms
        return terms | _ecc_and_ddc(self.args, outputs["logits"], outputs["question_logits"], targets.labels)


def _ecc_and_ddc(args: "MedBiasXArguments", joint: Tensor, question: Tensor, labels: Tensor) -> Terms:
    return {
        "ecc": args.ecc_weight * ecc_loss(joint, question, args.ecc_margin, args.ecc_temperature),
        "ddc": args.ddc_weight * ddc_loss(joint, question, labels),
    }
