"""Measures of one song's melody."""

from bisect import bisect_right
from collections import Counter
from itertools import groupby, pairwise
from statistics import fmean, median

from slmg_hf.models.features import sung_word
from slmg_hf.music.chords import ChordSymbol
from slmg_hf.music.key import Key
from slmg_hf.music.rhythm import beat_strength, to_ticks
from slmg_hf.song import Song
from slmg_hf.text.word import STRESSED

_MOTIF, _SECTION, _EXCERPT = 3, 4, 25  # steps; lines; notes


def steps(song: Song) -> list[int]:
    return [after.pitch - before.pitch for before, after in pairwise(song.notes)]


def stresses_on_strong_beats(song: Song) -> list[bool]:
    """For each longer word: whether its stressed syllable is on a stronger beat than its unstressed ones."""
    results = []
    for _, group in groupby(song.notes, lambda note: note.word):
        notes = [note for note in group if note.syllable]
        if (
            (word := sung_word(notes))
            and len(word.stress) == len(notes)
            and {0, STRESSED} <= set(word.stress)
        ):
            beats = [
                (stress, beat_strength(to_ticks(note.start), song.meter))
                for stress, note in zip(word.stress, notes, strict=True)
            ]
            results.append(
                max(beat for stress, beat in beats if stress == STRESSED)
                > max(beat for stress, beat in beats if not stress)
            )
    return results


def repeated_motifs(song: Song) -> float:
    """The share of runs of four notes whose steps and rhythm come twice in the same four lines."""
    repeated = []
    for _, section in groupby(song.notes, lambda note: note.line // _SECTION):
        moves = [(b.pitch - a.pitch, to_ticks(b.start - a.start)) for a, b in pairwise(section)]
        runs = Counter(tuple(moves[at : at + _MOTIF]) for at in range(len(moves) - _MOTIF + 1))
        repeated += [runs[run] > 1 for run in runs.elements()]
    return fmean(repeated or [0])


def last_note_length(song: Song) -> float:
    """The usual length of a line's last note, in ordinary notes."""
    lines = song.lines
    return median(line[-1].duration for line in lines) / median(
        [note.duration for line in lines for note in line[:-1]] or [1]
    )


def ends_on_tonic(song: Song) -> bool:
    return song.notes[-1].pitch % 12 == Key.parse(song.key).tonic


def chord_tones(song: Song) -> list[bool]:
    starts = [chord.start for chord in song.chords]
    chords = [ChordSymbol.parse(each.symbol).pitch_classes for each in song.chords]
    return [
        note.pitch % 12 in chords[at - 1] for note in song.notes if (at := bisect_right(starts, note.start))
    ]


def commonest_gap_share(song: Song) -> float:
    gaps = [to_ticks(after.start - before.start) for before, after in pairwise(song.notes)]
    excerpts = [gaps[at : at + _EXCERPT] for at in range(0, max(1, len(gaps) - _EXCERPT + 1), _EXCERPT)]
    return fmean(max(Counter(each).values()) / len(each) for each in excerpts)


def pitch_range(song: Song) -> int:
    return max(note.pitch for note in song.notes) - min(note.pitch for note in song.notes)
