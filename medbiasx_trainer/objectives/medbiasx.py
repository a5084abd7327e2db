"""Med-BiasX (Zhu et al., MICCAI 2025), equation 8, in three forms."""

from typing import TYPE_CHECKING

from medbiasx_trainer.objectives.losses import ddc_loss, ecc_loss, released_ddc_loss
from medbiasx_trainer.objectives.method import Outputs, Targets, Terms
from medbiasx_trainer.objectives.rmlvqa import Rmlvqa

if TYPE_CHECKING:
    from medbiasx_trainer.arguments import MedBiasXArguments


class MedBiasX(Rmlvqa):
    """RMLVQA, plus ECC and DDC between `logits` and `question_logits`.

    - `literal` is the paper's. Nothing else trains the question head, so it satisfies both terms by going wrong.
    - `released` is the authors' code: ECC with the opposite sign, and their own DDC, which needs `directions`.
    - `fitted` fits the question head and holds it fixed within both terms, so only the joint head can satisfy them.
    """

    settings = (*Rmlvqa.settings, "form", "ecc_weight", "ecc_margin", "ecc_temperature", "ddc_weight")
    default_swap_weight = 3.0

    def __init__(self, args: "MedBiasXArguments") -> None:
        super().__init__(args)
        self.shares_question_gradient = args.form != "fitted"

    def terms(self, outputs: Outputs, targets: Targets) -> Terms:
        args, joint, question = self.args, outputs["logits"], outputs["question_logits"]
        terms = super().terms(outputs, targets)
        if args.form == "fitted":
            terms |= self.question_term(outputs, targets)
            question = question.detach()
        if args.form == "released":
            answer_logits = outputs["directions"][targets.labels] @ outputs["directions"].T
            ecc = ecc_loss(question, joint, args.ecc_margin, args.ecc_temperature)
            ddc = released_ddc_loss(joint, question, args.margin_scale * answer_logits)
        else:
            ecc = ecc_loss(joint, question, args.ecc_margin, args.ecc_temperature)
            ddc = ddc_loss(joint, question, targets.labels)
        return terms | {"ecc": args.ecc_weight * ecc, "ddc": args.ddc_weight * ddc}
