"""Language-prior feedback (Liang et al. 2021)."""

from medbiasx_trainer.objectives.method import Method, Outputs, Targets, Terms

GAMMA = 5


class Lpf(Method):
    """Cross-entropy, with less weight on a row the surer the question head is of its answer."""

    def terms(self, outputs: Outputs, targets: Targets) -> Terms:
        bias = outputs["question_logits"].detach().float().softmax(-1).gather(1, targets.labels[:, None])[:, 0]
        weighted = (1 - bias) ** GAMMA * self.cross_entropy(outputs["logits"], targets)
        return {"weighted_ce": weighted.mean()} | self.question_term(outputs, targets)
