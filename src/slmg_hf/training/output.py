"""How a training run starts, and how it leaves its result."""

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from fnmatch import fnmatchcase
from functools import partial
from pathlib import Path

from accelerate import PartialState
from torch import nn

from slmg_hf.checkpoints.card import card_text
from slmg_hf.checkpoints.checksums import record_checksums
from slmg_hf.checkpoints.contents import CARD, MODEL_FILES
from slmg_hf.files import check_only_ours
from slmg_hf.training.folders import RESULT_MARKS, RunFolders, remove_checkpoints, saving
from slmg_hf.training.loop import Progress, own_accelerator

_SETTING = re.compile(r"(--set \w+=)([^`]+?)(?= --set |`)")  # in a card's command, with its value


def _is_of_a_model(output: Path, name: str) -> bool:
    own = (*MODEL_FILES, *RESULT_MARKS, "harmony.safetensors", "*.DS_Store")
    return not (output / name).is_file() or any(fnmatchcase(name, each) for each in own)


def start_run(folders: RunFolders) -> None:
    """Check that the result would replace only a model, and throw away a run that is not resumed."""
    check_only_ours(folders.output, partial(_is_of_a_model, folders.output))
    with own_accelerator() as accelerator:
        accelerator.wait_for_everyone()
        if not folders.resume and accelerator.is_main_process:
            remove_checkpoints(folders.work)
        accelerator.wait_for_everyone()


@contextmanager
def finishing(folders: RunFolders) -> Iterator[Path | None]:
    """Yield the folder in which to save the result, or None in every process but the first."""
    state = PartialState()
    if state.is_main_process:
        advice = "move it, and give --resume"  # a file may have come since the start
        check_only_ours(folders.output, partial(_is_of_a_model, folders.output), advice)
        with saving(folders.output) as draft:
            draft.mkdir()
            yield draft
        remove_checkpoints(folders.work)
    else:
        yield None
    state.wait_for_everyone()


def save_in_float16(model: nn.Module, folder: Path) -> None:
    """Loading makes it float32 again."""
    model.half().save_pretrained(folder)  # type: ignore[operator]
    model.float()
    record_checksums(folder)
    (folder / CARD).unlink(missing_ok=True)  # an adapter comes with a blank one


def progress_summary(progress: Progress) -> str:
    return (
        f"{progress.step:,} step{'s' * (progress.step != 1)} in {progress.seconds / 60:.1f} minutes, "
        f"on {progress.processes} process{'es' * (progress.processes > 1)} ({progress.device}). "
        f"Held-out loss went from {progress.losses[0]:.3f} to {progress.best_loss:.3f}, "
        f"at step {progress.best_step:,}, whose weights these are."
    )


def write_card(folder: Path, title: str, summary: str, sections: Mapping[str, str]) -> None:
    """A card may be published, so a folder in its command is not named."""
    text = _SETTING.sub(
        lambda found: f"{found[1]}FOLDER" if Path(found[2]).is_dir() else found[0],
        card_text(title, summary, sections),
    )
    (folder / CARD).write_text(text, "utf-8")
