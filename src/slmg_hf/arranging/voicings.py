"""Where a chord's notes lie. A voicing gives the pitch of each voice that a pattern can strike."""

from collections.abc import Callable, Sequence
from functools import lru_cache
from statistics import fmean

from slmg_hf.arranging.chart import next_pitch
from slmg_hf.music.chords import ChordSymbol

LEFT_HAND = (0, 7, 12)  # semitones over the bass, in an ordinary chord
RIGHT_HAND_VOICES = 4
_LOWEST_LEFT_HAND = 36
_LOWEST_CLOSE_CHORD = 50  # below it, thirds are mud
# Semitones over the root, from those that say most about a chord: thirds and what stands for them, sevenths
# and sixths, altered fifths, and colours. The fifth and the root say least.
_IMPORTANCE = (4, 3, 5, 2, 10, 11, 9, 6, 8, 13, 15, 21, 20, 18, 17, 14, 7, 0)
_PULL = 0.6  # towards the register, against a semitone of each voice's movement
_SEMITONE_COST = 2  # of two neighbouring voices that rub

Pitches = tuple[int, ...]
# From the chord, the number of voices that the pattern has, the register, and the voicing before.
Voicing = Callable[[ChordSymbol, int, int, Pitches], Pitches]


def telling_tones(chord: ChordSymbol) -> list[int]:
    """Its pitch classes, from the one that can least be spared."""
    intervals = sorted(
        chord.intervals, key=lambda each: _IMPORTANCE.index(each) if each in _IMPORTANCE else 0
    )
    return list(dict.fromkeys(((chord.root_class or 0) + each) % 12 for each in intervals or (0,)))


def bass_from(chord: ChordSymbol, lowest: int) -> int:
    return lowest + ((chord.bass_class or 0) - lowest) % 12


def fifth_over(chord: ChordSymbol, bass: int) -> int:
    """The fifth, or in an inverted or altered chord the tone that best stands for it."""
    return next(bass + n for n in (7, 8, 6, 5, 9, 12) if (bass + n) % 12 in chord.pitch_classes or n == 12)


def _stacked(tones: Sequence[int], lowest: int, voices: int) -> Pitches:
    pitches = [lowest]
    while len(pitches) < voices:
        pitches.append(next_pitch(tones, pitches[-1], 1))
    return tuple(pitches)


@lru_cache(maxsize=4096)
def close(
    chord: ChordSymbol, voices: int, register: int, before: Pitches, floor: int = _LOWEST_CLOSE_CHORD
) -> Pitches:
    """The inversion to which the voices move least, without drifting from their register."""
    tones = telling_tones(chord)[:voices]

    def cost(pitches: Pitches) -> float:
        movement = fmean(abs(a - b) for a, b in zip(pitches, before, strict=False)) if before else 0
        semitones = sum(pitch + 1 in pitches for pitch in pitches)
        return movement + _PULL * abs(fmean(pitches) - register) + _SEMITONE_COST * semitones

    lowest = max(floor, register - 12)
    return min((_stacked(tones, p, voices) for p in range(lowest, lowest + 24) if p % 12 in tones), key=cost)


def two_hands(chord: ChordSymbol, voices: int, register: int, before: Pitches) -> Pitches:
    bass = bass_from(chord, _LOWEST_LEFT_HAND)
    left = (bass, fifth_over(chord, bass), bass + 12)
    floor = max(_LOWEST_CLOSE_CHORD, left[1] + 1)
    return left + close(chord, voices - len(left), register, before[len(left) :], floor)


def harp(chord: ChordSymbol, voices: int, register: int, before: Pitches) -> Pitches:
    """For arpeggios, which must go on rising where the left hand leaves off."""
    left = two_hands(chord, voices, register, before)[: len(LEFT_HAND)]
    return left + close(
        chord, voices - len(left), register, before[len(left) :], max(_LOWEST_CLOSE_CHORD, left[-1] + 1)
    )


def guide_tone(chord: ChordSymbol, voices: int, register: int, before: Pitches) -> Pitches:
    """A counter-line: it moves by step where it can, and leans to the tones that tell most."""
    tones, last = telling_tones(chord), before[0] if before else register

    def cost(pitch: int) -> float:
        step = abs(pitch - last) or 3  # to stay on a note costs as much as to leap a third
        return step + _PULL * abs(pitch - register) + tones.index(pitch % 12)

    return (min((pitch for pitch in range(register - 6, register + 7) if pitch % 12 in tones), key=cost),)
