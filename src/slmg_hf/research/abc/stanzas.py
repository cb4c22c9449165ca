"""Songs as the ABC model learns them: a stanza at a time, in C or A minor, on a grid of sixteenth notes."""

import math
from collections.abc import Iterator, Sequence
from itertools import groupby, pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np

from slmg_hf.formats.abc.writer import plain_music
from slmg_hf.music.key import Key
from slmg_hf.music.rhythm import TICKS, beat_strength
from slmg_hf.music.steps import home
from slmg_hf.research.abc.text import CHARACTERS, KEYS, SIXTEENTHS, WordPart, Words, header
from slmg_hf.song import Note, Song
from slmg_hf.text import plain_spelling, read_word
from slmg_hf.training.data import corpus_songs, lead_sheets_and_hymns
from slmg_hf.training.examples import TrainingSong

STANZA = 4  # lines
_MIDDLE_C = 60
_LONGEST_GAP = 8 * SIXTEENTHS  # between two notes' starts
_LONGEST_TUNE = 400  # characters
_WIDEST_TUNE = 24  # semitones
_METERS = {  # what each is written as, and by how much its notes are lengthened
    **dict.fromkeys([(4, 4), (2, 2), (2, 4), (8, 4)], ((4, 4), 1.0)),
    **dict.fromkeys([(3, 4), (6, 4)], ((3, 4), 1.0)),
    **dict.fromkeys([(3, 8), (6, 8), (9, 8)], ((3, 4), 2.0)),
    (3, 2): ((3, 4), 0.5),
    (4, 2): ((4, 4), 0.5),
}
_PLACES = np.arange(4 * SIXTEENTHS)
_STRENGTHS = (
    np.array([beat_strength(tick, (4, 4)) for tick in range(0, 4 * TICKS, TICKS // SIXTEENTHS)]) ** 0.7
)


class Stanza(NamedTuple):
    words: Words
    tune: str  # ABC, with its header
    mode: str
    positive: float  # model-labelled; NaN for a song that has no labels
    song: int  # the same for the stanzas of one song


class _Line(NamedTuple):
    notes: Sequence[Note]
    syllables: list[WordPart]
    starts: np.ndarray  # in sixteenths
    ends: np.ndarray
    positive: np.ndarray


def _syllables(notes: Sequence[Note]) -> list[WordPart]:
    sung = []
    for _, word in groupby((note for note in notes if note.syllable), lambda note: note.word):
        parts = [note.syllable for note in word]
        plain = plain_spelling("".join(parts)) or "la"
        stresses = (*read_word(plain, len(parts)).stress, *[0] * len(parts))
        sung += [WordPart(plain, stresses[at], at == 0) for at in range(len(parts))]
    return sung


def _lines(each: TrainingSong, scale: float) -> Iterator[_Line]:
    """Those that are whole and fit the grid. Rounding up turns a triplet into a dotted figure."""
    labels, first = np.full(len(each.song.notes), math.nan), 0
    for start, count, positive in each.positive:
        labels[start : start + count] = positive
    for notes in each.song.lines:
        times = np.array([(note.start, note.end) for note in notes]).T * scale * SIXTEENTHS
        starts, ends = np.ceil(times - (0 if each.has_bars else times[0, 0] % 1) - 0.01).astype(int)
        gaps = np.diff(starts)
        if not each.has_bars:  # these were played on a keyboard, where a short silence is no rest
            ends[:-1] = np.where(starts[1:] - ends[:-1] <= SIXTEENTHS, starts[1:], ends[:-1])
        is_whole = notes[0].syllable and notes[0].line not in each.broken_lines
        if is_whole and ((gaps > 0) & (gaps <= _LONGEST_GAP)).all():
            own = labels[first : first + len(notes)]
            yield _Line(notes, _syllables(notes), starts, np.maximum(ends, starts + 1), own)
        first += len(notes)


def _phase(line: _Line) -> int:
    """For a line with no bars: the shift that puts most of its long and stressed notes on strong beats."""
    weights = np.sqrt(np.minimum(np.append(np.diff(line.starts), 8), 8))
    weights[[bool(note.syllable) for note in line.notes]] *= [1 + (s.stress > 0) for s in line.syllables]
    return int((_STRENGTHS[(_PLACES[:, None] + line.starts) % len(_PLACES)] @ weights).argmax())


def _timed(lines: Sequence[_Line], bar: int, has_bars: bool) -> list[tuple[int, int]]:
    """When each note starts and ends, with the lines in their bars and no interlude between them."""
    starts: list[int] = []
    ends: list[int] = []
    for before, line in zip([None, *lines], lines, strict=False):
        shift = 0 if has_bars else _phase(line)
        earliest = 0
        if before:  # the nearest to the true gap that keeps the line's place in the bar
            gap = min(line.starts[0] - before.starts[-1], _LONGEST_GAP - bar // 2)
            earliest = starts[-1] + max(1 if has_bars else 2, gap - bar // 2)
        shift += (earliest - line.starts[0] - shift + bar - 1) // bar * bar
        starts += (line.starts + shift).tolist()
        ends += (np.minimum(line.ends, line.starts + _LONGEST_GAP) + shift).tolist()
    return list(zip(starts, map(min, ends, [*starts[1:], ends[-1]]), strict=True))


def _written(lines: Sequence[_Line], key: Key, meter: tuple[int, int], has_bars: bool) -> str:
    """The ABC writer's music, under the model's own header."""
    notes = [note for line in lines for note in line.notes]
    shift = _MIDDLE_C - home(key, [note.pitch for note in notes])
    times = _timed(lines, meter[0] * SIXTEENTHS, has_bars)
    moved = [
        Note(
            note.syllable and "a",
            note.pitch + shift,
            start / SIXTEENTHS,
            (end - start) / SIXTEENTHS,
            note.word,
            note.line,
        )
        for note, (start, end) in zip(notes, times, strict=True)
    ]
    rows = plain_music(Song(moved, key=str(Key.parse(KEYS[key.mode])), meter=meter, lyrics="a"))
    return header(meter, key.mode) + "\n".join(rows)


def stanzas_of(songs: Sequence[TrainingSong], sizes: Sequence[int] = (STANZA,)) -> Iterator[Stanza]:
    """Each song cut into stanzas of about each size. A tune that comes again is left out."""
    for number, each in enumerate(songs):
        if not each.has_melody or each.song.meter not in _METERS:
            continue
        key, (meter, scale) = Key.parse(each.song.key), _METERS[each.song.meter]
        lines, seen = list(_lines(each, scale)), set()
        cuts = [np.linspace(0, len(lines), max(1, round(len(lines) / size)) + 1) for size in sizes]
        for first, last in (pair for cut in cuts for pair in pairwise(cut.round().astype(int).tolist())):
            own = lines[first:last]
            pitches = tuple(note.pitch for line in own for note in line.notes)
            if not own or pitches in seen or max(pitches) - min(pitches) > _WIDEST_TUNE:
                continue
            seen.add(pitches)
            tune = _written(own, key, meter, each.has_bars)
            rows = tune.count("\n") - 2  # the writer breaks a very long line in two
            if rows == len(own) and len(tune) <= _LONGEST_TUNE and set(tune) <= set(CHARACTERS):
                labels = np.concatenate([line.positive for line in own])
                positive = float(np.nanmean(labels)) if np.isfinite(labels).any() else math.nan
                words = Words([line.syllables for line in own], each.source, last == len(lines))
                yield Stanza(words, tune, key.mode, positive, number)


def songs_by_split(corpus: Path, data: Path, splits: Sequence[str]) -> dict[str, list[TrainingSong]]:
    """The corpus's songs, the lead sheets and the hymns."""
    songs, notated = {split: corpus_songs(corpus, split) for split in splits}, lead_sheets_and_hymns(data)
    return {split: songs[split] + notated[split] for split in splits}
