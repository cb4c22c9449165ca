"""What the chord model learns from a tune: its chords, its sections, and how much it counts."""

from bisect import bisect_right
from collections.abc import Iterator

import numpy as np

from slmg_hf.composing.harmony import leading
from slmg_hf.composing.harmony.vocabulary import (
    SECTIONS,
    TRANSCRIBERS,
    Vocabulary,
)
from slmg_hf.corpus.tunes import Tune
from slmg_hf.music.key import Key
from slmg_hf.music.numerals import Numeral
from slmg_hf.song import TIME_TOLERANCE

_WEIGHTS = {"pop909": 0.4}  # of a song: this collection is the largest, and a program named its chords
UNTOLD = 0.2  # the share of training in which the style, or a section's ending, is withheld
PIECE_BARS, _LONGEST_SECTION = 8, 20  # a section of more bars is cut into pieces
_PUSH = 0.5  # quarter notes by which a chord may come late, and still count as on its step


def numerals_of(tune: Tune) -> list[Numeral | None]:
    major = Key(Key.parse(tune.key).fifths)
    return [Numeral.of(chord.symbol, major) for chord in tune.chords]


def chords_at(tune: Tune, times: np.ndarray, vocabulary: Vocabulary) -> np.ndarray:
    numbers = [vocabulary.none, *map(vocabulary.number, numerals_of(tune))]
    starts = [chord.start for chord in tune.chords]
    return np.array([numbers[bisect_right(starts, time + TIME_TOLERANCE)] for time in times.tolist()], int)


def transcriber_of(tune: Tune) -> int:
    """Nearly all our rock songs are analyses, so for rock those are the usual kind."""
    is_analysis = tune.collection == "rolling-stone" and tune.style != "rock"
    return TRANSCRIBERS.index(
        "program" if tune.collection == "pop909" else "analysis" if is_analysis else "chart"
    )


def weight_of(tune: Tune) -> float:
    return _WEIGHTS.get(tune.collection, 1.0)


def sections_of(tune: Tune, vocabulary: Vocabulary) -> Iterator[tuple[str, np.ndarray]]:
    """The name and the chords [step] of each different sung section."""
    bar = leading.steps_in_bar(tune.meter)
    times = np.arange(round(tune.form[-1].end / tune.bar_length) * bar) * tune.bar_length / bar
    # The chord that a step mostly has: a hymn's beat of suspension, or a push, does not count.
    chords = chords_at(tune, times + (0 if tune.collection == "hymns" else _PUSH), vocabulary)
    seen = set()
    for name, start, end in (passage for passage in tune.form if passage.name in SECTIONS):
        whole = chords[round(start / tune.bar_length) * bar : round(end / tune.bar_length) * bar]
        pieces = [(name, whole)]
        if len(whole) > _LONGEST_SECTION * bar:
            pieces = [
                (name, whole[at : at + PIECE_BARS * bar]) for at in range(0, len(whole), PIECE_BARS * bar)
            ]
            if len(pieces) > 3 and np.array_equal(pieces[0][1][: 4 * bar], pieces[1][1][: 4 * bar]):
                pieces[2] = "bridge", pieces[2][1]  # of a song in the form AABA
        for label, piece in pieces:
            if len(piece) >= 2 * bar and vocabulary.none not in piece and piece.tobytes() not in seen:
                seen.add(piece.tobytes())
                yield label, piece
