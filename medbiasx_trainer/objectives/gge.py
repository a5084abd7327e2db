"""Greedy gradient ensemble (Han et al. 2021), with softmax losses and all branches updated together."""

from torch.nn import functional as F

from medbiasx_trainer.objectives.method import Method, Outputs, Targets, Terms


class Gge(Method):
    """The question head fits what the type's prior leaves of the label, and the joint head what both leave."""

    settings = ()

    def terms(self, outputs: Outputs, targets: Targets) -> Terms:
        joint, question = outputs["logits"].float(), outputs["question_logits"].float()
        after_prior = (F.one_hot(targets.labels, joint.shape[-1]) - targets.priors).relu()
        after_question = (after_prior - question.detach().softmax(-1)).relu()
        return {
            "residual_ce": F.cross_entropy(joint, after_question),
            "question": F.cross_entropy(question, after_prior),
        }
