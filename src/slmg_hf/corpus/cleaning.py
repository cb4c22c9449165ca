"""From the upstream files to one clean version of each song."""

import hashlib
import logging
import math
import re
import statistics
from collections import Counter, defaultdict
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

from tqdm import tqdm

from slmg_hf.corpus.rhythm import find_rhythm
from slmg_hf.corpus.upstream import LINE_LEVEL, WORD_LEVEL, Levels, Track, restore_syllables, unpack
from slmg_hf.corpus.versions import group_versions
from slmg_hf.corpus.words import LineBreaker, Span, SungWord, WordJoiner, real_words
from slmg_hf.music.key import find_key
from slmg_hf.music.rhythm import TICKS
from slmg_hf.song import Note, Song
from slmg_hf.text import plain_spelling, read_word

_MIN_WORDS, _MIN_REAL_WORDS = 30, 0.93  # the second is a share
_MIN_ON_GRID, _MIN_IN_KEY = 0.7, 0.85  # shares of a melody's gaps, and of its notes
_LOWEST_MIDDLE = 45  # the pitch under which a track is a bass line
# The shares of a voice's intervals, by their sizes in semitones
_LEAPS, _MOST_LEAPS = range(8, 128), 0.12
_REPEATS, _MOST_REPEATS = range(1), 0.62
_STEPS, _FEWEST_STEPS = range(1, 5), 0.3
_FOR_LENGTH, _FOR_A_TUNE = 0.15, 0.05  # weights in the choice among a song's versions
_SECTION_NAMES = frozenset("intro outro chorus verse instrumental interlude refrain solo coda".split())
_CREDITS = re.compile(
    r"\b(midi|karaoke|copyright|sequenced|transcribed|arranged by|written by|lyrics|www|http|publishing)\b"
)

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class CorpusSong:
    id: str
    split: str
    song: Song
    has_melody: bool = True  # False if the notes are a bass line, off the grid or in no one key
    broken_lines: tuple[int, ...] = ()  # those with something that is no word, mostly a lost syllable
    group: str | None = None  # shared by versions of one song, in a corpus that keeps them all


class _Version(NamedTuple):
    track: Track
    spans: list[Span]

    def plain(self) -> list[str]:
        return [word for word, _, _ in self.spans if word not in _SECTION_NAMES]

    def words(self) -> list[SungWord]:
        sung = unpack(self.track)
        return [
            SungWord(word, sung[start:end]) for word, start, end in self.spans if word not in _SECTION_NAMES
        ]


def song_id(name: str) -> str:
    return hashlib.sha256(name.encode(errors="replace")).hexdigest()[:12]


def split_of(name: str) -> str:
    """A twentieth of all names are for validation, and a twentieth for testing."""
    return {0: "validation", 1: "test"}.get(int(song_id(name), 16) % 20, "train")


def _read_words(levels: Levels) -> dict[str, _Version]:
    """The words of each file. A first pass counts words, and the second uses the counts."""
    counts: Counter[str] = Counter()
    for track in levels[WORD_LEVEL].values():
        words = "".join(" " * bool(after) + text for text, after in track[["text", "after"]].tolist())
        counts.update(map(plain_spelling, words.split()))
    tracks = {
        name: restore_syllables(track, levels[WORD_LEVEL].get(name))
        for name, track in tqdm(sorted(levels[LINE_LEVEL].items()), "Mending", unit="file", disable=None)
    }
    join = WordJoiner(counts).join
    sample = tqdm(list(tracks.values())[::3], "Counting words", unit="file", disable=None)
    join = WordJoiner(Counter(word for track in sample for word, _, _ in join(tuple(track["text"])))).join
    return {
        name: _Version(track, join(tuple(track["text"])))
        for name, track in tqdm(tracks.items(), "Joining words", unit="file", disable=None)
    }


def _notes(lines: list[list[SungWord]]) -> tuple[list[Note], float, float]:
    """The notes of a song with its syllables respelt, its tempo, and how well it fits the grid."""
    sung = [note for line in lines for word in line for note in word.notes]
    rhythm = find_rhythm([note.onset for note in sung], [note.held for note in sung])
    numbered = [(number, word) for number, line in enumerate(lines) for word in line]
    notes: list[Note] = []
    for word_number, (line_number, word) in enumerate(numbered):
        syllables = read_word(word.plain).syllables
        if len(syllables) > len(word.notes):
            syllables = read_word(word.plain, len(word.notes)).syllables
        for syllable, note in zip([*syllables, *[""] * len(word.notes)], word.notes, strict=False):
            start, length = rhythm.starts[len(notes)] / TICKS, rhythm.lengths[len(notes)] / TICKS
            notes.append(Note(syllable, note.pitch, start, length, word_number, line_number))
    return notes, rhythm.tempo, rhythm.fit


def _moves_like_a_voice(pitches: list[int]) -> bool:
    intervals = [abs(after - before) for before, after in pairwise(pitches)]
    leaps, repeats, steps = (
        sum(each in sizes for each in intervals) / len(intervals) for sizes in (_LEAPS, _REPEATS, _STEPS)
    )
    is_bass_line = statistics.median(pitches) < _LOWEST_MIDDLE
    return not is_bass_line and leaps < _MOST_LEAPS and repeats < _MOST_REPEATS and steps > _FEWEST_STEPS


def _song(name: str, split: str, lines: list[list[SungWord]], real: set[str]) -> CorpusSong:
    notes, tempo, fit = _notes(lines)
    pitches = [note.pitch for note in notes]
    key = find_key(pitches, [note.duration for note in notes])
    scale = key.scale
    in_key = statistics.fmean([pitch % 12 in scale for pitch in pitches])
    broken = tuple(
        number for number, line in enumerate(lines) if any(word.plain not in real for word in line)
    )
    has_melody = _moves_like_a_voice(pitches) and fit >= _MIN_ON_GRID and in_key >= _MIN_IN_KEY
    return CorpusSong(song_id(name), split, Song(notes, key=str(key), tempo=tempo), has_melody, broken)


def clean_songs(levels: Levels) -> list[CorpusSong]:
    """The best English version of each song, in its split."""
    files = _read_words(levels)
    real = real_words(version.words() for version in files.values())
    plain = {name: version.plain() for name, version in files.items()}
    versions = defaultdict(list)
    for name, group in zip(files, group_versions(list(map("".join, plain.values()))), strict=True):
        versions[group].append(name)
    songs_with = Counter(
        pair for names in versions.values() for pair in {p for name in names for p in pairwise(plain[name])}
    )

    def real_share(name: str) -> float:
        return statistics.fmean([word in real for word in plain[name]])

    def quality(name: str) -> float:
        """A version that has lost syllables has fewer pairs of words that other songs have too."""
        familiar = [pair for pair in pairwise(plain[name]) if songs_with[pair] > 1]
        tuneful = _moves_like_a_voice([note.pitch for word in files[name].words() for note in word.notes])
        return (
            real_share(name)
            + len(familiar) / (len(plain[name]) - 1)
            + _FOR_LENGTH * math.log(1 + len(set(familiar)))
            + _FOR_A_TUNE * tuneful
        )

    break_lines = LineBreaker(version.words() for version in files.values())
    songs = []
    for names in tqdm(versions.values(), "Cleaning", unit="song", disable=None):
        usable = [
            name for name in names if len(plain[name]) >= _MIN_WORDS and real_share(name) >= _MIN_REAL_WORDS
        ]
        if not usable:
            continue
        best = max(usable, key=quality) if len(usable) > 1 else usable[0]
        lines = [
            line
            for line in break_lines(files[best].words())
            if not _CREDITS.search(" ".join(word.plain for word in line))
        ]
        if sum(map(len, lines)) >= _MIN_WORDS:
            songs.append(_song(best, split_of(names[0]), lines, real))
    logger.info("%d files are %d songs, of which %d are clean", len(files), len(versions), len(songs))
    return sorted(songs, key=lambda each: each.id)
