"""The Med-BiasX model, losses and Trainer. Importing this registers the Auto classes and the `medical-vqa` pipeline."""

from medbiasx_trainer.arguments import MedBiasXArguments
from medbiasx_trainer.classifier.attention import attention_map
from medbiasx_trainer.classifier.configuration import MedVqaConfig
from medbiasx_trainer.classifier.heads import AnswerHeads, AnswerOutput
from medbiasx_trainer.classifier.modeling import MedVqaModel
from medbiasx_trainer.classifier.pipeline import MedicalVqaPipeline
from medbiasx_trainer.classifier.processing import MedVqaProcessor
from medbiasx_trainer.loop.trainer import MedBiasXTrainer
from medbiasx_trainer.objectives import Method
from medbiasx_trainer.objectives.losses import ddc_loss, ecc_loss

__all__ = [
    "AnswerHeads",
    "AnswerOutput",
    "MedBiasXArguments",
    "MedBiasXTrainer",
    "MedVqaConfig",
    "MedVqaModel",
    "MedVqaProcessor",
    "MedicalVqaPipeline",
    "Method",
    "attention_map",
    "ddc_loss",
    "ecc_loss",
]
