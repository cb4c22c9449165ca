"""What the melody decoder is told, as ids. Training and the search both make them here.

Every cue has the value 0 for "unknown", so a collection without chords, words or bars teaches what it has.
"""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from slmg_hf.composing.plan import (
    HOME,
    LONGEST_COUNTDOWN,
    MOST_NOTES,
    SAME_TUNE,
    SECTIONS,
    Melody,
    Plan,
    empty_slots,
)
from slmg_hf.music.chords import ChordSymbol
from slmg_hf.music.key import MODES
from slmg_hf.music.rhythm import EIGHTH, TICKS, to_ticks
from slmg_hf.music.steps import BAR_PLACES, METERS, PITCHES, SPANS, pitch_indices, span_indices
from slmg_hf.song import STYLES

_SUNG_AS = {"lullaby": "folk"}  # the collections have too few lullabies to learn from
_CHORD_TONES = 4  # from the root up
_AHEAD = 3  # syllables whose stress is told beforehand, where the words are known
_TEMPO_EDGES = (66, 80, 96, 114, 136, 164)
_PACE_EDGES = (0, 3, 4.5, 6, 7.5, 9, 12, 15, 18, 24, 36)  # ticks that are left for each syllable
_SINCE, LEFT = range(-16, 32), range(-4, 44)  # eighth notes
_SURPLUS = range(-3, 4)  # syllables
_STEPS = range(-6, 7)  # semitones
_BARS, _PHRASES, _COMPASSES = range(1, 7), 8, range(1, 11)  # a compass counts in whole tones
_LONGEST_RUN_UP = 4 * TICKS  # before its anchor, from which the gap of a first note counts
_RECALLED = np.arange(LONGEST_COUNTDOWN)  # the slots of an earlier phrase that are looked at


class Cue(NamedTuple):
    values: int  # besides 0
    columns: int = 1


class CueTable:
    """Cues that share an array of ids, [..., columns], and one table of embeddings."""

    def __init__(self, **cues: Cue) -> None:
        self.places: dict[str, int | slice] = {}
        sizes: list[int] = []
        for name, cue in cues.items():
            self.places[name] = (
                len(sizes) if cue.columns == 1 else slice(len(sizes), len(sizes) + cue.columns)
            )
            sizes += [1 + cue.values] * cue.columns
        self.offsets = np.cumsum([0, *sizes[:-1]]).tolist()  # of each column's embeddings
        self.size, self.columns = sum(sizes), len(sizes)

    def columns_of(self, name: str) -> list[int]:
        return np.atleast_1d(np.arange(self.columns)[self.places[name]]).tolist()

    def rows(self, name: str) -> list[slice]:
        """For each column of a cue, the embeddings of its known values."""
        ends = [*self.offsets[1:], self.size]
        return [slice(self.offsets[column] + 1, ends[column]) for column in self.columns_of(name)]

    def blank(self, *shape: int) -> np.ndarray:
        return np.zeros((*shape, self.columns), np.int64)

    def fill(self, ids: np.ndarray, **values: np.ndarray | int) -> np.ndarray:
        for name, value in values.items():
            ids[..., self.places[name]] = value
        return ids

    def hide(self, ids: np.ndarray, rows: np.ndarray, names: Iterable[str]) -> None:
        """Make unknown, in some rows, those of the named cues that this table has."""
        for name in self.places.keys() & set(names):
            ids[rows, ..., self.places[name]] = 0


_CHORD, _PITCH, _SPAN, _STYLE = Cue(12, _CHORD_TONES), Cue(len(PITCHES)), Cue(len(SPANS)), Cue(len(STYLES))

SYLLABLE_CUES = CueTable(  # before a syllable's first note is chosen
    style=_STYLE,
    tempo=Cue(len(_TEMPO_EDGES) + 1),
    swing=Cue(2),
    section=Cue(len(SECTIONS)),
    register=_PITCH,
    compass=Cue(len(_COMPASSES)),
    phrase=Cue(_PHRASES),
    ending=Cue(HOME),
    bars=Cue(len(_BARS)),
    opens=Cue(1),
    word_goes_on=Cue(1),
    stresses_ahead=Cue(4, _AHEAD),  # weak or strong, at a word's end or inside one
    place=Cue(BAR_PLACES - 1),  # of the last note
    since=Cue(len(_SINCE)),  # from the phrase's anchor to the last note
    left=Cue(len(LEFT)),  # from there to the end of the phrase's bars
    pace=Cue(len(_PACE_EDGES) + 1),
    last_pitch=_PITCH,  # of the last syllable, after any melisma
    last_step=Cue(len(_STEPS)),  # that led to it
    chord=_CHORD,  # under the last note
    next_chord=_CHORD,  # a bar later
    likeness=Cue(SAME_TUNE),
    echo_gap=_SPAN,  # to the next note of the recalled phrase
    echo_rest=_SPAN,
    echo_pitch=_PITCH,
    surplus=Cue(len(_SURPLUS)),  # syllables left here, less those left there
)
LANDING_CUES = CueTable(  # once its gap is chosen
    style=_STYLE,
    gap=_SPAN,
    tonic=Cue(12),
    register=_PITCH,
    last_pitch=_PITCH,
    last_step=Cue(len(_STEPS)),
    chord=_CHORD,
    next_chord=_CHORD,  # a beat later, which a pushed note belongs to
    echo_pitch=_PITCH,  # of the nearest note of the recalled phrase
    echo_step=_PITCH,  # where the step that led to that note would lead from the last pitch here
    echo_is_exact=Cue(2),
)
MELISMA_CUES = CueTable(  # after each of its notes but the last possible
    style=_STYLE,
    notes=Cue(MOST_NOTES),  # so far
    pitch=_PITCH,
    first_pitch=_PITCH,
    place=Cue(BAR_PLACES - 1),
    left=Cue(len(LEFT)),
    chord=_CHORD,
    next_chord=_CHORD,
    echo_gap=_SPAN,  # to the further note that the recalled phrase has here
    echo_pitch=_PITCH,
)


def _within(values: np.ndarray, known: range) -> np.ndarray:
    """Ids from 1, with whatever lies outside `known` taken as its nearest end."""
    return np.minimum(np.maximum(values, known[0]), known[-1]) - (known[0] - 1)


def style_id(style: str | None) -> int:
    return 1 + STYLES.index(_SUNG_AS.get(style, style)) if style else 0


def _planned_cues(plan: Plan) -> np.ndarray:
    """[slots, columns]: the syllable cues that do not depend on the notes."""
    slots, setting = plan.slots, plan.setting
    stresses = [each.stress + 2 * each.word_goes_on if each else 0 for each in plan.syllables]
    ahead = np.lib.stride_tricks.sliding_window_view([*stresses[1:], *[0] * _AHEAD], _AHEAD)
    ids = SYLLABLE_CUES.fill(SYLLABLE_CUES.blank(len(slots)), opens=slots["opens"], stresses_ahead=ahead)
    if not plan.has_bars:
        return ids
    return SYLLABLE_CUES.fill(
        ids,
        style=style_id(setting.style),
        tempo=1 + int(np.searchsorted(_TEMPO_EDGES, setting.tempo)),
        swing=1 + setting.swing,
        section=slots["section"],
        register=1 + pitch_indices(slots["register"]),
        compass=_within(slots["compass"] // 2, _COMPASSES) * (slots["compass"] > 0),
        phrase=1 + slots["phrase"] % _PHRASES,
        ending=slots["ending"],
        bars=_within(slots["bars"], _BARS),
        likeness=slots["likeness"],
    )


def _chord_ids(plan: Plan, eighths: int) -> np.ndarray:
    """[eighths, tones]: the pitch classes, above home and from 1, of the chord at each eighth note."""
    ids = np.zeros((eighths, _CHORD_TONES), np.int64)
    for chord in plan.chords if plan.has_bars else ():
        tones = ChordSymbol.parse(chord.symbol).pitch_classes[:_CHORD_TONES]
        own = [1 + (tone - plan.setting.home) % 12 for tone in tones]
        ids[max(0, to_ticks(chord.start) // EIGHTH) :] = own + [0] * (_CHORD_TONES - len(own))
    return ids


class Charts:
    """The plans of several songs as arrays, [songs, ...], with empty slots after the end of each."""

    def __init__(self, plans: Sequence[Plan]) -> None:
        shape = len(plans), 1 + max(len(plan.slots) for plan in plans)
        self.slots, self.given = empty_slots(*shape), Melody.empty(*shape)
        self.cues = SYLLABLE_CUES.blank(*shape)
        for song, plan in enumerate(plans):
            own = song, slice(len(plan.slots))
            self.slots[own], self.cues[own], self.given[own] = plan.slots, _planned_cues(plan), plan.given
        last_change = max((chord.start for plan in plans for chord in plan.chords), default=0)
        self.chords = np.array(
            [_chord_ids(plan, 1 + max(0, to_ticks(last_change)) // EIGHTH) for plan in plans]
        )
        self.bars = np.array([plan.setting.bar for plan in plans])
        self.has_bars = np.array([plan.has_bars for plan in plans])
        self.first_places = (
            np.array([METERS.get(plan.setting.felt_meter, 0) for plan in plans]) * self.has_bars
        )
        self.tonics = np.array([1 + (plan.setting.key.tonic - plan.setting.home) % 12 for plan in plans])
        self.modes = np.array([1 + MODES.index(plan.setting.key.mode) for plan in plans])


class Context:
    """Some slots that are about to be sung: one for each beam in a search, and all of a song's in training.

    Row i is slot `at[i]` of song `songs[i]`, whose notes so far are `melodies[versions[i]]`. Onsets that are
    passed in are [rows, n].
    """

    def __init__(
        self, charts: Charts, songs: np.ndarray, at: np.ndarray, melodies: Melody, versions: np.ndarray
    ) -> None:
        self.charts, self.songs, self.at = charts, songs, at
        self.slot = slot = charts.slots[songs, at]
        self.bar, self._first_place = charts.bars[songs, None], charts.first_places[songs, None]
        self._end = slot["anchor"][:, None] + slot["bars"][:, None] * self.bar
        last_onset = melodies.onsets[versions, at - 1, -1]

        # A gap counts from the last note. In a new section and after an interlude, it counts from a bar line.
        has_bars, opens_section = charts.has_bars[songs], slot["opens"] & (slot["phrase"] == 0)
        self.is_fresh = (at == 0) | (has_bars & (opens_section | (slot["anchor"] - last_onset > SPANS[-1])))
        self.origin = np.where(
            self.is_fresh, slot["anchor"] - np.minimum(self.bar[:, 0], _LONGEST_RUN_UP) * has_bars, last_onset
        )

        last = melodies.pitches[versions, at - 1]
        last_but_one = melodies.pitches[versions, np.maximum(at - 2, 0), -1]
        before = np.where(last[:, 0] != last[:, -1], last[:, 0], last_but_one)
        self._pitch = last[:, -1]
        self._last_pitch = (1 + pitch_indices(self._pitch)) * ~self.is_fresh
        self._last_step = _within(self._pitch - before, _STEPS) * (~self.is_fresh & (at > 1))

        self._recalls = slot["recalled_length"] * has_bars > 0
        places = slot["recalls"][:, None] + np.minimum(_RECALLED, slot["recalled_length"][:, None] - 1)
        self.recalled = melodies[versions[:, None], places]  # [rows, slots]
        self.recalled.onsets += slot["shift"][:, None, None]
        self._rows = np.arange(len(at))

    def places(self, onsets: np.ndarray) -> np.ndarray:
        return (self._first_place + onsets % self.bar) * (self._first_place > 0)

    def chords(self, onsets: np.ndarray) -> np.ndarray:
        """[rows, n, tones]"""
        eighths = np.minimum(np.maximum(onsets // EIGHTH, 0), self.charts.chords.shape[1] - 1)
        return self.charts.chords[self.songs[:, None], eighths]

    def _planned(self, name: str) -> np.ndarray:
        return self.charts.cues[self.songs, self.at, SYLLABLE_CUES.places[name]]

    def _left(self, onsets: np.ndarray) -> np.ndarray:
        return _within((self._end - onsets) // EIGHTH, LEFT) * (self._first_place > 0)

    def nearest_recalled(self, onsets: np.ndarray) -> np.ndarray:
        """[rows, n]: which slot of the recalled phrase starts nearest to each time."""
        return np.abs(self.recalled.onsets[:, None, :, 0] - onsets[..., None]).argmin(-1)

    def syllable_cues(self) -> np.ndarray:
        """[rows, columns], but for `word_goes_on`, which depends on the syllable."""
        slot, origin, rows, recalled = self.slot, self.origin, self._rows, self.recalled
        is_timed = self._first_place[:, 0] > 0
        chord, next_chord = self.chords(origin[:, None] + self.bar * [0, 1]).swapaxes(0, 1)
        pace = (self._end[:, 0] - origin) / np.maximum(1, slot["countdown"])
        # Of the recalled phrase's syllables: how many have started, which is next, and how many are left
        passed = (recalled.onsets[..., 0] <= origin[:, None]).sum(1) * ~slot["opens"]
        coming = np.minimum(passed, _RECALLED[-1])
        left_there = np.maximum(0, slot["recalled_length"] - passed)
        has_echo = self._recalls & (left_there > 0)
        return SYLLABLE_CUES.fill(
            self.charts.cues[self.songs, self.at],
            place=self.places(origin[:, None])[:, 0],
            since=_within((origin - slot["anchor"]) // EIGHTH, _SINCE) * is_timed,
            left=self._left(origin[:, None])[:, 0],
            pace=(1 + np.searchsorted(_PACE_EDGES, pace)) * is_timed,
            last_pitch=self._last_pitch,
            last_step=self._last_step,
            chord=chord,
            next_chord=next_chord,
            echo_gap=(1 + span_indices(recalled.onsets[rows, coming, 0] - origin)) * has_echo,
            echo_rest=(1 + span_indices(recalled.rests[rows, coming])) * has_echo,
            echo_pitch=(1 + pitch_indices(recalled.pitches[rows, coming, 0])) * has_echo,
            surplus=_within(slot["countdown"] - left_there, _SURPLUS) * self._recalls,
        )

    def landing_cues(self, onsets: np.ndarray) -> np.ndarray:
        """[rows, n, columns]: for first notes that start at these times."""
        rows, nearest, recalls = self._rows[:, None], self.nearest_recalled(onsets), self._recalls[:, None]
        echoes = self.recalled.pitches[rows, nearest, 0]
        steps = echoes - self.recalled.pitches[rows, nearest - 1, -1]
        return LANDING_CUES.fill(
            LANDING_CUES.blank(*onsets.shape),
            style=self._planned("style")[:, None],
            gap=1 + span_indices(onsets - self.origin[:, None]),
            tonic=self.charts.tonics[self.songs, None],
            register=self._planned("register")[:, None],
            last_pitch=self._last_pitch[:, None],
            last_step=self._last_step[:, None],
            chord=self.chords(onsets),
            next_chord=self.chords(onsets + TICKS),
            echo_pitch=(1 + pitch_indices(echoes)) * recalls,
            echo_step=(1 + pitch_indices(self._pitch[:, None] + steps)) * (recalls & (nearest > 0)),
            echo_is_exact=(1 + (self.recalled.onsets[rows, nearest, 0] == onsets)) * recalls,
        )

    def melisma_cues(self, sung: Melody, notes: int, parents: np.ndarray) -> np.ndarray:
        """[rows, columns]: after the first `notes` of `sung`, whose rows grew from these rows of ours."""
        onsets, recalls = sung.onsets[:, notes - 1, None], self._recalls
        times = self.recalled.onsets[parents]  # [rows, slots, MOST_NOTES]
        nearest = np.abs(times[..., 0] - sung.onsets[:, :1]).argmin(1)
        echo_gaps = times[self._rows, nearest, notes] - times[self._rows, nearest, notes - 1]
        return MELISMA_CUES.fill(
            MELISMA_CUES.blank(len(onsets)),
            style=self._planned("style"),
            notes=notes,
            pitch=1 + pitch_indices(sung.pitches[:, notes - 1]),
            first_pitch=1 + pitch_indices(sung.pitches[:, 0]),
            place=self.places(onsets)[:, 0],
            left=self._left(onsets)[:, 0],
            chord=self.chords(onsets)[:, 0],
            next_chord=self.chords(onsets + TICKS)[:, 0],
            echo_gap=(1 + span_indices(echo_gaps)) * recalls,
            echo_pitch=(1 + pitch_indices(self.recalled.pitches[parents, nearest, notes])) * recalls,
        )
