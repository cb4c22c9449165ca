"""Train a model further on a user's songs."""

import logging
import math
import random
import warnings
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from typing import Any

import torch
from accelerate import PartialState

from slmg_hf.checkpoints.card import PRIVACY, card_name
from slmg_hf.checkpoints.contents import ADAPTER_CONFIG, LYRICIST_FOLDER
from slmg_hf.checkpoints.names import COMPOSER, LYRICIST, public_name
from slmg_hf.checks import check_path
from slmg_hf.corpus.versions import group_songs
from slmg_hf.errors import SlmgError, SlmgWarning
from slmg_hf.lyrics.lyricist import SlmgLyricist
from slmg_hf.models.modeling import SlmgForSongGeneration
from slmg_hf.songwriting.loading import load_composer
from slmg_hf.text import plain_words
from slmg_hf.training.examples import TrainingSong, generator_task, with_moods
from slmg_hf.training.folders import check_run
from slmg_hf.training.loop import Progress, fit
from slmg_hf.training.lyricist import Excerpt, excerpts, lyricist_task
from slmg_hf.training.new_words import add_to_vocabulary_and_filter
from slmg_hf.training.output import finishing, progress_summary, save_in_float16, start_run, write_card
from slmg_hf.training.schedule import FINETUNING, Schedule, finetuning_schedule
from slmg_hf.training.styles import usual_style, with_styles
from slmg_hf.training.user_songs import gather

_HELD_OUT_SHARE, _MOST_HELD_OUT = 0.12, 60  # of the different songs

# The composer's schedule
_NOTES_IN_A_ROW, _EPOCHS = 65, 10
_FEWEST_STEPS, _MOST_STEPS = 30, 1200
_STEP_SHARE = 0.003  # the learning rate, as a share of the weights' standard deviation
_SLOWEST_MELODY, _MANY_SONGS = 0.2, 200  # the decoder's least share of that rate, and the songs that earn all
_CHECKS, _MOST_STEPS_BETWEEN_CHECKS = 12, 50  # of the held-out loss

# The lyricist's, which is short because its steps are slow
_LYRICIST_RATE, _LYRICIST_EPOCHS = 5e-4, 2
_FEWEST_LYRICIST_STEPS, _MOST_LYRICIST_STEPS = 12, 150
_LYRICIST_CHECKS, _LYRICIST_PATIENCE, _MOST_HELD_OUT_EXCERPTS = 4, 2, 24

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class FinetuneReport:
    songs: int
    held_out: int
    skipped: tuple[str, ...]
    new_words: int
    composer: Progress
    lyricist: Progress | None = None

    @property
    def loss_before(self) -> float:
        return self.composer.losses[0]

    @property
    def loss_after(self) -> float:
        return self.composer.best_loss


def _split(songs: Sequence[TrainingSong], seed: int) -> tuple[list[TrainingSong], list[TrainingSong]]:
    """The songs to learn from, and those to check on. Versions of one song stay on the same side."""
    groups = group_songs([each.song for each in songs], [each.has_melody for each in songs])
    sizes = Counter(groups)
    if len(sizes) < 2:
        raise SlmgError(
            "fine-tuning needs two different songs at least: one to learn from, and one to check on"
        )
    choices = [group for group, _ in sizes.most_common()[1:]]  # the largest is always learnt from
    held = random.Random(seed).sample(choices, min(_MOST_HELD_OUT, math.ceil(_HELD_OUT_SHARE * len(sizes))))
    grouped = list(zip(songs, groups, strict=True))
    with_words = {group for each, group in grouped if plain_words(each.song.lyrics)}
    with_melody = {group for each, group in grouped if each.has_melody}
    for kind in (with_words, with_melody):  # both are checked, if a song of the kind can be spared
        if len(kind) > 1 and kind.isdisjoint(held):
            held.append(min(kind.intersection(choices)))
    train = [each for each, group in grouped if group not in held]
    return train, [each for each, group in grouped if group in held]


def _rate_for(model: SlmgForSongGeneration) -> float:
    """Adam's steps are the same size for large weights and small, so the rate is scaled to this model's."""
    matrices = [each.detach().flatten() for each in model.encoder.stack.parameters() if each.ndim > 1]
    return _STEP_SHARE * float(torch.cat(matrices).std())


def _with_steps(schedule: Schedule, steps: int, max_steps: int | None, checks: int) -> Schedule:
    steps = min(steps, int(max_steps or steps))
    return replace(
        schedule, steps=steps, validate_every=max(1, min(_MOST_STEPS_BETWEEN_CHECKS, steps // checks))
    )


def _excerpts(songs: Sequence[TrainingSong]) -> list[Excerpt]:
    return [excerpt for each in songs for excerpt in excerpts(each)]


def _lyricist_to_tune(
    composer: SlmgForSongGeneration, train: Sequence[TrainingSong], held_out: Sequence[TrainingSong]
) -> SlmgLyricist | None:
    """It is taken out of the composer, to be saved once it is tuned. One that cannot be tuned stays there."""
    if not composer.lyricist_folder:
        logger.info("For better words, at more cost in time, fine-tune with --model %s", LYRICIST)
        return None
    if not (_excerpts(train) and _excerpts(held_out)):
        logger.warning("Too few of the songs have words to tune the lyricist, so it stays as it is")
        return None
    folder, composer.lyricist_folder = composer.lyricist_folder, None
    return SlmgLyricist.from_pretrained(folder, merge=False)


def _tune_lyricist(
    lyricist: SlmgLyricist,
    train: Sequence[TrainingSong],
    held_out: Sequence[TrainingSong],
    schedule: Schedule,
    max_steps: int | None,
    work: Path,
) -> Progress:
    seen, unseen = _excerpts(train), _excerpts(held_out)
    batch_size = max(schedule.batch_size // 2, PartialState().num_processes * schedule.accumulation)
    schedule = replace(
        schedule, batch_size=batch_size, learning_rate=_LYRICIST_RATE, patience=_LYRICIST_PATIENCE
    )
    steps = _LYRICIST_EPOCHS * len(seen) // batch_size
    steps = min(_MOST_LYRICIST_STEPS, max(_FEWEST_LYRICIST_STEPS, steps))
    schedule = _with_steps(schedule, steps, max_steps, _LYRICIST_CHECKS)
    return fit(lyricist_task(lyricist, seen, unseen[:_MOST_HELD_OUT_EXCERPTS], schedule), schedule, work)


def _tune_composer(
    composer: SlmgForSongGeneration,
    train: Sequence[TrainingSong],
    held_out: Sequence[TrainingSong],
    schedule: Schedule,
    max_steps: int | None,
    work: Path,
    chooses_rate: bool,
) -> Progress:
    rows = sum(len(each.song.notes) for each in train) / _NOTES_IN_A_ROW
    steps = min(_MOST_STEPS, max(_FEWEST_STEPS, round(_EPOCHS * rows / schedule.batch_size)))
    schedule = _with_steps(schedule, steps, max_steps, _CHECKS)
    processor, window = composer.bundle.processor, composer.config.window
    task = generator_task(composer, processor, train, held_out, schedule, window)
    if chooses_rate:
        schedule = replace(schedule, learning_rate=_rate_for(composer))
        # A few tunes are learnt by heart long before their words are.
        task = replace(task, paces={"decoder": min(1.0, max(_SLOWEST_MELODY, len(train) / _MANY_SONGS))})
    return fit(task, schedule, work)


def _save_lyricist(lyricist: SlmgLyricist, folder: Path) -> None:
    save_in_float16(lyricist.model, folder)
    if not (folder / ADAPTER_CONFIG).exists():  # a whole language model
        lyricist.tokenizer.save_pretrained(folder)


def _write_card(folder: Path, base: str, songs: str, report: FinetuneReport) -> None:
    sections = {
        "Use": "Give its folder or Hub id to `slmg compose --model` or to `slmg_hf.pipeline`.",
        "Data": f"{songs}. {report.held_out} were held out, and {report.new_words} words were new. "
        "A song that had no sentiment was model-labelled.",
        "Composer": progress_summary(report.composer),
        **({"Lyricist": progress_summary(report.lyricist)} if report.lyricist else {}),
        "Limits": "It knows only English, and only its held-out loss has been measured. It keeps what its "
        "base model learnt, which for the package's models is mostly commercial songs.",
        "Privacy": PRIVACY,
    }
    summary = f"This is {card_name(base)}, trained further on its owner's songs."
    write_card(folder, "A fine-tuned songwriting model", summary, sections)


def finetune(
    songs: Any,
    output_dir: str | PathLike[str],
    model: str | PathLike[str] = COMPOSER,
    *,
    labels: str | PathLike[str] | None = None,
    max_steps: int | None = None,
    batch_size: int = FINETUNING.batch_size,
    accumulation: int = FINETUNING.accumulation,
    learning_rate: float | None = None,
    seed: int = FINETUNING.seed,
    resume: bool = False,
    force: bool = False,
) -> FinetuneReport:
    """Train `model` on files, folders, Songs or a `datasets.Dataset`, and save it in `output_dir`."""
    rate = {} if learning_rate is None else {"learning_rate": learning_rate}
    schedule = finetuning_schedule(
        max_steps, batch_size=batch_size, accumulation=accumulation, seed=seed, **rate
    )
    folders = check_run(check_path("output_dir", output_dir), resume, force)
    found = gather(songs, labels)
    composer = load_composer(model, dropout=0.0)  # so that any number of processes train the same weights
    logger.info("Read %s", found)
    described = with_styles(with_moods(found.songs, composer.bundle.classifier), composer)
    train, held_out = _split(described, schedule.seed)
    if style := usual_style(described):
        composer.generation_config.style = style
        logger.info("The tunes are nearest to the style %s, which becomes the model's default", style)
    new_words = add_to_vocabulary_and_filter(composer, found.songs)
    logger.info(
        "Learning from %d and holding out %d, with %d new words", len(train), len(held_out), new_words
    )
    lyricist = _lyricist_to_tune(composer, train, held_out)
    start_run(folders)  # last, since it throws away an earlier run

    tuned = None
    if lyricist:
        tuned = _tune_lyricist(lyricist, train, held_out, schedule, max_steps, folders.work / LYRICIST_FOLDER)
    progress = _tune_composer(
        composer, train, held_out, schedule, max_steps, folders.work, chooses_rate=learning_rate is None
    )

    report = FinetuneReport(len(found.songs), len(held_out), tuple(found.skipped), new_words, progress, tuned)
    if not report.composer.best_step:
        warnings.warn("the held-out loss never fell, so the composer keeps its weights", SlmgWarning, 2)
    with finishing(folders) as draft:
        if draft:
            composer.save_pretrained(draft)
            if lyricist:
                _save_lyricist(lyricist, draft / LYRICIST_FOLDER)
            _write_card(draft, public_name(model), str(found), report)
    return report
