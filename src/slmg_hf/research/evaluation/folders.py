"""Another system's answers to the prompts, read from a folder of song files."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from statistics import fmean

from tqdm import tqdm

from slmg_hf.errors import SlmgError
from slmg_hf.formats import READABLE, read_songs
from slmg_hf.music.key import Key
from slmg_hf.research.evaluation.prompts import Assignment, Prompt, Written
from slmg_hf.song import Song
from slmg_hf.text import plain_words

_FAULTS_SHOWN = 5
_IN_KEY = 0.85  # the share of notes that shows a folder to be in some keys. Unrelated keys hold 7 in 12

logger = logging.getLogger(__name__)


def _read_answer(path: Path, prompt: Prompt) -> Song:
    song, *others = read_songs(path)
    if others:
        raise SlmgError(f"{path}: has {1 + len(others)} songs, not one")
    if len(song.notes) < 2:
        raise SlmgError(f"{path}: has only one note")
    sung, asked = ("".join(plain_words(text)).replace("'", "") for text in (song.lyrics, prompt.text))
    if prompt.syllables and not sung.startswith(asked):
        raise SlmgError(f"{path}: its words do not start with {prompt.text!r}")
    return song


def _answers(folder: Path, prompts: Sequence[Prompt]) -> Written:
    def preference(path: Path) -> tuple[bool, bool, Path]:
        """JSON keeps the most, and a .txt file beside another only holds its words."""
        suffix = path.suffix.lower()
        return suffix == ".json", suffix in READABLE and suffix != ".txt", path

    paths = {path.stem: path for path in sorted(folder.iterdir(), key=preference)}
    songs, faults = {}, []
    for prompt in tqdm(prompts, f"Reading {folder}", unit="song", delay=2, leave=False, disable=None):
        if prompt.name in paths:
            try:
                songs[prompt] = _read_answer(paths[prompt.name], prompt)
            except SlmgError as error:
                faults.append(error)
    for fault in faults[:_FAULTS_SHOWN]:
        logger.warning("Skipped %s", fault)
    if len(songs) < len(prompts):
        missing = [prompt.name for prompt in prompts if prompt.name not in paths]
        reasons = [f"{len(missing)} missing, such as {missing[0]}"] if missing else []
        reasons += [f"{len(faults)} skipped"] if faults else []
        logger.warning(
            "%s: scoring %d of %d songs (%s)", folder, len(songs), len(prompts), "; ".join(reasons)
        )
    if odd := [prompt for prompt, song in songs.items() if not _has_its_length(song, prompt)]:
        logger.warning(
            "%s: %d songs do not have the %d syllables asked for", folder, len(odd), odd[0].syllables
        )
    return songs


def _has_its_length(song: Song, prompt: Prompt) -> bool:
    return prompt.syllables in (None, sum(bool(note.syllable) for note in song.notes))


def _share_in_key(songs: Written) -> float:
    scales = {song.key: Key.parse(song.key).scale for song in songs.values()}
    return fmean(note.pitch % 12 in scales[song.key] for song in songs.values() for note in song.notes)


def _in_their_keys(folder: Path, songs: Written) -> Written:
    """Many files state no key, and one that is guessed from twenty notes is often wrong.

    So all the notes together show whether the system keeps to the keys asked for, or to the white keys.
    """
    asked = {prompt: replace(song, key=prompt.key or song.key) for prompt, song in songs.items()}
    if asked == songs:
        return songs
    white = {
        prompt: replace(song, key=str(Key(0, Key.parse(song.key).mode))) for prompt, song in asked.items()
    }
    for name, taken in (("the keys asked for", asked), ("C major or A minor", white)):
        if _share_in_key(taken) >= _IN_KEY:
            logger.info("%s: took the melodies to be in %s", folder, name)
            return taken
    logger.warning("%s: is not in the keys asked for, so each file's key is read or guessed", folder)
    return songs


@dataclass
class Folder:
    path: Path
    _read: dict[str, Written] = field(default_factory=dict)

    def songs(self, assignment: Assignment) -> Written:
        """Those that can be scored. What is wrong with the others is logged, once."""
        if assignment.folder not in self._read:
            folder = self.path / assignment.folder
            songs = _answers(folder, assignment.prompts) if folder.is_dir() else {}
            self._read[assignment.folder] = _in_their_keys(folder, songs)
        return self._read[assignment.folder]
