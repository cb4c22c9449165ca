"""Rules for a model that is told nothing of the plan: the ABC model, or a checkpoint of format 1 or 2.

The shipped composers have learnt all this, and use none of it. Costs are in nats.
"""

import numpy as np

from slmg_hf.composing.plan import VARIED
from slmg_hf.music.key import SCALES
from slmg_hf.music.rhythm import EIGHTH, TICKS, beat_strength
from slmg_hf.search.beams import ACCENT, GAPS, Beams
from slmg_hf.search.note_rules import ALL_PITCHES, NEVER, NoteRule, NoteRules

# By the strength of the beat, from the weakest
_STRESSED = np.array([-4.0, -3.0, 0.0, 0.7, 1.0])
_UNSTRESSED = np.array([0.0, 0.0, -1.0, -6.0, -9.0])
_OUTSIDE_THE_CHORD = np.array([-0.3, -0.5, -2.0, -4.0, -6.0])

_AGAINST_THE_WORD = -5.0  # for a stressed syllable on no stronger a beat than its neighbour in the word
_SIXTEENTH_NOTE = -2.0
_OFF_PACE = -0.15  # for each tick from where an even pace would put the note, beyond a beat
_LAST_NOTE = 2 * TICKS  # what an even pace leaves for the end of the phrase
_UNLIKE_THE_ECHO = -3.0
_OFF_REGISTER, _AROUND_REGISTER = -0.1, 3  # for the square of each semitone beyond so many
_SUNG_LATELY, _LATELY = -0.5, 6  # for each time that the pitch is among so many of the latest


class _BeatRule(NoteRule):
    def __init__(self, beams: Beams) -> None:
        super().__init__(beams)
        ticks, meters = range(beams.charts.bars.max()), [plan.setting.felt_meter for plan in beams.plans]
        strengths = {meter: [beat_strength(tick, meter) for tick in ticks] for meter in set(meters)}
        self._strengths = np.array([strengths[meter] for meter in meters])

    def strengths(self, onsets: np.ndarray) -> np.ndarray:
        return self._strengths[self.beams.rows[:, None], onsets % self.beams.context.bar]


class StressAndPaceRule(_BeatRule):
    """Puts stresses on strong beats, and spreads a phrase over its bars."""

    def changes(self, chosen: np.ndarray) -> np.ndarray:
        beams, accents = self.beams, chosen[..., None]  # in tenths
        strengths = self.strengths(beams.landings)[:, None]
        changes = np.abs(accents / 10) * np.where(accents > 0, _STRESSED[strengths], _UNSTRESSED[strengths])
        rise = strengths - self.strengths(beams.origin[:, None])[:, None]
        differs = beams.word_is_begun[:, None, None] & (accents != beams.last(ACCENT)[:, None, None])
        changes += _AGAINST_THE_WORD * (differs & (rise * accents <= 0))

        last_onset = self.slot("anchor") + self.slot("bars") * beams.context.bar - _LAST_NOTE
        origin = beams.origin[:, None]
        even = origin + (last_onset - origin) / np.maximum(1, self.slot("countdown"))
        even = np.where(self.slot("opens"), self.slot("anchor"), even)
        timing = _OFF_PACE * np.maximum(0, np.abs(beams.landings - even) - TICKS)
        timing += _SIXTEENTH_NOTE * (beams.landings % EIGHTH > 0)
        timing += NEVER * (self.slot("opens") & (GAPS <= TICKS))  # the last phrase ends on a long note
        is_recalled = (beams.landings[..., None] == beams.context.recalled.onsets[:, None, :, 0]).any(-1)
        timing += _UNLIKE_THE_ECHO * (~is_recalled & (self.slot("recalled_length") > 0))
        return changes + timing[:, None]


class BreathRule(NoteRule):
    """A phrase is sung through, and the singer breathes before the next."""

    def changes(self, chosen: np.ndarray) -> np.ndarray:
        is_breath = (GAPS == EIGHTH) | (GAPS == TICKS)
        return NEVER * np.where(self.slot("opens"), ~is_breath, GAPS > 0)


class HarmonyRule(_BeatRule):
    """Keeps to the key and the section's register, moving about in it, and to the chord on a strong beat."""

    _IN_KEY = np.isin(ALL_PITCHES % 12, SCALES["major"])

    def changes(self, chosen: np.ndarray) -> np.ndarray:
        beams, context, onsets = self.beams, self.beams.context, self.beams.onsets(chosen)
        tones = context.chords(onsets)  # [rows, candidates, tones], from 1
        in_chord = (tones[..., None] == 1 + ALL_PITCHES % 12).any(-2)
        clashes = ~in_chord & tones.any(-1, keepdims=True)
        changes = _OUTSIDE_THE_CHORD[self.strengths(onsets)][..., None] * clashes
        changes += np.where(in_chord | self._IN_KEY, 0, -np.inf)
        echoes = context.recalled.pitches[beams.rows[:, None], context.nearest_recalled(onsets), :1]
        changes += _UNLIKE_THE_ECHO * ((echoes != ALL_PITCHES) & (self.slot("likeness") >= VARIED)[..., None])

        beyond = np.maximum(0, np.abs(ALL_PITCHES - self.slot("register")) - _AROUND_REGISTER)
        lately = np.array([[sung[-_LATELY:].count(pitch) for pitch in ALL_PITCHES] for sung in beams.pitches])
        return changes + (_OFF_REGISTER * beyond**2 + _SUNG_LATELY * lately)[:, None]


def rules_of_taste(beams: Beams) -> NoteRules:
    return NoteRules([StressAndPaceRule(beams)], [BreathRule(beams)], [HarmonyRule(beams)])
