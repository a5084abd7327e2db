"""A trained model as a folder with a card, and on the Hub."""

import tempfile
from pathlib import Path
from typing import Any

from safetensors.torch import save_model

from seqa_core.hub import publish
from seqa_core.model_card import model_card
from seqa_core.quiet import only_slow_weight_bars
from seqa_core.writes import own_files, read_manifest, replacing_folder

SETTINGS = ("seed", "num_train_epochs", "per_device_train_batch_size", "learning_rate", "world_size")
USAGE = """```python
import medbiasx_trainer  # from the seqa toolkit
from transformers import pipeline

pipeline("medical-vqa", model=THIS_MODEL)(image="scan.png", question="Is the liver normal?")
```"""


@only_slow_weight_bars()
def save_trained(trainer: Any, folder: Path, facts: dict[str, Any]) -> None:
    """Write the model, its processor, its training log and a card, with no pickle among them."""
    args = trainer.args
    card = {
        "bases": [],
        "usage": USAGE,
        "settings": {name: getattr(args, name) for name in SETTINGS} | trainer.method_facts(),
        "results": trained_results(trainer),
    } | trainer.card_facts
    if args.images_per_batch is not None:
        card["settings"]["images_per_batch"] = args.images_per_batch
    card["method"] = card["settings"]["method"]
    # A local folder's path says nothing to others, and may say too much about its owner.
    card["bases"] = [Path(base).name if Path(base).exists() else base for base in card["bases"]]
    with replacing_folder(folder, "model", facts | {"card": card}) as draft:
        if hasattr(trainer.model, "save_pretrained"):
            trainer.model.save_pretrained(draft)
        else:
            save_model(trainer.model, str(draft / "model.safetensors"))
        if trainer.processing_class is not None:
            trainer.processing_class.save_pretrained(draft)
        trainer.state.save_to_json(str(draft / "trainer_state.json"))
        (draft / "README.md").write_text(model_card(card), encoding="utf-8")


def trained_results(trainer: Any) -> dict[str, float]:
    """The last training loss, and the last figures on validation if any were measured."""
    last = {name: value for entry in trainer.state.log_history for name, value in entry.items()}
    logged = {name: last[name] for name in ("train_loss", "eval_loss", "eval_accuracy") if name in last}
    return trainer.card_facts.get("results", logged)


def push_trained(trainer: Any, repo_id: str, public: bool, token: str | None) -> str:
    with tempfile.TemporaryDirectory() as scratch:
        save_trained(trainer, folder := Path(scratch, "model"), {})
        return publish(own_files(folder, read_manifest(folder, "model")), repo_id, "model", public, token)
