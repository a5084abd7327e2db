"""A Trainer that resumes to the very same weights, and only from a whole checkpoint of the same run."""

import gc
import json
import time
from pathlib import Path
from typing import Any

import torch
from transformers import PreTrainedModel, Trainer, TrainerCallback

from medbiasx_trainer.loop.saving import push_trained
from seqa_core.cache import is_sealed, seal
from seqa_core.errors import SeqaError
from seqa_core.quiet import only_slow_weight_bars
from seqa_core.writes import write_json

IDENTITY_FILE = "run.json"


class ResumableTrainer(Trainer):
    """The stock loop and checkpoints, with a guard on each.

    `identity` holds what a checkpoint must share with this run to be resumed. `card_facts` go into the model's card.
    """

    model_wrapped: Any

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.identity: dict[str, Any] = {"seed": self.args.seed}
        self.card_facts: dict[str, Any] = {}
        # Left on, the stock Trainer would publish its checkpoints as they are saved.
        self.pushes_when_saved, self.args.push_to_hub = self.args.push_to_hub, False
        self.add_callback(_SeedEachStep())
        self.add_callback(_SealCheckpoints(self.identity))

    @property
    def is_sharded(self) -> bool:
        return self.is_fsdp_enabled or self.is_deepspeed_enabled

    def train(self, resume_from_checkpoint: str | bool | None = None, *args: Any, **kwargs: Any) -> Any:
        """With `True`, go on from the last whole checkpoint, or start afresh if there is none."""
        if resume_from_checkpoint is True:
            resume_from_checkpoint = _last_whole_checkpoint(Path(self.args.output_dir))
        if resume_from_checkpoint:
            self._check_identity(Path(str(resume_from_checkpoint)))
        result = super().train(resume_from_checkpoint, *args, **kwargs)
        self._check_finite(result.training_loss)
        return result

    def evaluation_loop(self, *args: Any, **kwargs: Any) -> Any:
        """The stock loop marks the model as prepared without wrapping it. Each process would then train alone."""
        if self.args.world_size > 1 and self.model_wrapped is self.model and not self.is_sharded:
            self.model_wrapped = self.accelerator.prepare_model(self.model)
        return super().evaluation_loop(*args, **kwargs)

    def log(self, logs: dict[str, float], start_time: float | None = None) -> None:
        self._check_finite(logs.get("loss", 0))
        super().log(logs, start_time)

    @only_slow_weight_bars()
    def save_model(self, output_dir: str | None = None, *args: Any, **kwargs: Any) -> None:
        self._check_finite()
        if self.is_in_train and isinstance(self.model, PreTrainedModel) and not self.is_sharded:
            # The stock Trainer saves some weights, such as DINOv2's attention, under their names on the Hub. It then
            # resumes by their names in the code, and silently goes on without them.
            folder = output_dir or self.args.output_dir
            self.model.save_pretrained(folder, is_main_process=self.args.should_save, save_original_format=False)
            if self.args.should_save and self.processing_class is not None:
                self.processing_class.save_pretrained(folder)
        else:
            super().save_model(output_dir, *args, **kwargs)
        if self.args.should_save:  # The arguments are a pickle, and nothing reads them.
            Path(output_dir or self.args.output_dir, "training_args.bin").unlink(missing_ok=True)
        if self.pushes_when_saved and not self.is_in_train:
            self.push_to_hub()

    def method_facts(self) -> dict[str, Any]:
        """What the card says was trained. It has `method`."""
        raise NotImplementedError

    def init_hf_repo(self, *args: Any, **kwargs: Any) -> None:
        """`push_to_hub` makes the repository, once there is a model to put in it."""

    def push_to_hub(
        self, *args: Any, token: str | None = None, private: bool | None = None, **kwargs: Any
    ) -> str | None:
        """Publish the model and its card, and nothing else of `output_dir`. It is private unless you say otherwise."""
        if not self.args.should_save:
            return None
        private = self.args.hub_private_repo if private is None else private
        repo_id = self.args.hub_model_id or Path(self.args.output_dir).resolve().name
        return push_trained(self, repo_id, private is False, token or self.args.hub_token)

    def release(self) -> None:
        """Let go of the model's distributed wrapper and the optimizer, while the process group still stands.

        In the other order the wrapper holds the last reference to the group. Its destructor then joins Gloo's threads
        while it holds the GIL, which one of them may be waiting for, and the process never exits.
        """
        self.accelerator.wait_for_everyone()
        self.model_wrapped = self.callback_handler.model = self.model
        self.accelerator.free_memory()
        gc.collect()

    def end(self) -> None:
        """Release the model, then the process group. Call it last in a script."""
        self.release()
        super().end()

    def _check_finite(self, loss: float = 0) -> None:
        """Done at each log and before each save: at every step, it would make the host wait for the device."""
        trained = [parameter for parameter in self.model.parameters() if parameter.requires_grad]
        if not (torch.nn.utils.get_total_norm(trained) + loss).isfinite():
            raise SeqaError(
                f"The loss or the weights stopped being finite by step {self.state.global_step}. "
                "Nothing was saved since. Lower the learning rate, or train without fp16."
            )

    def _check_identity(self, checkpoint: Path) -> None:
        path = checkpoint / IDENTITY_FILE
        theirs = json.loads(path.read_bytes()) if path.is_file() else {}
        differing = [name for name, value in self.identity.items() if name not in theirs or theirs[name] != value]
        if differing:
            raise SeqaError(
                f"{checkpoint} is from another run: it differs in {', '.join(differing)}. "
                "Choose another output_dir, or go back to that run's settings."
            )


class _SeedEachStep(TrainerCallback):
    """The random state follows from the step, so neither a resume nor an evaluation in between can change it."""

    def on_step_begin(self, args: Any, state: Any, control: Any, **kwargs: Any) -> None:
        seed = hash((args.seed, state.global_step, args.process_index)) % 2**63
        if args.device.type == "cpu":
            torch.default_generator.manual_seed(seed)  # Far quicker than seeding every kind of device.
        else:
            torch.manual_seed(seed)


class _SealCheckpoints(TrainerCallback):
    def __init__(self, identity: dict[str, Any]) -> None:
        self.identity = identity

    def on_save(self, args: Any, state: Any, control: Any, **kwargs: Any) -> None:
        if args.world_size > 1:  # Each process writes a file of its own.
            torch.distributed.barrier()
        if args.should_save:
            checkpoint = Path(args.output_dir, f"checkpoint-{state.global_step}")
            write_json(checkpoint / IDENTITY_FILE, self.identity)
            seal(checkpoint)


class SaveEvery(TrainerCallback):
    """Saves by the clock, so that a short run pays nothing for checkpoints. For one process only."""

    def __init__(self, seconds: float) -> None:
        self.seconds, self.last = seconds, time.monotonic()

    def on_step_end(self, args: Any, state: Any, control: Any, **kwargs: Any) -> None:
        if time.monotonic() - self.last >= self.seconds:
            control.should_save, self.last = True, time.monotonic()


def _last_whole_checkpoint(folder: Path) -> str | None:
    newest_first = sorted(folder.glob("checkpoint-[0-9]*"), key=lambda path: (len(path.name), path.name), reverse=True)
    return next((str(path) for path in newest_first if is_sealed(path)), None)
