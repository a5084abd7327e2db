"""Ways to join a question with image regions. Each file is one."""

from medbiasx_trainer.classifier.fusions import ban, glimpse, mfb, san, updn
from medbiasx_trainer.classifier.fusions.inputs import Fusion

FUSIONS: dict[str, type[Fusion]] = {
    "glimpse": glimpse.Glimpse,
    "updn": updn.UpDn,
    "san": san.San,
    "mfb": mfb.Mfb,
    "ban": ban.Ban,
}
