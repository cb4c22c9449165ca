"""How long and how fast a model trains. This needs no torch, so a wrong setting is refused at once."""

from dataclasses import dataclass, replace
from numbers import Real
from typing import Any

from slmg_hf.checks import check_choice, check_number, make_plain
from slmg_hf.errors import SlmgError


@dataclass(frozen=True)
class Schedule:
    steps: int
    batch_size: int  # rows in a step, over all processes
    learning_rate: float
    weight_decay: float = 0.01
    optimizer: str = "adamw"  # or "muon", for the hidden matrices of a model trained from scratch
    warmup: float = 0.03  # share of the steps; the rate then falls in a line
    accumulation: int = 1  # parts in which a process takes its rows
    validate_every: int = 200  # and write a checkpoint
    patience: int = 0  # validations without a gain before stopping; 0 never stops early
    keep: str = "best"  # the weights with the lowest held-out loss, or the "last"
    seed: int = 0
    fall: float = 1.0  # share of the rate that is gone by the last step

    def __post_init__(self) -> None:
        for name in ("steps", "batch_size", "accumulation", "validate_every"):
            check_number(name, getattr(self, name), 1, 10**9 if name != "batch_size" else 4096)
        if self.accumulation > self.batch_size:
            raise SlmgError(f"accumulation must be at most the batch_size, {self.batch_size}")
        check_number("seed", self.seed, 0, 2**32 - 1)
        check_number("learning_rate", self.learning_rate, 0, 1, Real)
        check_number("weight_decay", self.weight_decay, 0, 10, Real)
        check_number("warmup", self.warmup, 0, 1, Real)
        check_number("fall", self.fall, 0, 1, Real)
        check_number("patience", self.patience, 0, 10**9)
        check_choice("optimizer", self.optimizer, ["adamw", "muon"])
        check_choice("keep", self.keep, ["best", "last"])
        make_plain(self, "steps", "batch_size", "accumulation", "learning_rate", "seed")


FINETUNING = Schedule(1, 8, 5e-4, warmup=0.08, patience=4)  # `finetune` works out the steps and the rate


def finetuning_schedule(max_steps: int | None = None, **changes: Any) -> Schedule:
    if max_steps is not None:
        check_number("max_steps", max_steps, 1, 10**9)
    return replace(FINETUNING, **changes)
