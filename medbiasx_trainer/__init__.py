"""The Med-BiasX model, losses and Trainer. Importing this registers the Auto classes and the `medical-vqa` pipeline."""

from medbiasx_trainer.arguments import MedBiasXArguments
from medbiasx_trainer.attention import attention_map
from medbiasx_trainer.configuration import MedVqaConfig
from medbiasx_trainer.heads import AnswerHeads, AnswerOutput
from medbiasx_trainer.losses import ddc_loss, ecc_loss
from medbiasx_trainer.modeling import MedVqaModel
from medbiasx_trainer.pipeline import MedicalVqaPipeline
from medbiasx_trainer.processing import MedVqaProcessor
from medbiasx_trainer.trainer import MedBiasXTrainer

__all__ = [
    "AnswerHeads",
    "AnswerOutput",
    "MedBiasXArguments",
    "MedBiasXTrainer",
    "MedVqaConfig",
    "MedVqaModel",
    "MedVqaProcessor",
    "MedicalVqaPipeline",
    "attention_map",
    "ddc_loss",
    "ecc_loss",
]
