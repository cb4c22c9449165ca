"""The rules for notes. They keep what must hold, and leave taste to the composer.

`scores` is [rows, candidates, choices]. `chosen` is [rows, candidates], and holds what was just chosen:
the syllable's accent in tenths for a first note's gap, and the gap in ticks for a rest, pitch or length.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from slmg_hf.composing.plan import NO_PITCH, NONE
from slmg_hf.copy_filter import CopyFilter, code
from slmg_hf.music.steps import PITCHES
from slmg_hf.search.beams import GAPS, Beams

ALL_PITCHES = np.array(PITCHES)
REACH = 8  # semitones either side of the voice's middle
_LEAST_LIFT = 2  # semitones from there to the middle of a section that is meant to be high or low
_LATEST, _CLEAR_OF_MIDDLE = 32, 1  # so many of its syllables should lie so many semitones to its own side

# In nats. Only what no song may do is infinite, so that when two rules clash, one of them gives way.
NEVER = -30.0
_EACH_TICK_OUTSIDE = -3.0  # of a phrase's bars
_PULL, _MOST_PULL = 0.06, 0.8  # on each semitone of a note, for each that its section falls short
_OTHER_THAN_HOOK = -100.0
_OTHER_TIME_THAN_VERSE, _OTHER_PITCH_THAN_VERSE = -3.0, -6.0  # new words may need another rhythm
# Beside the likeliest choice, by how like an earlier phrase this one is to be: see `composing.plan`.
_UNLIKELY = np.log([0.03, 0.03, 0.03, 0.15, 0.4], dtype=np.float32)


class NoteRule:
    def __init__(self, beams: Beams) -> None:
        self.beams = beams

    def __call__(self, chosen: np.ndarray, scores: np.ndarray) -> np.ndarray:
        if not self.applies():
            return scores
        changes = self.changes(chosen)
        return scores + (changes if changes.ndim == 3 else changes[:, None])

    def applies(self) -> bool:
        """False saves the work, where no row would change."""
        return True

    def changes(self, chosen: np.ndarray) -> np.ndarray:
        """[rows, candidates, choices], or [rows, choices] if they are the same for all candidates."""
        raise NotImplementedError

    def slot(self, name: str) -> np.ndarray:
        return self.beams.slot[name][:, None]


class NotesInOrderRule(NoteRule):
    """Only a song's first note can have no gap."""

    _LATER = np.where(GAPS[None] == 0, -np.inf, 0)

    def applies(self) -> bool:
        return self.beams.at > 0

    def changes(self, chosen: np.ndarray) -> np.ndarray:
        return self._LATER


class RestWithinGapRule(NoteRule):
    """A rest leaves something of the note before it, if there is one."""

    def changes(self, chosen: np.ndarray) -> np.ndarray:
        beams = self.beams
        room = (beams.onsets(chosen) - beams.origin[:, None]) * ~beams.context.is_fresh[:, None]
        return np.where((room[..., None] <= GAPS) & (GAPS > 0), -np.inf, 0)


class BarsRule(NoteRule):
    """Keeps a note on the grid and in its phrase's bars. A melisma is always free to stop."""

    def changes(self, chosen: np.ndarray) -> np.ndarray:
        onsets = self.beams.landings
        outside = np.maximum(self.slot("earliest") - onsets, onsets - self.slot("latest"))
        changes = _EACH_TICK_OUTSIDE * np.maximum(outside, 0) + NEVER * (onsets % self.slot("grid") > 0)
        if self.beams.notes_so_far:
            changes[:, 1:] = np.where((changes[:, 1:] < 0) | self.slot("ends_song"), -np.inf, 0)
            changes[:, 0] = 0
        return changes


class RestsRule(NoteRule):
    """No rest comes inside a word, starts off the grid or lasts a bar."""

    def __init__(self, beams: Beams) -> None:
        super().__init__(beams)
        grids = np.array([[plan.setting.grid] for plan in beams.plans])
        bars = beams.charts.bars[beams.song_of_row, None]
        self.anywhere = NEVER * (GAPS % grids > 0) + np.where(bars <= GAPS, -np.inf, 0)
        self.inside_a_word = np.where(GAPS > 0, -np.inf, 0)

    def changes(self, chosen: np.ndarray) -> np.ndarray:
        return np.where(self.beams.word_is_begun[:, None], self.inside_a_word, self.anywhere)


def _middles(beams: Beams) -> np.ndarray:
    """[rows, 1]: the middle of each row's voice, counted from its home."""
    return np.array([[plan.setting.middle - plan.setting.home] for plan in beams.plans])


class RangeRule(NoteRule):
    """Keeps to the section's part of the voice's range, and ends the song on its tonic."""

    def __init__(self, beams: Beams) -> None:
        super().__init__(beams)
        settings = [plan.setting for plan in beams.plans]
        self.in_range = np.where(np.abs(ALL_PITCHES - _middles(beams)) <= REACH, 0, -np.inf)
        self.at_home = self.in_range + np.where([each.is_tonic(ALL_PITCHES) for each in settings], 0, -np.inf)

    def changes(self, chosen: np.ndarray) -> np.ndarray:
        strays = np.abs(ALL_PITCHES - self.slot("register")) > REACH
        return np.where(self.slot("ends_song"), self.at_home, self.in_range + NEVER * strays)


class LiftRule(NoteRule):
    """Draws a chorus back above the voice's middle if it has strayed, and its verses back below.

    The pull grows with how far the section's latest notes have gone over to the wrong side.
    """

    def __init__(self, beams: Beams) -> None:
        super().__init__(beams)
        self.middles = _middles(beams)
        self.registers = beams.charts.slots["register"][beams.song_of_row]  # [rows, slots]
        lifts = self.registers - self.middles
        self.sides = np.sign(lifts) * (np.abs(lifts) >= _LEAST_LIFT)  # 1 above, -1 below, and 0 for neither

    def applies(self) -> bool:
        return bool(self.sides[:, self.beams.at].any())

    def changes(self, chosen: np.ndarray) -> np.ndarray:
        at = self.beams.at
        latest, side = slice(max(0, at - _LATEST), at), self.sides[:, at, None]
        heights = side * (self.beams.melody.pitches[:, latest, 0] - self.middles)
        is_this_section = self.registers[:, latest] == self.slot("register")
        shortfall = ((_CLEAR_OF_MIDDLE - heights) * is_this_section).sum(1, keepdims=True)
        pull = np.minimum(_PULL * np.maximum(shortfall, 0), _MOST_PULL)
        return pull * np.minimum(0, side * (ALL_PITCHES - self.slot("register")))


class _ReturnRule(NoteRule):
    """A hook comes back exactly, and a verse with the same tune as far as its new words let it."""

    for_a_verse: float

    def applies(self) -> bool:
        return bool((self.beams.slot["twin"] != NONE).any())

    def differs(self) -> np.ndarray:
        """[rows, choices]: from what the twin slot has."""
        raise NotImplementedError

    def changes(self, chosen: np.ndarray) -> np.ndarray:
        cost = np.where(self.slot("is_hook"), _OTHER_THAN_HOOK, self.for_a_verse) * (
            self.slot("twin") != NONE
        )
        return cost * self.differs()


class ReturningTimeRule(_ReturnRule):
    for_a_verse = _OTHER_TIME_THAN_VERSE

    def differs(self) -> np.ndarray:
        onsets, done = self.beams.twins().onsets, self.beams.notes_so_far
        if done:
            return onsets[:, done, None] - onsets[:, done - 1, None] != GAPS
        return self.beams.landings != onsets[:, :1]


class ReturningRestRule(_ReturnRule):
    for_a_verse = 0.0

    def differs(self) -> np.ndarray:
        return (self.beams.twins().rests[:, None] != GAPS) & ~self.slot("opens")


class ReturningPitchRule(_ReturnRule):
    for_a_verse = _OTHER_PITCH_THAN_VERSE

    def differs(self) -> np.ndarray:
        return self.beams.twins().pitches[:, self.beams.notes_so_far, None] != ALL_PITCHES


class RefittedPitchRule(NoteRule):
    """Where a verse's line has more or fewer syllables than before, each takes the pitch nearest in time."""

    def applies(self) -> bool:
        return not self.beams.notes_so_far and bool(self.beams.slot["is_refitted"].any())

    def changes(self, chosen: np.ndarray) -> np.ndarray:
        beams, context = self.beams, self.beams.context
        nearest = np.where(beams.ends_line[:, None], -1, context.nearest_recalled(beams.onsets(chosen)))
        differs = context.recalled.pitches[beams.rows[:, None], nearest, :1] != ALL_PITCHES
        return _OTHER_PITCH_THAN_VERSE * (differs & self.slot("is_refitted")[..., None])


class ChangeRule(NoteRule):
    """A line that is rewritten does not get its old tune again."""

    def applies(self) -> bool:
        return bool((self.beams.slot["avoids"] != NO_PITCH).any())

    def changes(self, chosen: np.ndarray) -> np.ndarray:
        return NEVER * (self.slot("avoids") == ALL_PITCHES)


class OriginalityRule(NoteRule):
    """Forbids a note that leads to a long run of a training song, but for a hook's and the closing tonic."""

    _CODES = np.array([code(interval) for interval in range(-len(PITCHES), len(PITCHES))])

    def __init__(self, beams: Beams, copy_filter: CopyFilter) -> None:
        super().__init__(beams)
        self.copy_filter = copy_filter

    def applies(self) -> bool:
        return all(self.beams.pitches)

    def changes(self, chosen: np.ndarray) -> np.ndarray:
        beams = self.beams
        refused = np.array([self.copy_filter.refused_intervals(pitches) for pitches in beams.pitches])
        intervals = ALL_PITCHES - np.array([pitches[-1:] for pitches in beams.pitches])
        codes = self._CODES.take(intervals + len(PITCHES), mode="clip")
        is_free = ~(self.slot("ends_song") | self.slot("is_hook"))
        return np.where(refused[beams.rows[:, None], codes] & is_free, -np.inf, 0)


class LikelyRule(NoteRule):
    """Min-p sampling. Each unlikely note is rare, but together they would put a wrong one in most songs.

    A phrase that recalls another keeps closer to the likeliest, or chance would soon lead it away.
    """

    def __call__(self, chosen: np.ndarray, scores: np.ndarray) -> np.ndarray:
        lowest = scores.max(-1, keepdims=True) + _UNLIKELY[self.slot("likeness")][..., None]
        return np.where(scores < lowest, -np.inf, scores)


def ruled(rules: Sequence[NoteRule], chosen: np.ndarray, scores: np.ndarray) -> np.ndarray:
    for rule in rules:
        scores = rule(chosen, scores)
    return scores


class NoteRules(NamedTuple):
    gap: Sequence[NoteRule] = ()
    rest: Sequence[NoteRule] = ()
    pitch: Sequence[NoteRule] = ()
    further_gap: Sequence[NoteRule] = ()  # to a further note on the same syllable

    def then(self, more: "NoteRules") -> "NoteRules":
        return NoteRules(*([*first, *second] for first, second in zip(self, more, strict=True)))


def well_formed(beams: Beams) -> NoteRules:
    """The rules without which there is no melody at all."""
    return NoteRules([NotesInOrderRule(beams)], [RestWithinGapRule(beams)])


def what_must_hold(beams: Beams, copy_filter: CopyFilter) -> NoteRules:
    times = [BarsRule(beams), ReturningTimeRule(beams)]
    rests = [RestsRule(beams), ReturningRestRule(beams)]
    pitches = [
        RangeRule(beams),
        LiftRule(beams),
        ReturningPitchRule(beams),
        RefittedPitchRule(beams),
        ChangeRule(beams),
        OriginalityRule(beams, copy_filter),
    ]
    return well_formed(beams).then(NoteRules(times, rests, pitches, times))


def only_likely(beams: Beams) -> NoteRules:
    likely = [LikelyRule(beams)]
    return NoteRules(likely, likely, likely)
