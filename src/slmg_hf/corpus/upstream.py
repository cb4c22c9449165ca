"""Read Yu et al.'s files from a folder, an archive or a URL, without running any pickled code."""

import codecs
import io
import logging
import pickle
import shutil
import tarfile
import tempfile
import urllib.request
import zipfile
from collections import Counter
from collections.abc import Iterator
from pathlib import Path, PurePosixPath
from typing import Any, NamedTuple

import numpy as np
from tqdm import tqdm

from slmg_hf.errors import SlmgError
from slmg_hf.files import naming

LINE_LEVEL, WORD_LEVEL = "sentence_level_31", "word_level_29"
CUT_LINE = 10  # the line-level files start a new line after this many syllables, wherever that falls
_MAX_FILE_BYTES = 16_000_000

logger = logging.getLogger(__name__)


class Sung(NamedTuple):
    text: str
    onset: float  # seconds
    held: float
    pitch: int
    after: int  # at the start of a group (a line or a word), the size of the one before; otherwise 0


class _ArrayUnpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        rebuild = np.empty(0).__reduce__()[0]
        allowed = {
            "numpy.core.multiarray._reconstruct": rebuild,
            "numpy._core.multiarray._reconstruct": rebuild,
            "numpy.ndarray": np.ndarray,
            "numpy.dtype": np.dtype,
            "_codecs.encode": codecs.encode,
        }
        if f"{module}.{name}" not in allowed:
            raise pickle.UnpicklingError(f"it asks to run {module}.{name}")
        return allowed[f"{module}.{name}"]


def _parse(data: bytes) -> list[Sung]:
    file = io.BytesIO(data)
    np.lib.format.read_magic(file)
    np.lib.format.read_array_header_1_0(file)
    timings, notes, *_, texts = _ArrayUnpickler(file, encoding="latin1").load()[0]
    sung, onset, before = [], 0.0, 0
    for group in zip(timings, notes, texts, strict=True):
        for index, (timing, note, text) in enumerate(zip(*group, strict=True)):
            onset += timing[0]
            sung.append(Sung(str(text), onset, float(timing[1]), int(note[0]), 0 if index else before))
        before = len(group[0])
    return sung


def _is_wanted(name: str, size: int) -> bool:
    path = PurePosixPath(name)
    return path.suffix == ".npy" and path.parent.name in (LINE_LEVEL, WORD_LEVEL) and size < _MAX_FILE_BYTES


def _members(source: Path) -> Iterator[tuple[str, bytes]]:
    if source.is_dir():
        for path in sorted(source.resolve().rglob("*")):
            if path.name.endswith((".tar", ".tar.xz", ".tar.gz", ".tgz", ".zip")):
                yield from _members(path)
            elif _is_wanted(path.as_posix(), path.stat().st_size):
                yield path.as_posix(), path.read_bytes()
    elif zipfile.is_zipfile(source):
        with zipfile.ZipFile(source) as archive:
            for entry in archive.infolist():
                if _is_wanted(entry.filename, entry.file_size):
                    yield entry.filename, archive.read(entry)
    else:
        with tarfile.open(source) as tar:
            for member in tar:
                if _is_wanted(member.name, member.size) and (file := tar.extractfile(member)):
                    yield member.name, file.read()


def _download(url: str, path: Path) -> Path:
    with (
        urllib.request.urlopen(url, timeout=30) as response,
        path.open("wb") as file,
        tqdm.wrapattr(file, "write", response.length, desc="Downloading", disable=None) as counted,
    ):
        shutil.copyfileobj(response, counted)
    return path


def read_upstream(source: str) -> dict[str, dict[str, list[Sung]]]:
    """The syllables of each file, by level and then by the file's name."""
    levels: dict[str, dict[str, list[Sung]]] = {LINE_LEVEL: {}, WORD_LEVEL: {}}
    with naming(source), tempfile.TemporaryDirectory() as scratch:
        is_url = source.startswith(("http://", "https://"))
        path = _download(source, Path(scratch, "upstream")) if is_url else Path(source)
        try:
            for name, data in tqdm(_members(path), "Reading", unit="file", disable=None):
                file = PurePosixPath(name)
                try:
                    levels[file.parent.name][file.stem] = _parse(data)
                except (pickle.UnpicklingError, EOFError, LookupError, TypeError, ValueError) as error:
                    logger.warning("Skipped %s: %s", name, error)
        except (tarfile.TarError, zipfile.BadZipFile, EOFError) as error:
            raise SlmgError("is not a folder, or a whole tar or zip archive") from error
        if not levels[LINE_LEVEL]:
            raise SlmgError(f"has no readable {LINE_LEVEL}/*.npy files")
    return levels


def restore_syllables(by_line: list[Sung], by_word: list[Sung]) -> list[Sung]:
    """Add to a line-level file what only its word-level twin has: mostly the last syllables of cut lines."""
    onsets: dict[tuple[str, float, int], list[float]] = {}
    for sung in by_line:
        onsets.setdefault((sung.text, sung.held, sung.pitch), []).append(sung.onset)
    shifts = Counter(
        round(onset - sung.onset, 3)
        for sung in by_word
        for onset in onsets.get((sung.text, sung.held, sung.pitch), [])
    )
    if not shifts:
        return by_line
    shift = shifts.most_common(1)[0][0]
    taken = {round(sung.onset * 50) + near for sung in by_line for near in (-1, 0, 1)}
    moved = (sung._replace(onset=sung.onset + shift, after=0) for sung in by_word)
    missing = [sung for sung in moved if round(sung.onset * 50) not in taken]
    return sorted(by_line + missing, key=lambda sung: sung.onset)
