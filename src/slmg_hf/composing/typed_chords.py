"""Chords that are typed over syllables: the beat that each takes, and the times that this leaves the notes.

A chord wants a bar line, and the syllables between two chords want an even pace. Times are in ticks.
"""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from slmg_hf.composing.bars import chord_meter, upbeat
from slmg_hf.composing.plan import Phrase
from slmg_hf.lyrics.outline import Stanza, SungChord
from slmg_hf.music.rhythm import EIGHTH, TICKS, bar_ticks, beat_strength
from slmg_hf.music.steps import SPANS
from slmg_hf.music.style import Setting
from slmg_hf.song import Chord, Note
from slmg_hf.text.word import UNSTRESSED

_BEAT_COSTS = {4: 0.0, 3: 0.8, 2: 2.5}  # of a chord, by `beat_strength`. It starts on no weaker place
_UNEVEN_CHORDS = 0.5  # the weight of the chords' lengths, beside that of the syllables' pace
_HURRIED = 3.0  # for each eighth note that the syllables lack, if each is to have one
_WORTH_MORE_BARS = 1.2  # a chord, on average, costs this much in a phrase that is too short for them
_OTHER_THAN_VERSE = 10.0  # a chord takes another beat than it did in the first verse
_USUAL_BARS = 4  # a phrase gets more only if its chords cannot fit in these
_SLACK = TICKS  # either side of where an even pace would put a syllable
_SHARE_SUNG = 0.8  # of a phrase's time, before its last note


def chords_of(stanza: Stanza, first_slot: int, phrase: Phrase) -> list[SungChord]:
    """Those over the phrase, with syllables that count from its first."""
    moved = (chord._replace(syllable=chord.syllable + first_slot - phrase.first) for chord in stanza.chords)
    return [chord for chord in moved if 0 <= chord.syllable < phrase.length]


class Timing(NamedTuple):
    cost: float  # infinite if the chords do not fit
    times: list[int]  # from the phrase's anchor


def _sung_before(chord: SungChord) -> int:
    return chord.syllable + chord.is_later


def _last_onset(ticks: int, setting: Setting) -> int:
    """It leaves room for any upbeat of the next phrase."""
    return ticks - upbeat(setting) - EIGHTH


def timing(
    chords: Sequence[SungChord], length: int, ticks: int, setting: Setting, like: Sequence[int] = ()
) -> Timing:
    """The best beats for the chords of a phrase of `length` syllables: those of `like`, if they can be.

    Vectors are [beats], and matrices [this chord's beat, the next one's].
    """
    if not chords:
        return Timing(0.0, [])
    strengths = {time: beat_strength(time, chord_meter(setting)) for time in range(0, ticks, EIGHTH)}
    last = _last_onset(ticks, setting)
    times = np.array(
        [time for time, strength in strengths.items() if strength in _BEAT_COSTS and time <= last]
    )
    beat_costs = np.array([_BEAT_COSTS[strengths[time]] for time in times])
    first = _sung_before(chords[0])
    pace, usual = _SHARE_SUNG * ticks / length, ticks / (len(chords) + (first * EIGHTH > setting.bar // 2))

    def singing(syllables: int, room: np.ndarray, may_rest: bool = False) -> np.ndarray:
        if not syllables:
            return np.where(room >= 0, 0, np.inf)
        each = np.maximum(room, 1) / syllables
        unevenness = np.log((np.minimum(each, pace) if may_rest else each) / pace) ** 2
        costs = syllables * (unevenness + _HURRIED * (1 - each / EIGHTH).clip(0))
        return np.where((each >= setting.grid) & (may_rest | (each <= SPANS[-1])), costs, np.inf)

    def lasting(room: np.ndarray) -> np.ndarray:
        return np.where(room > 0, _UNEVEN_CHORDS * np.log(np.maximum(room, 1) / usual) ** 2, np.inf)

    def placing(at: int) -> np.ndarray:
        """No gap is long enough to reach the next phrase from too early a last note."""
        chord = chords[at]
        is_too_early = (
            _sung_before(chord) >= length - 1 and times < ticks - SPANS[-1] + EIGHTH * chord.is_later
        )
        return np.where(
            is_too_early, np.inf, beat_costs + (_OTHER_THAN_VERSE * (times != like[at]) if like else 0)
        )

    costs = placing(0) + singing(first, times + min(upbeat(setting), first * pace))
    costs[(first == 0) & (times >= setting.bar // 2)] = np.inf
    gaps, trail = times[None, :] - times[:, None], []
    for at, (before, chord) in enumerate(pairwise(chords), 1):
        totals = costs[:, None] + singing(_sung_before(chord) - _sung_before(before), gaps) + lasting(gaps)
        trail.append(totals.argmin(0))
        costs = totals.min(0) + placing(at)
    remaining = max(0, length - 1 - _sung_before(chords[-1]))
    costs += singing(remaining, last - times, may_rest=True) + lasting(ticks - times)
    chosen = [int(costs.argmin())]
    for best_before in reversed(trail):
        chosen.append(int(best_before[chosen[-1]]))
    return Timing(float(costs.min()), times[chosen[::-1]].tolist())


def bars_for(chords: Sequence[SungChord], length: int, bars: int, setting: Setting) -> int:
    """`bars`, doubled until the chords have room."""
    bar = bar_ticks(chord_meter(setting))
    while chords and bars < len(chords) + length + _USUAL_BARS:
        cost = timing(chords, length, bars * bar, setting).cost
        is_crowded = bars < _USUAL_BARS and cost > _WORTH_MORE_BARS * len(chords)
        if np.isfinite(cost) and not (
            is_crowded and timing(chords, length, 2 * bars * bar, setting).cost < cost
        ):
            break
        bars *= 2
    return bars


def pin(
    slots: np.ndarray, chords: Sequence[SungChord], times: Sequence[int], opens_weakly: bool, setting: Setting
) -> None:
    """Have each chord's syllable start with it, and the others keep near an even pace between them.

    A weak first syllable, such as "The", may come just after its chord, so as not to take the downbeat.
    """
    anchor, grid = int(slots["anchor"][0]), setting.grid
    marks = [(_sung_before(chord), anchor + time) for chord, time in zip(chords, times, strict=True)]
    opening, first_time = marks[0]
    for at in range(opening):
        latest = first_time - (opening - at) * _step(opening, first_time - anchor + upbeat(setting), grid)
        slots["latest"][at] = min(latest, slots["latest"][at]) if at == 0 else latest
    for (first, start), (after, end) in pairwise(marks):
        for at in range(first, after):
            step = _step(after - first, end - start, grid)
            even = start + (end - start) * (at - first) // (after - first)
            slots["earliest"][at] = max(start + (at - first) * step, (even - _SLACK) // EIGHTH * EIGHTH)
            slots["latest"][at] = end - (after - at) * step
    closing, last_time = marks[-1]
    slots["earliest"][closing:] = np.maximum(slots["earliest"][closing:], last_time)
    for chord, (at, time) in zip(chords, marks, strict=True):
        if not chord.is_later:
            slots["earliest"][at] = time
            slots["latest"][at] = min(time + TICKS, slots["latest"][at]) if at == 0 and opens_weakly else time
            slots["latest"][at] = max(time, slots["latest"][at])
    slots["earliest"] = np.minimum(slots["earliest"], slots["latest"])


def _step(syllables: int, room: int, grid: int) -> int:
    """The least time that each syllable is left: an eighth note, where there is room for that."""
    return EIGHTH if room >= syllables * EIGHTH else grid


def opens_weakly(stanza: Stanza, syllable: int) -> bool:
    """Whether that syllable of the stanza is an unstressed one before a stressed one."""
    stresses = [
        each for line in stanza.lines if line.given for word in line.given.words for each in word.stress
    ]
    return [each == UNSTRESSED for each in stresses[syllable : syllable + 2]] == [True, False]


def over_their_syllables(
    typed: Sequence[SungChord], planned: Sequence[Chord], syllables: Sequence[Sequence[Note]]
) -> list[Chord]:
    """The planned chords of a stanza. Where the notes have left the plan, a chord goes with its syllable."""
    onsets = [*(notes[0].start for notes in syllables), np.inf]
    chords: list[Chord] = []
    for mark, chord in zip(typed, planned, strict=True):
        own, after = onsets[mark.syllable : mark.syllable + 2]
        if mark.is_later:
            own = max([own, *(each.start for each in chords[-1:])])
            start = chord.start if own < chord.start < after else min(own + 1, (own + after) / 2)
        else:
            last_note = syllables[mark.syllable - 1][-1].start if mark.syllable else -np.inf
            taken = max([last_note, *(each.start for each in chords[-1:])])
            start = chord.start if taken < chord.start and 0 <= own - chord.start <= _SLACK / TICKS else own
        chords.append(replace(chord, start=start))
    return chords


def stop_for_chords(
    typed: Sequence[SungChord], chords: Sequence[Chord], sung: list[list[Note]], first: int
) -> None:
    """End the note before each chord's syllable by that chord. The stanza starts at `first` of `sung`."""
    for mark, chord in zip(typed, chords, strict=True):
        if not mark.is_later and (at := first + mark.syllable):
            last = sung[at - 1][-1]
            if last.start < chord.start < last.end:
                sung[at - 1][-1] = replace(last, duration=chord.start - last.start)
