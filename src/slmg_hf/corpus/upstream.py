"""Read Yu et al.'s files from a folder, an archive or a URL, without running any pickled code."""

import hashlib
import io
import logging
import pickle
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
from pathlib import Path, PurePosixPath
from typing import Any, NamedTuple

import numpy as np
from tqdm import tqdm

from slmg_hf.corpus.archives import all_files
from slmg_hf.corpus.download import download
from slmg_hf.errors import SlmgError
from slmg_hf.files import naming

PINNED_URL = "https://github.com/yy1lab/Lyrics-Conditioned-Neural-Melody-Generation/archive/7971979.tar.gz"
PINNED_FINGERPRINT = "031403693f0ca99d0db6c801b0a8c2b503d56b7ecdd7e8feea8e06615bc23a07"
FOLDER, LINE_LEVEL, WORD_LEVEL = "lmd-full_and_reddit_MIDI_dataset", "sentence_level_31", "word_level_29"
CUT_LINE = 10  # the line-level files start a new line after this many syllables, wherever that falls
_LONGEST_SONG = 10**6  # seconds
_MOMENTS = 50  # in a second: syllables at most one moment apart are the same syllable
_PARTS_OF_AN_ARRAY = (
    "numpy.core.multiarray._reconstruct",
    "numpy._core.multiarray._reconstruct",
    "numpy.ndarray",
    "numpy.dtype",
    "_codecs.encode",
)

logger = logging.getLogger(__name__)


class FileSyllable(NamedTuple):
    text: str
    onset: float  # seconds
    held: float
    pitch: int
    after: int  # at the start of a group (a line or a word), the size of the one before; otherwise 0
    duration: float  # the file's own note value
    rest: float  # before the note


Track = np.ndarray  # a file's syllables as records: millions of tuples would take gigabytes
Levels = dict[str, dict[str, Track]]  # by level, and then by the file's name
_RECORD = np.dtype(list(zip(FileSyllable._fields, ("O", "f8", "f8", "i2", "i4", "f4", "f4"), strict=True)))


def unpack(track: Track) -> list[FileSyllable]:
    return list(map(FileSyllable._make, track.tolist()))


class _Inert:
    """Stands in for NumPy's classes, which trust what a pickle tells them, and crash on a damaged one."""

    def __init__(self, *_: Any) -> None:
        self.state: Any = None

    def __setstate__(self, state: Any) -> None:
        self.state = state


class _ArrayUnpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        if f"{module}.{name}" not in _PARTS_OF_AN_ARRAY:
            raise pickle.UnpicklingError(f"it asks to run {module}.{name}")
        return _Inert


def _load_objects(data: bytes) -> np.ndarray:
    file = io.BytesIO(data)
    np.lib.format.read_magic(file)
    np.lib.format.read_array_header_1_0(file)
    _, shape, _, _, items = _ArrayUnpickler(file, encoding="latin1").load().state
    return np.fromiter(items, object).reshape(shape)


def _parse(data: bytes) -> Track:
    timings, notes, *_, texts = _load_objects(data)[0]
    sung, onset, before = [], 0.0, 0
    for group in zip(timings, notes, texts, strict=True):
        for index, (timing, note, text) in enumerate(zip(*group, strict=True)):
            onset += timing[0]
            sung.append((sys.intern(str(text)), onset, timing[1], note[0], 0 if index else before, *note[1:]))
        before = len(group[0])
    if not sung:
        raise ValueError("it has no notes")
    track = np.array(sung, _RECORD)
    seconds = np.abs([track["onset"], track["held"]])
    if not ((track["pitch"] >= 0) & (track["pitch"] < 128) & (seconds < _LONGEST_SONG)).all():
        raise ValueError("it has an impossible pitch or time")
    return track


def _is_wanted(name: PurePosixPath) -> bool:
    return name.suffix == ".npy" and name.parent.name in (LINE_LEVEL, WORD_LEVEL)


def read_files(path: Path) -> tuple[Levels, str]:
    """The files, and a fingerprint of their bytes that does not depend on how they were packed."""
    found = {}
    for name, data in tqdm(all_files(path, _is_wanted), "Reading", unit="file", disable=None):
        try:
            found[name] = _parse(data), hashlib.sha256(data).hexdigest()
        except Exception as error:  # a damaged pickle may raise any kind
            logger.warning("Skipped %s: %s", name, str(error) or "it is damaged")
    levels: Levels = {LINE_LEVEL: {}, WORD_LEVEL: {}}
    digests = []
    # The whole repository has other collections too.
    for file in [file for file in found if FOLDER in file.parts] or found:
        levels[file.parent.name][file.stem], digest = found[file]
        digests.append(digest)
    return levels, hashlib.sha256("".join(sorted(digests)).encode()).hexdigest()


def read_upstream(source: str | None, needed: str = LINE_LEVEL) -> Levels:
    """The files at `source`. Without one, they are downloaded at their pinned commit and checked."""
    place = PINNED_URL if source is None else source
    with naming(place), tempfile.TemporaryDirectory() as scratch:
        if is_url := place.startswith(("http://", "https://")):
            logger.info("Downloading %s", place)
        levels, fingerprint = read_files(
            download(place, Path(scratch, "upstream")) if is_url else Path(place)
        )
        if source is None and fingerprint != PINNED_FINGERPRINT:
            raise SlmgError(
                "does not hold the files that the shipped labels are for: give it as SOURCE to use it anyway"
            )
        if not levels[needed]:
            raise SlmgError(f"has no readable {needed}/*.npy files")
    return levels


def _sounds(track: Track) -> Iterator[tuple[tuple[str, float, int], float]]:
    return zip(track[["text", "held", "pitch"]].tolist(), track["onset"].tolist(), strict=True)


def restore_syllables(by_line: Track, by_word: Track | None) -> Track:
    """Add to a line-level file what only its word-level twin has: mostly the last syllables of cut lines."""
    if by_word is None:
        return by_line
    onsets: dict[tuple[str, float, int], list[float]] = {}
    for sound, onset in _sounds(by_line):
        onsets.setdefault(sound, []).append(onset)
    shifts = Counter(
        round(other - onset, 3) for sound, onset in _sounds(by_word) for other in onsets.get(sound, ())
    )
    if not shifts:
        return by_line
    moved = by_word.copy()
    moved["onset"] += shifts.most_common(1)[0][0]
    moved["after"] = 0
    taken = np.rint(by_line["onset"] * _MOMENTS)[:, None] + (-1, 0, 1)
    both = np.concatenate([by_line, moved[~np.isin(np.rint(moved["onset"] * _MOMENTS), taken)]])
    return both[both["onset"].argsort(kind="stable")]
