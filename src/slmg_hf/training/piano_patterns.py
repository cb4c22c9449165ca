"""Learning the pianist's patterns from POP909's accompaniments.

A pattern is a bar under one chord, with its pitches replaced by voices: the left hand's root, fifth and
octave, then the right hand's notes from the lowest up. Only those that several songs share are kept.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from itertools import pairwise
from pathlib import PurePosixPath
from statistics import fmean, median
from typing import Any

import numpy as np
from tqdm import tqdm

from slmg_hf.arranging import PlayedNote
from slmg_hf.arranging.voicings import LEFT_HAND, RIGHT_HAND_VOICES
from slmg_hf.music.chords import pitch_class
from slmg_hf.training.performances import read_performance

_BEATS, _STEPS = 4, 4  # in a bar, and in a beat
_OFF_GRID = 0.07  # beats: nearer to a triplet than this, a note is no sixteenth
_FEWEST_SONGS = 3
_FEWEST_NOTES = 4
_SAME_MOMENT = 0.05  # seconds, between the files of beats and of chords

_Skeleton = tuple[tuple[int, int], ...]  # each note's step and voice


def _bars(midi: bytes, beats: bytes, chords: bytes) -> Iterator[tuple[int, float, list[PlayedNote]]]:
    """The root, tempo and piano notes of each 4/4 bar under one chord. Times are in beats of the bar."""
    times, _, is_downbeat = np.array([row.split() for row in beats.splitlines()], float).T
    spans = [row.split() for row in chords.decode().splitlines()]
    performance = read_performance(midi)
    notes = performance.tracks["PIANO"]
    starts, ends = (
        np.interp(performance.seconds(each), times, np.arange(len(times)))
        for each in ([note.start for note in notes], [note.end for note in notes])
    )
    nearest_steps = np.round(starts * _STEPS) / _STEPS
    for first, after in pairwise(np.flatnonzero(is_downbeat)):
        begins, finishes = times[first] + _SAME_MOMENT, times[after] - _SAME_MOMENT
        chord = next(
            (name for start, end, name in spans if float(start) < begins and finishes < float(end)), "N"
        )
        inside = np.flatnonzero((first <= nearest_steps) & (nearest_steps < after))
        if after - first == _BEATS and chord != "N" and len(inside) >= _FEWEST_NOTES:
            bar = [
                notes[at]._replace(start=starts[at] - first, duration=ends[at] - starts[at]) for at in inside
            ]
            yield pitch_class(chord.split(":")[0]), 60 * _BEATS / (times[after] - times[first]), bar


def _in_voices(bar: list[PlayedNote], root: int) -> dict[tuple[int, int], PlayedNote]:
    """The notes by their step and voice, or none if the bar does not begin on the root or fit two hands."""
    bass = min(note.pitch for note in bar)
    left = [bass + interval for interval in LEFT_HAND]
    right = sorted({note.pitch for note in bar} - set(left))
    notes = {(round(note.start * _STEPS), [*left, *right].index(note.pitch)): note for note in bar}
    is_on_grid = fmean(abs(note.start - step / _STEPS) for (step, _), note in notes.items()) < _OFF_GRID
    fits = bass % 12 == root and (0, 0) in notes and 0 < len(right) <= RIGHT_HAND_VOICES
    return notes if fits and is_on_grid else {}


def learn_piano(files: Mapping[PurePosixPath, bytes]) -> list[dict[str, Any]]:
    """From the data set's files, by their paths. A hit is a time, a voice, a duration and a velocity."""
    # For each pattern, and each song that has it: the tempo and the notes of the first such bar.
    played: dict[_Skeleton, dict[str, tuple[float, list[PlayedNote]]]] = defaultdict(dict)
    folders = sorted(path.parent for path in files if path.name == "beat_midi.txt")
    for folder in tqdm(folders, "Piano patterns", unit="song", leave=False, disable=None):
        song = (files[folder / name] for name in (f"{folder.name}.mid", "beat_midi.txt", "chord_midi.txt"))
        for root, tempo, bar in _bars(*song):
            if notes := _in_voices(bar, root):
                skeleton = tuple(sorted(notes))
                played[skeleton].setdefault(folder.name, (tempo, [notes[place] for place in skeleton]))
    patterns = []
    for skeleton, songs in sorted(played.items(), key=lambda item: -len(item[1])):
        if len(songs) >= _FEWEST_SONGS:
            tempos, bars = zip(*songs.values(), strict=True)
            hits = [
                [
                    step / _STEPS,
                    voice,
                    round(median(n.duration for n in alike), 2),
                    round(fmean(n.velocity for n in alike)),
                ]
                for (step, voice), alike in zip(skeleton, zip(*bars, strict=True), strict=True)
            ]
            patterns.append({"songs": len(songs), "tempo": round(median(tempos)), "hits": hits})
    return patterns
