"""Progressions for the sections of a song that has no tune yet, written a step at a time.

A step is half a bar of four beats, and the whole of any other bar.
"""

from collections.abc import Sequence
from functools import cache
from itertools import groupby
from random import Random
from typing import Literal, NamedTuple

import numpy as np

from slmg_hf.composing.harmony.model import ChordModel, leader_scores, shipped_model, softmax
from slmg_hf.composing.harmony.vocabulary import (
    FAMILIES,
    KNOWN_STYLES,
    SECTIONS,
    TRANSCRIBERS,
    Vocabulary,
    family,
    home_chord,
    home_degree,
    section_number,
    style_number,
)
from slmg_hf.music.key import MODES, Key
from slmg_hf.music.numerals import TWELVE_BAR
from slmg_hf.song import Chord, bar_length

ENDINGS = (None, "home", "open")
ROUNDS = (1, 2, 4, 8)  # the numbers of bars after which chords may come round
ECHOES = len(ROUNDS) + 4
_LONGEST = 32  # steps or bars: the model tells no larger numbers apart
_LIKENESSES = 5  # grades of how well the chords have come round so far
_DRAFTS = 12  # of each section, from which one is chosen
_FINALISTS = 2  # of the drafts with the fewest faults. The best of more would seldom borrow a chord
_UNLIKELY = 0.03  # a family with less than this share of the likeliest one's chance is not drawn
_RARE = 0.015  # nor is a chord with less than this share of its family's
_SMALL_FAULT = 0.5  # a section that does not come round as planned is better than one with any other fault
_FEWEST_FAMILIES = 3  # in a section of four bars or more: two that alternate soon tire the ear
_LONGEST_HOLD = 4  # bars on one chord: a band's riff can carry more, but our accompaniment cannot
_SAME_ROUND = 0.85  # of the steps have the chord of one round before: a cadence may differ
_IN_THE_KEY = ("", "verse", "chorus")  # a bridge or a pre-chorus may leave it
_BLUES_QUALITIES = ("7", "9", "m7")  # a blues is played in sevenths, though many charts leave that unsaid
_FOURTH = 5  # semitones
_ALIKE = 0.6  # two sections that have the same family on more of their steps do not differ


class Part(NamedTuple):
    """A section that needs chords. It ends at "home" if its last bar is the key's own chord."""

    name: str
    bars: int
    ending: Literal["home", "open"] | None = None


def steps_in_bar(meter: tuple[int, int]) -> int:
    return 2 if meter in ((4, 4), (2, 2), (12, 8)) else 1


def comes_round(families: np.ndarray, bar: int) -> bool:
    """Whether a section's chords [step] go at least twice through the same two bars or more."""
    lags = [bars * bar for bars in ROUNDS[1:] if 2 * bars * bar <= len(families)]
    return any((families[lag:] == families[:-lag]).mean() >= _SAME_ROUND for lag in lags)


def section_facts(
    part: Part, is_round: bool, mode: str, meter: tuple[int, int], style: str | None, transcriber: int = 0
) -> list[int]:
    """The facts that hold throughout a section, in the order of `fact_sizes`."""
    style_at, mode_at = style_number(style), MODES.index(mode)
    return [
        style_at,
        mode_at,
        style_at * len(MODES) + mode_at,
        transcriber,
        section_number(part.name),
        0 if steps_in_bar(meter) > 1 else 1 if meter[0] % 3 else 2,
        min(part.bars, _LONGEST),
        ENDINGS.index(part.ending),
        is_round,
    ]


def fact_sizes(vocabulary: Vocabulary) -> list[int]:
    """How many values each fact can have: those of `section_facts`, and then those of `step_facts`."""
    styles, modes = len(KNOWN_STYLES), len(MODES)
    fixed = [
        styles,
        modes,
        styles * modes,
        len(TRANSCRIBERS),
        len(SECTIONS),
        3,
        _LONGEST + 1,
        len(ENDINGS),
        2,
    ]
    counts = [2 * _LONGEST, _LONGEST + 1, _LONGEST + 1, 2 * 4]
    return [
        *fixed,
        *counts,
        vocabulary.none + 1,
        *[FAMILIES + 1] * (5 + len(ROUNDS)),
        *[_LIKENESSES] * len(ROUNDS),
    ]


@cache
def _first_rows(vocabulary: Vocabulary) -> np.ndarray:
    """Where each fact's values begin, in the one table that holds them all."""
    return np.cumsum([0, *fact_sizes(vocabulary)[:-1]])


def step_facts(
    vocabulary: Vocabulary,
    fixed: np.ndarray,
    written: np.ndarray,
    first: np.ndarray,
    used: np.ndarray,
    bar: int,
) -> tuple[np.ndarray, np.ndarray]:
    """The facts and echoes that `leader_scores` takes, for the step after `written` [row, step].

    `fixed` [row, fact] is from `section_facts`.
    `first` [row, step] has the chords of the song's first section, at the length of this one. `used`
    [row, chord] marks the chords of all its earlier sections. A bar has `bar` steps.
    """
    rows, step = written.shape
    lags = [bars * bar for bars in ROUNDS]
    past = np.hstack([np.full((rows, lags[-1] + 1), vocabulary.none), written])  # [row, step]
    families, every = vocabulary.families[past], np.arange(rows)
    held = (families[:, ::-1] != families[:, -1:]).argmax(1)  # steps since the last change
    likenesses = [
        np.zeros(rows, int)
        if step <= lag
        else 1
        + ((families[:, lag - step :] == families[:, -step:-lag]).mean(1) * (_LIKENESSES - 2)).astype(int)
        for lag in lags
    ]
    counts = [
        min(step // bar, _LONGEST - 1) * 2 + step % bar,
        min((first.shape[1] - step) * 2 // bar, _LONGEST),  # half bars to go
        np.minimum(held, _LONGEST),
        step // bar % 4 * 2 + step % bar,  # the place in a phrase of four bars
    ]
    earlier = [
        families[every, -1 - held],  # the chord before this one
        families[:, -2],
        families[:, -3],
        families[:, -step],  # the section's first
        vocabulary.families[first[:, step]],
        *(families[:, -lag] for lag in lags),
    ]
    columns = [*fixed.T, *counts, past[:, -1], *earlier, *likenesses]
    facts = np.empty((rows, len(columns)), np.int64)
    for at, column in enumerate(columns):
        facts[:, at] = column
    echoes = np.zeros((rows, ECHOES, vocabulary.none + 1), bool)
    for at, chords in enumerate([past[:, -1], first[:, step], *(past[:, -lag] for lag in lags)]):
        echoes[every, at, chords] = True
    echoes[every[:, None], -2, past] = True
    echoes[:, -1, :-1] = used
    return facts + _first_rows(vocabulary), echoes[:, :, :-1]


def earlier_sections(
    vocabulary: Vocabulary, earlier: Sequence[np.ndarray], steps: int
) -> tuple[np.ndarray, np.ndarray]:
    """One row of the `first` and `used` that `step_facts` takes."""
    used = np.zeros(vocabulary.none + 1, bool)
    for chords in earlier:
        used[chords] = True
    return np.resize(earlier[0], steps) if earlier else np.full(steps, vocabulary.none), used[:-1]


def _is_twelve_bar(part: Part, style: str | None) -> bool:
    return style == "blues" and part.bars % len(TWELVE_BAR) == 0


def _allowed(vocabulary: Vocabulary, part: Part, mode: str, style: str | None, bar: int) -> np.ndarray:
    """[step, chord]: what the form and the ending leave open."""
    allowed = np.ones((part.bars, bar, vocabulary.none), bool)
    degrees = (vocabulary.degrees - home_degree(mode)) % 12
    allowed &= vocabulary.in_mode(mode)
    if style == "blues" and mode == "major":
        allowed &= np.array([chord.quality in _BLUES_QUALITIES for chord in vocabulary.chords])
    if _is_twelve_bar(part, style):
        for at in range(part.bars):
            allowed[at] &= np.isin(degrees, TWELVE_BAR[at % len(TWELVE_BAR)])
        allowed[-3] &= degrees == _FOURTH  # the last note, the tonic, is often sung over the tenth bar
    if part.ending == "home":
        allowed[-1] &= vocabulary.at_home(mode)
    elif part.ending == "open":
        allowed[-1] &= degrees != 0
    return allowed.reshape(-1, vocabulary.none)


def _likely(chances: np.ndarray, vocabulary: Vocabulary) -> np.ndarray:
    """[row, chord]: without the unlikely families, and the unlikely chords within each of the others."""
    of_family = chances @ vocabulary.members  # [row, family]
    own_family = of_family[:, vocabulary.families[:-1]]  # [row, chord]
    is_likely = (own_family >= _UNLIKELY * of_family.max(1, keepdims=True)) & (chances >= _RARE * own_family)
    return chances * (is_likely | (chances == chances.max(1, keepdims=True)))


def _drafts(
    model: ChordModel,
    of_section: list[int],
    allowed: np.ndarray,
    earlier: Sequence[np.ndarray],
    bar: int,
    rng: Random,
) -> tuple[np.ndarray, np.ndarray]:
    """Chords [draft, step] drawn from the network, and how surprising each draft's changes are, in nats."""
    steps = len(allowed)
    first, used = earlier_sections(model.vocabulary, earlier, steps)
    fixed, first, used = (np.tile(row, (_DRAFTS, 1)) for row in (of_section, first, used))
    drafts = np.empty((_DRAFTS, steps), np.int64)
    surprises = np.empty((_DRAFTS, steps))
    draws = np.random.default_rng(rng.getrandbits(64)).random((steps, _DRAFTS, 1))
    for step in range(steps):
        scores = leader_scores(
            model.weights, *step_facts(model.vocabulary, fixed, drafts[:, :step], first, used, bar)
        )
        chances = _likely(softmax(np.where(allowed[step], scores, -np.inf)), model.vocabulary)
        totals = chances.cumsum(1)  # [draft, chord]
        drafts[:, step] = (totals > draws[step] * totals[:, -1:]).argmax(1)
        of_family = softmax(scores) @ model.vocabulary.members  # [draft, family]
        drawn = of_family[range(_DRAFTS), model.vocabulary.families[drafts[:, step]]]
        surprises[:, step] = -np.log(drawn + np.finfo(np.float32).tiny)
    # Only changes count, or a draft that stood still would be the least surprising.
    return drafts, np.average(surprises, 1, np.diff(model.vocabulary.families[drafts], prepend=-1) != 0)


def _faults(families: np.ndarray, others: Sequence[np.ndarray], bar: int, is_round: bool) -> float:
    """A section should move, come round if that was planned, and differ from the `others`."""
    longest = max(len(list(same)) for _, same in groupby(families.tolist()))
    return (
        (longest > _LONGEST_HOLD * bar)
        + (len(set(families.tolist())) < min(_FEWEST_FAMILIES, len(families) // bar - 1))
        + _SMALL_FAULT * (is_round and not comes_round(families, bar))
        + sum((np.resize(other, len(families)) == families).mean() > _ALIKE for other in others)
    )


def _strays(families: np.ndarray, mode: str) -> bool:
    """Whether the relative key's chord is heard as much as the key's own, which would change the mood."""
    steps = {each: (families == family(home_chord(each))).sum() for each in MODES}
    return steps.pop(mode) <= max(steps.values())


def lead(
    parts: Sequence[Part],
    key: Key,
    meter: tuple[int, int],
    style: str | None,
    rng: Random,
    model: ChordModel | None = None,
) -> list[list[Chord]]:
    """A progression for each of a song's different sections, with times from that section's first bar."""
    model, bar = model or shipped_model(), steps_in_bar(meter)
    vocabulary, written = model.vocabulary, list[np.ndarray]()
    for part in parts:
        allowed = _allowed(vocabulary, part, key.mode, style, bar)
        is_round = rng.random() < model.weights["rounds"][style_number(style), section_number(part.name)]
        is_round &= part.bars >= 2 * ROUNDS[1] and not _is_twelve_bar(part, style)
        drafts, surprises = _drafts(
            model, section_facts(part, is_round, key.mode, meter, style), allowed, written, bar, rng
        )
        others = [
            vocabulary.families[chords]
            for other, chords in zip(parts, written, strict=False)
            if other.name != part.name
        ]
        faults = [
            _faults(families, others, bar, is_round)
            + (part.name in _IN_THE_KEY and _strays(families, key.mode))
            for families in vocabulary.families[drafts]
        ]
        finalists = np.flatnonzero(faults == np.min(faults))[:_FINALISTS]
        written.append(drafts[min(finalists, key=surprises.__getitem__)])
    step_length = bar_length(meter) / bar
    return [
        [
            Chord(vocabulary.symbol(chord, key), step * step_length)
            for step, chord in enumerate(chords)
            if not step or chord != chords[step - 1]
        ]
        for chords in written
    ]
