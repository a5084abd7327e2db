"""One progress line with the loss, in place of the stock Trainer's printed dictionaries."""

from typing import Any

from transformers import PrinterCallback, ProgressCallback, Trainer, TrainerCallback

from seqa_core.notes import log, progress_bar

SHOWN_FIGURES = ("loss", "eval_loss", "eval_accuracy")


def show_one_line(trainer: Trainer) -> None:
    trainer.remove_callback(PrinterCallback)
    trainer.remove_callback(ProgressCallback)
    trainer.add_callback(_ProgressLine())


class _ProgressLine(TrainerCallback):
    """Every figure also goes to our log, at the level that `--verbose` shows, and stays in `trainer_state.json`."""

    def __init__(self) -> None:
        self.bar: Any = None
        self.figures: dict[str, str] = {}

    def on_train_begin(self, args: Any, state: Any, control: Any, **kwargs: Any) -> None:
        if state.is_world_process_zero and not args.disable_tqdm:
            self.bar = progress_bar("Training", state.max_steps, done=state.global_step)

    def on_step_end(self, args: Any, state: Any, control: Any, **kwargs: Any) -> None:
        if self.bar is not None:
            self.bar.update()
        if state.global_step >= state.max_steps and args.logging_strategy == "steps":
            control.should_log = True  # A run shorter than `logging_steps` would log no loss term at all.

    def on_log(self, args: Any, state: Any, control: Any, logs: dict[str, Any], **kwargs: Any) -> None:
        if state.is_world_process_zero:
            log.debug(", ".join(f"{name} {_short(value)}" for name, value in logs.items()))
        self.figures |= {name: _short(logs[name]) for name in SHOWN_FIGURES if name in logs}
        if self.bar is not None:
            self.bar.set_postfix(self.figures, refresh=False)

    def on_train_end(self, args: Any, state: Any, control: Any, **kwargs: Any) -> None:
        if self.bar is not None:
            self.bar.close()
            self.bar = None


def _short(value: Any) -> str:
    """A user's `compute_metrics` may give more than numbers."""
    return f"{value:.4g}" if isinstance(value, float) else str(value)
