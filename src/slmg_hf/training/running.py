"""Run a recipe's job, and save what it makes."""

import logging
from pathlib import Path

import torch

import slmg_hf.registry  # noqa: F401
from slmg_hf.corpus.tunes import has_tunes
from slmg_hf.training.loop import Progress
from slmg_hf.training.output import finishing, progress_summary, save_in_float16, start_run, write_card
from slmg_hf.training.recipe import NOTATED, Job

_NO_TUNES = " But its corpus was built without the tunes, so it did not learn from CoCoPops or POP909."

logger = logging.getLogger(__name__)


def _lacks_tunes(job: Job) -> bool:
    return NOTATED in job.recipe.trained_on and not has_tunes(job.corpus)


def run_job(job: Job) -> Progress | None:
    """There is no progress for the chord model, which is two networks and some counts, and has no card."""
    start_run(job.folders)
    if _lacks_tunes(job):
        logger.warning(
            "%s has no tunes, so no pop song teaches bars or mood: see `slmg corpus --tunes`", job.corpus
        )
    with torch.random.fork_rng():
        torch.manual_seed(job.schedule.seed)
        model, progress = job.recipe.train(job)
    with finishing(job.folders) as draft:
        if draft and progress:
            save_in_float16(model.cpu(), draft)
            _write_recipe_card(draft, job, progress)
        elif draft:
            model.save(draft)
    return progress


def _write_recipe_card(folder: Path, job: Job, progress: Progress) -> None:
    changes = "".join(f" --set {name}={value}" for name, value in job.changes.items())
    sections = {
        "Data": f"Trained on {job.recipe.trained_on}.{_NO_TUNES if _lacks_tunes(job) else ''}",
        "Training": f"`slmg train {job.name}{changes}`: {progress_summary(progress)}",
    }
    write_card(folder, job.name, job.recipe.summary, sections)
