"""The training loop of every model.

A step's batch depends only on the seed and the step's number. Processes and accumulation share out its
rows, so any number of them train the same weights, and a resumed run goes on as if it had never stopped.
"""

import hashlib
import logging
import math
import os
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import asdict, dataclass, field
from itertools import groupby
from pathlib import Path
from pickle import UnpicklingError
from typing import Any

import torch
from accelerate import Accelerator, DistributedDataParallelKwargs, PartialState
from accelerate.state import AcceleratorState
from torch import Tensor, nn
from tqdm import tqdm

from slmg_hf.errors import SlmgError
from slmg_hf.runtime.precision import has_fast_bfloat16
from slmg_hf.training.folders import CHECKPOINT_NAME, saving
from slmg_hf.training.muon import Muon
from slmg_hf.training.schedule import Schedule

Batch = dict[str, Tensor]
_LARGEST_GRADIENT = 1.0  # its norm, over all the weights

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Task:
    """What to learn. `model(**batch).loss` is a mean over `weigh(batch)` things."""

    model: nn.Module
    batch_at: Callable[[int], Batch]
    validation: Sequence[Batch]
    weigh: Callable[[Batch], float] = lambda batch: float(batch["attention_mask"].sum())
    paces: Mapping[str, float] = field(default_factory=dict)  # by submodule: a factor on its learning rate


@dataclass
class Progress:
    step: int = 0
    seconds: float = 0.0
    processes: int = 1
    device: str = "CPU"
    losses: dict[int, float] = field(default_factory=dict)  # held-out loss by step
    keep: str = "best"

    @property
    def best_step(self) -> int:
        return max(self.losses) if self.keep == "last" else min(self.losses, key=self.losses.__getitem__)

    @property
    def best_loss(self) -> float:
        return self.losses[self.best_step]


@contextmanager
def own_accelerator() -> Iterator[Accelerator]:
    """Precision is what `accelerate launch` was told; without it, bfloat16 where that is faster.

    Accelerate keeps one precision for the whole process, and refuses another. So the state that a
    `Trainer` may have left is set aside for this run, and put back after it.
    """
    precision = os.environ.get("ACCELERATE_MIXED_PRECISION", "bf16" if has_fast_bfloat16() else "no")
    options = DistributedDataParallelKwargs(find_unused_parameters=True, broadcast_buffers=False)
    state = AcceleratorState._shared_state
    earlier = dict(state)
    state.clear()
    try:
        yield Accelerator(mixed_precision=precision, kwargs_handlers=[options])
    finally:
        state.clear()
        state.update(earlier)


def end_training() -> bool:
    """Close the group of processes, without which one may abort on exit. Says whether this is the first."""
    state = PartialState()
    is_first = state.is_main_process
    state.wait_for_everyone()
    state.destroy_process_group()
    return is_first


def _optimizers(task: Task, schedule: Schedule) -> list[torch.optim.Optimizer]:
    """Muon takes the blocks' matrices, if the schedule asks for it, and AdamW the rest."""

    def treatment(named: tuple[str, Tensor]) -> tuple[bool, float, float]:
        name, weight = named
        is_matrix = weight.ndim > 1
        for_muon = is_matrix and "blocks." in name and schedule.optimizer == "muon"
        decay = schedule.weight_decay if is_matrix else 0.0
        return for_muon, decay, task.paces.get(name.partition(".")[0], 1.0)

    trained = [(name, weight) for name, weight in task.model.named_parameters() if weight.requires_grad]
    trained.sort(key=lambda named: named[1].ndim < 2)  # matrices first, as saved optimizers have them
    adam_groups: list[dict[str, Any]] = []
    muon_groups: list[dict[str, Any]] = []
    for (for_muon, decay, pace), alike in groupby(trained, treatment):
        group = {"params": [weight for _, weight in alike], "weight_decay": decay, "pace": pace}
        (muon_groups if for_muon else adam_groups).append(group)
    adam = torch.optim.AdamW(adam_groups, schedule.learning_rate, betas=(0.9, 0.98), fused=True)
    return [adam, Muon(muon_groups, schedule.learning_rate)] if muon_groups else [adam]


def _learning_rate(step: int, schedule: Schedule) -> float:
    warmup = max(1.0, schedule.warmup * schedule.steps)
    return schedule.learning_rate * min((step + 1) / warmup, 1 - schedule.fall * step / schedule.steps)


def _fingerprint(task: Task) -> str:
    """It changes with the data, the seed and the batch's size, which a resumed run must keep."""
    digest = hashlib.sha256()
    for batch in (task.batch_at(0), *task.validation):
        for name in sorted(batch):
            digest.update(batch[name].cpu().numpy().tobytes())
    return digest.hexdigest()


def _shapes(weights: Mapping[str, Tensor]) -> dict[str, torch.Size]:
    return {name: weight.shape for name, weight in weights.items()}


class _Run:
    """A model in training, with its optimizers, its best weights so far, and its checkpoint."""

    def __init__(self, task: Task, schedule: Schedule, folder: Path, accelerator: Accelerator) -> None:
        self.task, self.schedule, self.checkpoint = task, schedule, folder / CHECKPOINT_NAME
        self.accelerator = accelerator
        task.model.to(self.accelerator.device)
        # The optimizers are not prepared: each would then update float16's scaler, which they must share.
        self.model, self.optimizers = self.accelerator.prepare(task.model), _optimizers(task, schedule)
        self.scaler = accelerator.scaler or torch.amp.GradScaler(enabled=False)
        device = torch.cuda.get_device_name() if self.accelerator.device.type == "cuda" else "CPU"
        self.progress = Progress(processes=self.accelerator.num_processes, device=device, keep=schedule.keep)
        self.best, self.fingerprint = self.weights(), _fingerprint(task)

    def weights(self) -> Batch:
        named = self.task.model.named_parameters()
        return {name: weight.detach().to("cpu", copy=True) for name, weight in named if weight.requires_grad}

    def parts(self, batch: Batch) -> Iterator[Batch]:
        """This process's rows of `batch`, in as many parts as it accumulates."""
        count, rank = self.accelerator.num_processes, self.accelerator.process_index
        for part in range(self.schedule.accumulation):
            rows = slice(part * count + rank, None, count * self.schedule.accumulation)
            yield {name: values[rows].to(self.accelerator.device) for name, values in batch.items()}

    def step(self) -> float:
        accelerator, schedule, step = self.accelerator, self.schedule, self.progress.step
        torch.manual_seed(hash((schedule.seed, step, accelerator.process_index)))
        batch = self.task.batch_at(step)
        self.model.train()
        total = 0.0
        for number, part in enumerate(self.parts(batch), start=1):
            # Gradients are averaged over the processes, so each scales its share up by their number.
            share = self.task.weigh(part) / self.task.weigh(batch) * accelerator.num_processes
            with nullcontext() if number == schedule.accumulation else accelerator.no_sync(self.model):
                loss = self.model(**part).loss * share
                accelerator.backward(loss)
            total += loss.item()
        self.update(_learning_rate(step, schedule))
        self.progress.step += 1
        return total

    def update(self, rate: float) -> None:
        """If any gradient has overflowed in float16, no weight moves, and the scale falls."""
        for optimizer in self.optimizers:
            self.scaler.unscale_(optimizer)
        norm = nn.utils.clip_grad_norm_(self.model.parameters(), _LARGEST_GRADIENT)
        has_overflowed = self.scaler.is_enabled() and not norm.isfinite()
        for optimizer in self.optimizers:
            for group in optimizer.param_groups:
                group["lr"] = group["pace"] * rate
            if not has_overflowed:
                optimizer.step()
            optimizer.zero_grad()
        self.scaler.update()

    @torch.no_grad()
    def validate(self) -> None:
        accelerator, model = self.accelerator, self.task.model.eval()
        sums = torch.zeros(2, device=accelerator.device)  # of the weighted losses, and of their weights
        for batch in self.task.validation[accelerator.process_index :: accelerator.num_processes]:
            loss = model(**{name: values.to(accelerator.device) for name, values in batch.items()}).loss
            sums += self.task.weigh(batch) * torch.stack([loss, torch.ones_like(loss)])
        total, weight = accelerator.reduce(sums, "sum").tolist()
        if not math.isfinite(total):
            raise SlmgError(f"the loss diverged by step {self.progress.step}: lower the learning rate")
        self.progress.losses[self.progress.step] = total / weight
        if self.progress.best_step == self.progress.step:
            self.best = self.weights()

    def save(self) -> None:
        if self.accelerator.is_main_process:
            self.checkpoint.parent.mkdir(parents=True, exist_ok=True)
            state = {
                "fingerprint": self.fingerprint,
                "progress": asdict(self.progress),
                "weights": self.weights(),
                "best": self.best,
                "optimizers": [optimizer.state_dict() for optimizer in self.optimizers],
                "scaler": self.scaler.state_dict(),
            }
            with saving(self.checkpoint) as draft:
                torch.save(state, draft)

    def load(self) -> None:
        state = torch.load(self.checkpoint, map_location="cpu", weights_only=True)
        if _shapes(state["best"]) != _shapes(self.best) or state["fingerprint"] != self.fingerprint:
            raise ValueError("it is of another model, or other data")
        self.progress = Progress(**{**state["progress"], "processes": self.accelerator.num_processes})
        self.best = state["best"]
        self.task.model.load_state_dict(state["weights"], strict=False)
        for optimizer, saved in zip(self.optimizers, state["optimizers"], strict=True):
            optimizer.load_state_dict(optimizer.state_dict() | {"state": saved["state"]})
        if state.get("scaler"):
            self.scaler.load_state_dict(state["scaler"])

    def start_or_resume(self) -> None:
        if not self.checkpoint.exists():
            self.validate()
            self.save()
            return
        try:
            self.load()
        except (ValueError, LookupError, TypeError, AttributeError, RuntimeError, UnpicklingError) as error:
            raise SlmgError(
                f"{self.checkpoint}: was written for other songs or settings: "
                "resume with those, or give --force, and no --resume, to start again"
            ) from error
        logger.info("Resuming at step %d", self.progress.step)

    @property
    def finished(self) -> bool:
        checks_since_best = sum(step > self.progress.best_step for step in self.progress.losses)
        return self.progress.step >= self.schedule.steps or 0 < self.schedule.patience <= checks_since_best

    def train(self) -> None:
        progress, schedule = self.progress, self.schedule
        hidden = None if self.accelerator.is_main_process else True  # None hides it only outside a terminal
        bar = tqdm(desc="Training", total=schedule.steps, initial=progress.step, unit="step", disable=hidden)
        with bar, torch.random.fork_rng():
            while not self.finished:
                started = time.monotonic()
                loss = self.step()
                progress.seconds += time.monotonic() - started
                bar.update()
                if progress.step % schedule.validate_every == 0 or progress.step == schedule.steps:
                    self.validate()
                    self.save()
                    bar.clear()
                    held_out = progress.losses[progress.step]
                    logger.info(
                        "Step %d of %d: loss %.3f, held out %.3f", progress.step, bar.total, loss, held_out
                    )


def fit(task: Task, schedule: Schedule, folder: Path) -> Progress:
    """Train `task.model`, and leave it with the weights to keep. A checkpoint in `folder` is resumed."""
    if not task.validation:
        raise SlmgError("the held-out songs have nothing to check the model on: give it more songs")
    with own_accelerator() as accelerator:
        if schedule.batch_size < accelerator.num_processes * schedule.accumulation:
            raise SlmgError("batch_size must be at least the number of processes times accumulation")
        run = _Run(task, schedule, folder, accelerator)
        run.start_or_resume()
        run.train()
        accelerator.wait_for_everyone()
        accelerator.unwrap_model(run.model, keep_fp32_wrapper=False)
        accelerator.free_memory()
    task.model.load_state_dict(run.best, strict=False)
    task.model.eval()
    return run.progress
