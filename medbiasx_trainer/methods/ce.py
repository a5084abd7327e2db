"""The baseline, with no debiasing."""

from torch.nn import functional as F

from medbiasx_trainer.methods._base import Method, Outputs, Targets, Terms


class Loss(Method):
    """Cross-entropy on `logits`."""

    def forward(self, outputs: Outputs, targets: Targets) -> Terms:
        return {"ce": F.cross_entropy(outputs["logits"].float(), targets.labels)}
