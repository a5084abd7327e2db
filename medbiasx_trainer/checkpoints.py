"""A Trainer that resumes to the very same weights, from checkpoints that hold no pickles."""

import json
import time
from pathlib import Path
from typing import Any

import torch
from safetensors import safe_open
from safetensors.torch import load_file, save_file
from transformers import Trainer, TrainerCallback
from transformers.trainer_utils import rotate_checkpoints

from medbiasx_trainer.saving import push_trained
from seqa_core.cache import is_sealed, seal
from seqa_core.errors import SeqaError

STATE_FILE = "optimizer.safetensors"


class ResumableTrainer(Trainer):
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.card_facts: dict[str, Any] = {}
        self.add_callback(_SeedEachStep())

    def train(self, resume_from_checkpoint: str | bool | None = None, *args: Any, **kwargs: Any) -> Any:
        """With `True`, go on from the last whole checkpoint, or start afresh if there is none."""
        if resume_from_checkpoint is True:
            resume_from_checkpoint = last_whole_checkpoint(Path(self.args.output_dir))
        result = super().train(resume_from_checkpoint, *args, **kwargs)
        self.check_finite(result.training_loss)
        return result

    def log(self, logs: dict[str, float], start_time: float | None = None) -> None:
        self.check_finite(logs.get("loss", 0))
        super().log(logs, start_time)

    def push_to_hub(
        self, *args: Any, token: str | None = None, private: bool | None = None, **kwargs: Any
    ) -> str | None:
        """Publish the model and its card, and nothing else of `output_dir`. It is private unless you say otherwise."""
        if not self.args.should_save:
            return None
        private = self.args.hub_private_repo if private is None else private
        repo_id = self.args.hub_model_id or Path(self.args.output_dir).resolve().name
        return push_trained(self, repo_id, private is False, token or self.args.hub_token)

    def check_finite(self, loss: float = 0) -> None:
        """Done at each log and before each save: at every step, it would make the host wait for the device."""
        trained = [parameter for parameter in self.model.parameters() if parameter.requires_grad]
        if not (torch.nn.utils.get_total_norm(trained) + loss).isfinite():
            raise SeqaError(
                f"The loss or the weights stopped being finite by step {self.state.global_step}. "
                "Nothing was saved since. Lower the learning rate, or train without fp16."
            )

    def init_hf_repo(self, *args: Any, **kwargs: Any) -> None:
        """`push_to_hub` makes the repository, once there is a model to put in it."""

    _push_from_checkpoint = _finish_current_push = init_hf_repo

    def _save(self, output_dir: str | None = None, state_dict: Any = None) -> None:
        super()._save(output_dir, state_dict)
        Path(output_dir or self.args.output_dir, "training_args.bin").unlink(missing_ok=True)

    def _save_checkpoint(self, *args: Any, **kwargs: Any) -> None:
        self.check_finite(float(self._tr_loss))
        # Older checkpoints may go only once this one is sealed.
        limit, self.args.save_total_limit = self.args.save_total_limit, None
        try:
            super()._save_checkpoint(*args, **kwargs)
        finally:
            self.args.save_total_limit = limit
        if self.args.should_save:
            seal(Path(self.args.output_dir, f"checkpoint-{self.state.global_step}"))
            rotate_checkpoints(self.args.output_dir, limit, self.state.best_model_checkpoint, use_mtime=True)

    def _save_optimizer_and_scheduler(self, output_dir: str) -> None:
        if self.args.should_save:
            optimizer, scaler = self.optimizer.state_dict(), self.accelerator.scaler
            states = optimizer["state"].items()
            tensors = {
                f"{n}.{name}": value for n, state in states for name, value in state.items() if value is not None
            }
            rest = [optimizer["param_groups"], self.lr_scheduler.state_dict(), scaler and scaler.state_dict()]
            save_file(tensors, Path(output_dir, STATE_FILE), {"format_version": "1", "rest": json.dumps(rest)})

    def _load_optimizer_and_scheduler(self, checkpoint: str | None) -> None:
        if checkpoint is None:
            return
        state: dict[int, dict[str, torch.Tensor]] = {}
        for key, value in load_file(Path(checkpoint, STATE_FILE)).items():
            number, name = key.split(".", 1)
            state.setdefault(int(number), {})[name] = value.clone()
        with safe_open(Path(checkpoint, STATE_FILE), "pt") as file:
            groups, schedule, scaler = json.loads(file.metadata()["rest"])
        self.optimizer.load_state_dict({"state": state, "param_groups": groups})
        self.lr_scheduler.load_state_dict(schedule)
        if scaler:
            self.accelerator.scaler.load_state_dict(scaler)

    def _nothing_to_do(self, folder: str | None) -> None:
        """The scaler goes with the optimizer, and the random state follows from the step."""

    _save_scaler = _load_scaler = _save_rng_state = _load_rng_state = _nothing_to_do


class _SeedEachStep(TrainerCallback):
    def on_step_begin(self, args: Any, state: Any, control: Any, **kwargs: Any) -> None:
        seed = hash((args.seed, state.global_step, args.process_index)) % 2**63
        (torch.default_generator if args.device.type == "cpu" else torch).manual_seed(seed)


class SaveEvery(TrainerCallback):
    """Saves by the clock, so that a short run pays nothing for checkpoints. For one process only."""

    def __init__(self, seconds: float) -> None:
        self.seconds, self.last = seconds, time.monotonic()

    def on_step_end(self, args: Any, state: Any, control: Any, **kwargs: Any) -> None:
        if time.monotonic() - self.last >= self.seconds:
            control.should_save, self.last = True, time.monotonic()


def last_whole_checkpoint(folder: Path) -> str | None:
    newest_first = sorted(folder.glob("checkpoint-[0-9]*"), key=lambda path: (len(path.name), path.name), reverse=True)
    return next((str(path) for path in newest_first if is_sealed(path)), None)
