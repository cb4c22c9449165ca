"""The LogitsProcessors for a note's gap, rest and pitch. Most are soft: they only add nats.

`scores` is [rows, candidates, choices]. `input_ids` is [rows, candidates], and holds what was just chosen:
the syllable's accent in tenths for a gap, and the gap in ticks for a rest or a pitch.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from transformers import LogitsProcessor

from slmg_hf.decoding.beams import ACCENT, GAPS, ONSET, PITCH, WORD, Beams
from slmg_hf.decoding.copy_filter import NOTE_RUN, CopyFilter, code
from slmg_hf.decoding.plan import HALF, HOME, PAUSE, Plan
from slmg_hf.music.key import SCALES
from slmg_hf.music.rhythm import TICKS
from slmg_hf.music.steps import PITCHES

_PITCHES = np.array(PITCHES)
_EIGHTH = TICKS // 2
_NEVER = -30.0  # finite, so that when rules clash one of them gives way
_REACH = 8  # semitones either side of the voice's middle


def _over(values: np.ndarray) -> np.ndarray:
    return np.maximum(values, 0)


class _Rule(LogitsProcessor):
    def __init__(self, beams: Beams) -> None:
        self.beams = beams

    def __call__(self, input_ids: Tensor, scores: Tensor) -> Tensor:
        changes = np.asarray(self.changes(input_ids.numpy()), np.float32)
        return scores + torch.from_numpy(changes if changes.ndim == 3 else changes[:, None])

    def changes(self, chosen: np.ndarray) -> np.ndarray:
        """[rows, candidates, choices], or [rows, choices] if they are the same for all candidates."""
        raise NotImplementedError

    def slot(self, name: str) -> np.ndarray:
        return self.beams.slot[name][:, None]


class NotesInOrderLogitsProcessor(_Rule):
    """Only a first note has no gap, and its gap is less than a bar."""

    def changes(self, chosen: np.ndarray) -> np.ndarray:
        return np.where(GAPS[None] == 0 if self.beams.at else self.beams.bars[:, None] <= GAPS, -np.inf, 0)


class RestWithinGapLogitsProcessor(_Rule):
    def changes(self, chosen: np.ndarray) -> np.ndarray:
        return np.where((chosen[..., None] * bool(self.beams.at) <= GAPS) & (GAPS > 0), -np.inf, 0)


class MetreLogitsProcessor(_Rule):
    """Keeps a phrase on the grid and in its bars, with a long last note."""

    def __call__(self, input_ids: Tensor, scores: Tensor) -> Tensor:
        # The corpus has no upbeats, so the decoder's view of a first note counts for little.
        return super().__call__(
            input_ids, scores if self.beams.at else torch.where(scores.isinf(), scores, scores.clamp(min=-1))
        )

    def changes(self, chosen: np.ndarray) -> np.ndarray:
        onsets, opens = self.beams.onsets(GAPS), self.slot("opens")
        outside = _over(self.slot("earliest") - onsets) + _over(onsets - self.slot("latest"))
        changes = -3.0 * outside + _NEVER * (onsets % 3 > 0) - 2.0 * (onsets % _EIGHTH > 0)
        changes -= 0.2 * _over(self.slot("unhurried") - onsets) * ~opens + 0.15 * _over(
            onsets - self.slot("unhindered")
        )
        if self.beams.at:
            changes += np.where(opens, _NEVER * (3 * _EIGHTH > GAPS), -0.3 * _over(GAPS - 3 * _EIGHTH))
        strengths = self.beams.strengths(onsets)
        return (
            changes
            - (self.slot("cadence") >= PAUSE) * (strengths < 2)
            - 2.5 * (self.slot("cadence") >= HALF) * (strengths < 3)
        )


class StressLogitsProcessor(_Rule):
    """Puts a word's stressed syllable on a stronger beat than its others."""

    _ON_BEATS = np.array([-4.0, -3.0, 0.0, 0.7, 1.0])  # by the beat's strength, for a stressed syllable
    _OFF_BEATS = np.array([0.0, 0.0, -1.0, -6.0, -9.0])

    def changes(self, chosen: np.ndarray) -> np.ndarray:
        beams, accents = self.beams, chosen[..., None] / 10
        strengths = beams.strengths(beams.onsets(GAPS))[:, None]
        changes = np.where(
            accents > 0, accents * self._ON_BEATS[strengths], -accents * self._OFF_BEATS[strengths]
        )
        last = beams.last(ACCENT)[:, None, None] / 10
        in_word = (beams.last(WORD) == -1)[:, None, None]
        rise = strengths - beams.strengths(beams.last(ONSET)[:, None])[:, None]
        return changes - 5.0 * (in_word & (accents != last) & (rise * accents <= 0))


class RhythmEchoLogitsProcessor(_Rule):
    def changes(self, chosen: np.ndarray) -> np.ndarray:
        return -self.slot("echo_rhythm") * (self.beams.onsets(GAPS) != self.beams.echoed(ONSET)[:, None])


class BreathLogitsProcessor(_Rule):
    """A phrase is sung through, and its last note is held until a breath before the next."""

    def changes(self, chosen: np.ndarray) -> np.ndarray:
        gaps = chosen[..., None]
        held = gaps - GAPS
        breath = _NEVER * ((GAPS < _EIGHTH) | (held < TICKS)) - 0.3 * np.abs(
            held - np.minimum(gaps - _EIGHTH, 2 * TICKS)
        )
        breath -= 3.0 * ((self.beams.last(ONSET)[:, None, None] + held) % _EIGHTH > 0)
        return np.where(self.slot("opens")[..., None], breath, np.where(GAPS > 0, -np.inf, 0))


class KeyAndRangeLogitsProcessor(_Rule):
    """Keeps to the key, with any other notes of the user's chords, and near the planned register."""

    def __init__(self, beams: Beams) -> None:
        super().__init__(beams)
        styles = [plan.style for plan in beams.plans]
        extra = [
            [(each - style.home) % 12 for chord in style.chords for each in chord.pitch_classes]
            for style in styles
        ]
        in_key = np.array([np.isin(_PITCHES % 12, [*SCALES["major"], *each]) for each in extra])
        middles = np.array([[style.middle - style.home] for style in styles])
        self.limits = np.where(in_key & (np.abs(_PITCHES - middles) <= _REACH), 0, -np.inf)

    def changes(self, chosen: np.ndarray) -> np.ndarray:
        return self.limits - 0.1 * _over(np.abs(_PITCHES - self.slot("middle")) - 1.5) ** 2


class ContourLogitsProcessor(_Rule):
    """Discourages what is hard to sing, and staying on one or two pitches."""

    def changes(self, chosen: np.ndarray) -> np.ndarray:
        recent = self.beams.history[:, max(0, self.beams.at - 7) : self.beams.at, PITCH]
        leaps = np.abs(_PITCHES - recent[:, -1:]) if self.beams.at else np.ones((1, len(_PITCHES)))
        stayed = (recent == recent[:, -1:])[:, ::-1].cumprod(1).sum(1, keepdims=True)
        awkward = 3.0 * np.isin(leaps, (6, 10, 11)) + 0.7 * _over(leaps - 7) + 5.0 * (leaps > 12)
        worn = _over((recent[..., None] == _PITCHES).sum(1) - 1 - (leaps == 0))
        return -awkward - 0.6 * worn - (leaps == 0) * (0.4 * stayed - 0.5)


class CadenceLogitsProcessor(_Rule):
    """Phrases end on restful notes, and the song on its tonic, reached from nearby."""

    def __init__(self, beams: Beams) -> None:
        super().__init__(beams)
        degrees = np.array([(_PITCHES + plan.style.home - plan.style.key.tonic) % 12 for plan in beams.plans])
        restful = np.isin(degrees, (0, 2, 4, 7))  # a minor third would sound like the relative major's tonic
        self.endings = np.stack(
            [0 * degrees, -1.5 * ~restful - 0.5 * (degrees == 0), -4.0 * ~restful, 3 * _NEVER * (degrees > 0)]
        )
        self.approach = -2.5 * ~np.isin(degrees, (2, 3, 4, 10, 11)) + 0.5 * (degrees == 2)

    def changes(self, chosen: np.ndarray) -> np.ndarray:
        approaching = (self.beams.next_slot["cadence"] == HOME)[:, None] & (self.slot("countdown") == 2)
        return self.endings[self.beams.slot["cadence"], self.beams.rows] + self.approach * approaching


class PitchEchoLogitsProcessor(_Rule):
    def changes(self, chosen: np.ndarray) -> np.ndarray:
        return -self.slot("echo_pitch") * (self.beams.echoed(PITCH)[:, None] != _PITCHES)


class OriginalityLogitsProcessor(_Rule):
    """Forbids the note that would complete a long run of a training song."""

    _CODES = np.array([code(interval) for interval in range(-len(PITCHES), len(PITCHES))])

    def __init__(self, beams: Beams, copy_filter: CopyFilter) -> None:
        super().__init__(beams)
        self.copy_filter = copy_filter

    def changes(self, chosen: np.ndarray) -> np.ndarray:
        changes = np.zeros((len(chosen), len(PITCHES)))
        for row, pitches in enumerate(self.beams.history[:, : self.beams.at, PITCH][:, -NOTE_RUN:].tolist()):
            if len(refused := self.copy_filter.refused_intervals(pitches)):
                changes[row, np.isin(self._CODES[_PITCHES - pitches[-1] + len(PITCHES)], refused)] = -np.inf
        return changes


def _chord_numbers(plan: Plan, bar: int) -> np.ndarray:
    """Which of the user's chords each bar has. They start again with each stanza."""
    counts = np.diff([0, *plan.bounds]) // bar
    return np.concatenate([np.arange(count) for count in counts]) % max(1, len(plan.style.chords))


class ChordToneLogitsProcessor(_Rule):
    """Follows the user's chords, the more closely the stronger the beat."""

    def __init__(self, beams: Beams) -> None:
        super().__init__(beams)
        numbers = [_chord_numbers(plan, bar) for plan, bar in zip(beams.plans, beams.bars, strict=True)]
        self.clashes = np.zeros((len(numbers), max(map(len, numbers)), len(_PITCHES)), np.float32)
        for clashes, plan, order in zip(self.clashes, beams.plans, numbers, strict=True):
            if chords := plan.style.chords:
                classes = (_PITCHES + plan.style.home) % 12
                clashes[: len(order)] = np.array([~np.isin(classes, each.pitch_classes) for each in chords])[
                    order
                ]

    def changes(self, chosen: np.ndarray) -> np.ndarray:
        beams, onsets = self.beams, self.beams.onsets(chosen)
        bars = (onsets // beams.bars[:, None]).clip(0, self.clashes.shape[1] - 1)
        weights = np.array([0.3, 0.5, 2.0, 4.0, 6.0])[beams.strengths(onsets)] + 6.0 * (
            self.slot("cadence") == PAUSE
        )
        return -weights[..., None] * self.clashes[beams.rows[:, None], bars]


class NoteProcessors(NamedTuple):
    gap: Sequence[LogitsProcessor]
    rest: Sequence[LogitsProcessor]
    pitch: Sequence[LogitsProcessor]


def note_processors(beams: Beams, copy_filter: CopyFilter, rules: bool) -> NoteProcessors:
    gap: list[_Rule] = [NotesInOrderLogitsProcessor(beams)]
    rest: list[_Rule] = [RestWithinGapLogitsProcessor(beams)]
    pitch: list[_Rule] = []
    if rules:
        gap += [MetreLogitsProcessor(beams), StressLogitsProcessor(beams), RhythmEchoLogitsProcessor(beams)]
        rest += [BreathLogitsProcessor(beams)]
        pitch += [
            KeyAndRangeLogitsProcessor(beams),
            ContourLogitsProcessor(beams),
            CadenceLogitsProcessor(beams),
            PitchEchoLogitsProcessor(beams),
            OriginalityLogitsProcessor(beams, copy_filter),
        ]
        if any(plan.style.chords for plan in beams.plans):
            pitch += [ChordToneLogitsProcessor(beams)]
    return NoteProcessors(gap, rest, pitch)
