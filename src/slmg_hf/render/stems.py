"""A WAV file for each part of a recording, and one for all but the melody."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import soundfile

from slmg_hf.errors import SlmgError
from slmg_hf.files import check_can_make, check_new_file, file_stem, naming, replacing
from slmg_hf.render.sound import RATE

if TYPE_CHECKING:
    from slmg_hf.render.mixing import Mix

_BACKING = "backing.wav"


def _label(name: str) -> str:
    """A stem's comment. It has the file's name, so a copy that the user renamed is the user's own."""
    return f"{name}, a stem made by slmg-hf"


def _earlier_stems(folder: Path) -> Iterator[Path]:
    for path in filter(Path.is_file, sorted(folder.glob("*.wav"))):
        try:
            with soundfile.SoundFile(path) as sound:
                is_stem = sound.comment == _label(path.name)
        except soundfile.SoundFileError:
            continue
        if is_stem:
            yield path


def check_folder(folder: Path, force: bool) -> None:
    """Refuse what can be known before the song is: a folder that cannot be written, or has stems."""
    check_can_make(folder)
    if folder.exists():
        for path in (folder / _BACKING, *_earlier_stems(folder)):
            check_new_file(path, force)


def paths(mix: Mix, folder: Path) -> list[Path]:
    return [*(folder / f"{file_stem(part.name)}.wav" for part in mix.gains), folder / _BACKING]


def sounds(mix: Mix) -> Iterator[np.ndarray]:
    """The sound for each of `paths` in turn."""
    backing = np.zeros_like(mix.samples)
    for part in mix.gains:
        sound = mix.stem(part)
        if part.role != "melody":
            backing += sound
        yield sound
        del sound  # before the next is made
    yield backing


def _write(draft: Path, path: Path, sound: np.ndarray) -> None:
    """In 32-bit floating point, since no limiter keeps a stem from clipping."""
    try:
        with soundfile.SoundFile(draft, "w", RATE, 2, "FLOAT", format="WAV") as wave:
            wave.comment = _label(path.name)
            for start in range(0, sound.shape[1], RATE):
                wave.write(sound[:, start : start + RATE].T)
    except soundfile.SoundFileError as error:
        raise SlmgError(f"{path.name} cannot be written: the disk may be full") from error


def write(mix: Mix, folder: Path, force: bool) -> list[Path]:
    """Write every stem, or none. Those of an earlier song go, and the folder's other files stay."""
    check_folder(folder, force)
    with naming(folder):
        folder.mkdir(parents=True, exist_ok=True)
    targets = {path: check_new_file(path, force) for path in paths(mix, folder)}
    with naming(folder):
        with ExitStack() as finishing:
            drafts = {path: finishing.enter_context(replacing(target)) for path, target in targets.items()}
            stems = sounds(mix)
            for path, draft in drafts.items():
                _write(draft, path, next(stems))
        for stale in set(_earlier_stems(folder)) - set(targets):
            stale.unlink()
    return list(targets)
