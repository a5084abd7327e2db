"""RUBi (Cadene et al. 2019)."""

from medbiasx_trainer.objectives.method import Method, Outputs, Targets, Terms


class Rubi(Method):
    """The question head masks `logits`, so a row that the question already answers teaches little."""

    def terms(self, outputs: Outputs, targets: Targets) -> Terms:
        masked = outputs["logits"].float() * outputs["question_logits"].float().sigmoid()
        return {"masked_ce": self.cross_entropy(masked, targets).mean()} | self.question_term(outputs, targets)
