"""What can be counted in a sung stanza: the features by which real tunes and ours are told apart."""

from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import groupby, pairwise
from statistics import fmean, median

import numpy as np
from scipy.stats import entropy

from slmg_hf.composing.harmony.following import beat_length
from slmg_hf.music.key import Key
from slmg_hf.music.numerals import Numeral
from slmg_hf.music.rhythm import beat_strength, to_ticks
from slmg_hf.research.evaluation import melody_measures
from slmg_hf.song import Note, Song
from slmg_hf.text import read_word
from slmg_hf.text.word import STRESSED, UNSTRESSED

_STEP, _SKIP = 2, 4  # semitones: the widest of each


def _share(hits: Iterable[bool]) -> float:
    return fmean(list(hits) or [0])


def is_off_beat(note: Note, song: Song) -> bool:
    return to_ticks(note.start) % to_ticks(beat_length(song.meter)) > 0


def _felt_strengths(song: Song) -> dict[Note, int]:
    """A note that comes up to half a beat early, and has that beat to itself, counts as on it."""
    beat, starts = to_ticks(beat_length(song.meter)), [to_ticks(note.start) for note in song.notes]
    strengths = {}
    for note, start, following in zip(song.notes, starts, [*starts[1:], np.inf], strict=True):
        next_beat = start + -start % beat
        is_pushed = 2 * (next_beat - start) <= beat and following > next_beat
        strengths[note] = beat_strength(next_beat if is_pushed else start, song.meter)
    return strengths


def felt_stresses(song: Song) -> list[bool]:
    """For each longer word: whether its stressed syllable is felt on a stronger beat than its weak ones."""
    strengths, results = _felt_strengths(song), []
    for _, group in groupby((note for note in song.notes if note.syllable), lambda note: note.word):
        notes = list(group)
        stress = read_word("".join(note.syllable for note in notes), len(notes)).stress
        if len(stress) == len(notes) and {STRESSED, UNSTRESSED} <= set(stress):
            strong, weak = (
                max(strengths[note] for note, each in zip(notes, stress, strict=True) if each == kind)
                for kind in (STRESSED, UNSTRESSED)
            )
            results.append(strong > weak)
    return results


def _spread(values: Sequence[int]) -> float:
    return float(entropy(list(Counter(values).values())))


def _pitch_features(song: Song) -> dict[str, float]:
    key, pitches, steps = (
        Key.parse(song.key),
        [note.pitch for note in song.notes],
        melody_measures.steps(song),
    )
    moves, home = [step for step in steps if step], Numeral(0, "m" if key.mode == "minor" else "").tones
    return {
        "range": melody_measures.pitch_range(song),
        "deviation of pitch": float(np.std(pitches)),
        "entropy of pitch": _spread(pitches),
        "repeated notes": _share(step == 0 for step in steps),
        "steps": _share(0 < abs(step) <= _STEP for step in steps),
        "leaps": _share(abs(step) > _SKIP for step in steps),
        "turns": _share(before * after < 0 for before, after in pairwise(moves)),
        "notes outside the scale": _share(pitch % 12 not in key.scale for pitch in pitches),
        "notes of the key's chord": _share((pitch - key.tonic) % 12 in home for pitch in pitches),
        "chord tones": _share(melody_measures.chord_tones(song)),
        "fall of a line": fmean(line[0].pitch - line[-1].pitch for line in song.lines),
        "repeated motifs": melody_measures.repeated_motifs(song),
    }


def _rhythm_features(song: Song) -> dict[str, float]:
    notes, lines, bar = song.notes, song.lines, song.bar_length
    gaps = [to_ticks(after.start - before.start) for line in lines for before, after in pairwise(line)] or [1]
    breaks = [after[0].start - before[-1].start for before, after in pairwise(lines)] or [1]
    rests = [after.start - before.end for before, after in pairwise(notes)]
    return {
        "melisma": _share(not note.syllable for note in notes),
        "off the beat": _share(is_off_beat(note, song) for note in notes),
        "off the eighth": _share(to_ticks(note.start) % to_ticks(0.5) > 0 for note in notes),
        "on the downbeat": _share(note.start % bar == 0 for note in notes),
        "lines that start off the beat": _share(is_off_beat(line[0], song) for line in lines),
        "lines that start with an upbeat": _share(2 * (line[0].start % bar) >= bar for line in lines),
        "lines that end off the beat": _share(is_off_beat(line[-1], song) for line in lines),
        "usual gap": float(np.log(gaps).mean()),
        "entropy of gaps": _spread(gaps),
        "commonest gap": max(Counter(gaps).values()) / len(gaps),
        "a line's last note": float(np.log(melody_measures.last_note_length(song))),
        "gap between lines": float(np.log(median(breaks))),
        "time at rest": sum(rests) / max(1, notes[-1].start - notes[0].start),
        "stress": _share(felt_stresses(song) or [True]),
    }


def melody_features(song: Song) -> dict[str, float]:
    """The last note's pitch is not among them: a real verse leads on, and our stanza is a whole song."""
    return _pitch_features(song) | _rhythm_features(song)
