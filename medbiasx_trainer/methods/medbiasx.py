"""Med-BiasX (Zhu et al., MICCAI 2025), equation 8."""

from medbiasx_trainer.losses import ddc_loss, ecc_loss
from medbiasx_trainer.methods import rmlvqa
from medbiasx_trainer.methods._base import Outputs, Targets, Terms


class Loss(rmlvqa.Loss):
    """RMLVQA, plus ECC and DDC between `logits` and `question_logits`."""

    answer_rule = "product"

    def forward(self, outputs: Outputs, targets: Targets) -> Terms:
        args, joint, question = self.args, outputs["logits"], outputs["question_logits"]
        return super().forward(outputs, targets) | {
            "ecc": args.ecc_weight * ecc_loss(joint, question, args.ecc_margin, args.ecc_temperature),
            "ddc": args.ddc_weight * ddc_loss(joint, question, targets.labels),
        }
