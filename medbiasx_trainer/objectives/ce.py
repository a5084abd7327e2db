"""The baseline, with no debiasing."""

from medbiasx_trainer.objectives.method import Method, Outputs, Targets, Terms


class CrossEntropy(Method):
    """Cross-entropy on `logits`."""

    fits_tokens = True

    def terms(self, outputs: Outputs, targets: Targets) -> Terms:
        return {"ce": self.cross_entropy(outputs["logits"], targets).mean()}
