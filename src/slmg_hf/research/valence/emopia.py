"""EMOPIA (Hung et al. 2021): piano clips that people labelled by valence and arousal, in its own split."""

import csv
import io
import re
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

import numpy as np
from tqdm import tqdm

from slmg_hf.corpus.archives import all_files
from slmg_hf.errors import SlmgError
from slmg_hf.files import naming
from slmg_hf.research.valence.model import played_notes

_LISTS = {"train": "train_clip.csv", "validation": "val_clip.csv", "test": "test_clip.csv"}
_CLIP_NAME = re.compile(r"Q(?P<quadrant>[1-4])_(?P<song>.+)_\d+\.mid")
_HIGH_VALENCE = ("1", "4")


@dataclass(frozen=True)
class Clip:
    song: str
    positive: bool
    notes: np.ndarray  # as `played_notes` gives them


def _is_wanted(name: PurePosixPath) -> bool:
    return name.suffix in (".csv", ".mid")


def _files(folder: Path) -> dict[str, bytes]:
    """By their bare names, whether they are packed or not."""
    return {name.name: data for name, data in all_files(folder, _is_wanted)} if folder.is_dir() else {}


def _clip(name: str, files: dict[str, bytes]) -> Clip:
    import pretty_midi

    if not (match := _CLIP_NAME.fullmatch(name)) or name not in files:
        raise SlmgError(f"lacks the clip {name!r}, which its split names")
    try:
        notes = played_notes(pretty_midi.PrettyMIDI(io.BytesIO(files[name])))
    except (OSError, EOFError, LookupError, ValueError) as error:
        raise SlmgError(f"{name} is not a MIDI file with notes") from error
    return Clip(match["song"], match["quadrant"] in _HIGH_VALENCE, notes)


def read_emopia(folder: Path, split: str) -> list[Clip]:
    """The clips of "train", "validation" or "test". No song has clips in two of them."""
    with naming(folder):
        files = _files(folder)
        listing = files.get(_LISTS[split], b"").decode(errors="replace")
        names = [row.get("clip_name") or "" for row in csv.DictReader(listing.splitlines())]
        if not names:
            raise SlmgError(f"has no clips in {_LISTS[split]}: put EMOPIA 1.0 there, or its archive")
        return [_clip(name, files) for name in tqdm(names, "Reading", unit="clip", disable=None)]
