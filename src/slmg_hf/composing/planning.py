"""From an outline to a plan: each phrase's bars and chords, its section's register, and what comes again."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import accumulate, pairwise
from random import Random

import numpy as np

from slmg_hf.composing import motifs, typed_chords
from slmg_hf.composing.bars import (
    bars_needed,
    chord_meter,
    chords_between,
    keep_in_bars,
    stanza_bars,
    twelve_bars,
)
from slmg_hf.composing.harmony import Part, lead, triad
from slmg_hf.composing.phrasing import phrase_outline
from slmg_hf.composing.plan import AWAY, HOME, INSIDE, NONE, Melody, Phrase, Plan, section_id
from slmg_hf.lyrics.outline import Outline, SungChord
from slmg_hf.music.chords import ChordSymbol
from slmg_hf.music.rhythm import EIGHTH, TICKS, bar_ticks
from slmg_hf.music.style import FEELS, Setting, choose_setting, style_for
from slmg_hf.request import METER_NAMES, Request
from slmg_hf.song import Chord
from slmg_hf.text.lexicon import Lexicon

_CHORUSES, _LEAD_ON = ("chorus", "refrain"), ("pre-chorus", "bridge")
# Semitones from the voice's middle to a section's, of which a seed takes one. A real section reaches about
# six below its middle and five above, so a larger lift would press the tune against the ends of the voice.
_LIFTS = {"chorus": (2, 3), "refrain": (2, 3), "bridge": (0, 1, 2), "pre-chorus": (-1, 0)}
_UNDER_A_LIFT, _LEVEL = (-2,), (-1, 0, 1)
_COMPASSES = range(9, 17)  # semitones: four in five real sections have one of these
_PACE_SPREAD = 0.22  # of the logarithm, between songs of one style
_FILLS_FOUR = 3.2  # bars' worth of syllables. With fewer, a phrase leaves its fourth bar to its last note


@dataclass
class _Stanza:
    name: str
    phrases: list[Phrase]
    hooks: dict[Phrase, Phrase]  # the earlier phrase of this stanza that has the same words
    returns: dict[Phrase, Phrase] = field(default_factory=dict)  # the phrase of an earlier stanza of its name
    ends_home: bool = False
    start: int = 0
    end: int = 0


def setting_for(request: Request, rng: Random) -> Setting:
    style = request.style or style_for(request.about, request.sentiment)
    meter = METER_NAMES[request.meter] if request.meter else None
    given = request.key, meter, request.tempo, request.voice, request.chords
    return choose_setting(style, request.sentiment, rng, *given)


class _Planner:
    def __init__(self, outline: Outline, lexicon: Lexicon, setting: Setting, rng: Random) -> None:
        self.setting, self.rng, self.order = setting, rng, outline.order
        self.feel = FEELS[setting.style or "pop"]
        self.is_blues = setting.style == "blues" and not any(stanza.chords for stanza in outline.stanzas)
        self.bar = bar_ticks(chord_meter(setting))
        self.syllables, self.slots, phrases = phrase_outline(outline, lexicon)
        self.slots["grid"] = setting.grid
        self.stanzas = [
            _Stanza(stanza.name, own, motifs.find_hooks(own, self.syllables))
            for stanza, own in zip(outline.stanzas, phrases, strict=True)
        ]
        self.typed: dict[Phrase, list[SungChord]] = {}  # for every phrase of a stanza that has typed chords
        self.typed_times: dict[Phrase, list[int]] = {}  # of those, from the phrase's anchor
        self.weak_openings: set[Phrase] = set()
        for outlined, stanza in zip(outline.stanzas, self.stanzas, strict=True):
            first = stanza.phrases[0].first
            for phrase in stanza.phrases if outlined.chords else ():
                self.typed[phrase] = typed_chords.chords_of(outlined, first, phrase)
                if typed_chords.opens_weakly(outlined, phrase.first - first):
                    self.weak_openings.add(phrase)
            stanza.hooks = {
                phrase: hook
                for phrase, hook in stanza.hooks.items()
                if self.typed.get(phrase) == self.typed.get(hook)
            }
        self.ticks: dict[Phrase, int] = {}  # from each phrase's anchor to the next one's
        self.chords: dict[Phrase, list[Chord]] = {}  # from each phrase's anchor

    def _anchor(self, phrase: Phrase) -> int:
        return int(self.slots["anchor"][phrase.first])

    def link_stanzas(self) -> None:
        """Stanzas of one name share a tune, and so an ending. A blues must also keep its twelve bars."""
        firsts: dict[object, _Stanza] = {}
        last_name = self.stanzas[self.order[-1]].name
        for stanza in self.stanzas:
            first = firsts.setdefault((stanza.name, self.is_blues and len(stanza.phrases)), stanza)
            if first is not stanza:
                stanza.returns = motifs.returning_phrases(stanza.phrases, first.phrases)
            stanza.ends_home = self.is_blues or stanza.name in (*_CHORUSES, last_name)
            if typed := [chord for phrase in stanza.phrases for chord in self.typed.get(phrase, ())]:
                under_last_note = [chord for chord in typed if not chord.is_later] or typed
                tones = ChordSymbol.parse(under_last_note[-1].symbol).pitch_classes
                stanza.ends_home &= self.setting.key.tonic in tones

    def _room_needed(self) -> dict[Phrase, int]:
        """For each phrase, the most syllables that are sung to its tune."""
        lengths = {phrase: phrase.length for stanza in self.stanzas for phrase in stanza.phrases}
        for stanza in reversed(self.stanzas):
            for phrase, earlier in (stanza.returns or stanza.hooks).items():
                lengths[earlier] = max(lengths[earlier], lengths[phrase])
            lengths |= {phrase: lengths[earlier] for phrase, earlier in stanza.hooks.items()}
        return lengths

    def give_bars(self, pace: float | None) -> None:
        setting, lengths = self.setting, self._room_needed()
        pace, now = pace or self.feel.pace * self.rng.lognormvariate(0, _PACE_SPREAD), self.bar
        for stanza in self.stanzas:
            own = [lengths[stanza.returns.get(phrase, phrase)] for phrase in stanza.phrases]
            band_first = 0  # bars
            if self.is_blues:
                hooks = {*stanza.hooks, *stanza.hooks.values()}
                band_first, bars = twelve_bars(own, [each in hooks for each in stanza.phrases], setting)
            elif stanza.returns:
                bars = [self.ticks[stanza.returns[each]] // self.bar for each in stanza.phrases]
            else:
                bars = stanza_bars(own, pace, setting)
            bars = [
                typed_chords.bars_for(self.typed.get(phrase, ()), phrase.length, count, setting)
                for phrase, count in zip(stanza.phrases, bars, strict=True)
            ]
            anchors = list(
                accumulate((each * self.bar for each in bars), initial=now + band_first * self.bar)
            )
            stanza.start, stanza.end, now = now, anchors[-1], anchors[-1]
            for phrase, anchor, count, length in zip(stanza.phrases, anchors, bars, own, strict=False):
                closes = stanza.ends_home and phrase == stanza.phrases[-1] and not self.is_blues
                is_short = count == 4 and not closes and bars_needed(length, pace, setting) < _FILLS_FOUR
                is_short &= not {phrase, stanza.returns.get(phrase)} & self.typed.keys()
                self.ticks[phrase], slots = count * self.bar, self.slots[phrase.slots]
                slots["anchor"], slots["bars"] = anchor, self.ticks[phrase] // setting.bar - is_short
                if self.is_blues:  # a phrase may leave two bars to the band
                    own_bars = min(count, stanza_bars([length], pace, setting)[0])
                    slots["bars"] = np.minimum(slots["bars"], own_bars * self.bar // setting.bar)

    def _progressions(self, stanzas: Sequence[_Stanza]) -> list[list[Chord]]:
        """Each stanza's chords, from its first bar: the user's, or the chord model's."""
        setting = self.setting
        if setting.chords:
            bar = bar_ticks(setting.meter)
            counts = ((stanza.end - stanza.start) // bar for stanza in stanzas)
            symbols = list(map(str, setting.chords))
            return [[Chord(symbols[at % len(symbols)], at * bar / TICKS) for at in range(n)] for n in counts]
        parts = [
            Part(
                stanza.name,
                (stanza.end - stanza.start) // self.bar,
                "home" if stanza.ends_home else "open" if stanza.name in _LEAD_ON else None,
            )
            for stanza in stanzas
        ]
        return lead(parts, setting.key, chord_meter(setting), setting.style, self.rng) if parts else []

    def _typed_symbols(self, phrase: Phrase) -> list[str]:
        return [chord.symbol for chord in self.typed.get(phrase, ())]

    def time_typed_chords(self) -> list[Chord]:
        """Each holds until the next, from one phrase or stanza into another."""
        sounding, placed = triad(self.setting.key), []
        returns = {phrase: first for stanza in self.stanzas for phrase, first in stanza.returns.items()}
        for phrase, typed in self.typed.items():
            symbols, first = self._typed_symbols(phrase), returns.get(phrase)
            like = self.typed_times.get(first, ()) if first and self._typed_symbols(first) == symbols else ()
            times = typed_chords.timing(typed, phrase.length, self.ticks[phrase], self.setting, like).times
            own = [Chord(symbol, time / TICKS) for symbol, time in zip(symbols, times, strict=True)]
            self.typed_times[phrase] = times
            self.chords[phrase] = chords_between([Chord(sounding, 0), *own], 0, self.ticks[phrase] / TICKS)
            sounding = self.chords[phrase][-1].symbol
            placed += [replace(chord, start=chord.start + self._anchor(phrase) / TICKS) for chord in own]
        return placed

    def pin_to_typed_chords(self, stanza: _Stanza) -> None:
        """A verse that has other chords than the first cannot be held to its notes."""
        for phrase in filter(self.typed.get, stanza.phrases):
            slots, times = self.slots[phrase.slots], self.typed_times[phrase]
            typed_chords.pin(slots, self.typed[phrase], times, phrase in self.weak_openings, self.setting)
            if phrase in stanza.returns and self.chords[phrase] != self.chords[stanza.returns[phrase]]:
                slots["twin"], slots["is_hook"], slots["is_refitted"] = NONE, False, False

    def give_chords(self) -> list[Chord]:
        """A tune that comes again has its chords again, unless the user or the twelve bars say otherwise."""
        are_free = not (self.setting.chords or self.is_blues)
        fresh = [stanza for stanza in self.stanzas if self.setting.chords or not stanza.returns]
        fresh = [stanza for stanza in fresh if stanza.phrases[0] not in self.typed]
        before_singing = {}
        for stanza, chords in zip(fresh, self._progressions(fresh), strict=True):
            for phrase in stanza.phrases:
                start = (self._anchor(phrase) - stanza.start) / TICKS
                self.chords[phrase] = chords_between(chords, start, start + self.ticks[phrase] / TICKS)
            before_singing[stanza.phrases[0]] = chords_between(
                chords, 0, (self._anchor(stanza.phrases[0]) - stanza.start) / TICKS
            )
            if are_free and (first := stanza.hooks.get(stanza.phrases[-1])):
                self.chords[first] = self.chords[stanza.phrases[-1]]  # which has the stanza's cadence
            if are_free:
                self.chords |= {phrase: self.chords[first] for phrase, first in stanza.hooks.items()}
        placed = []
        for stanza in self.stanzas:
            opening = stanza.phrases[0]
            if self._anchor(opening) > stanza.start:
                played = before_singing.get(opening) or before_singing[stanza.returns[opening]]
                placed += [replace(chord, start=chord.start + stanza.start / TICKS) for chord in played]
            for phrase in stanza.phrases:
                own = self.chords.get(phrase) or self.chords.setdefault(
                    phrase, self.chords[stanza.returns[phrase]]
                )
                placed += [replace(chord, start=chord.start + self._anchor(phrase) / TICKS) for chord in own]
        return placed

    def describe_sections(self) -> None:
        names = {stanza.name for stanza in self.stanzas}
        has_lift = len(names) > 1 and not names.isdisjoint(_LIFTS)
        middle = self.setting.middle - self.setting.home
        shapes: dict[str, tuple[int, int]] = {}
        for stanza in self.stanzas:
            lift = self.rng.choice(_LIFTS.get(stanza.name, _UNDER_A_LIFT) if has_lift else _LEVEL)
            own = self.slots[stanza.phrases[0].first : stanza.phrases[-1].last + 1]
            own["register"], own["compass"] = shapes.setdefault(
                stanza.name, (middle + lift, self.rng.choice(_COMPASSES))
            )
            own["section"], own["ending"] = section_id(stanza.name), INSIDE
            self.slots["ending"][stanza.phrases[-1].slots] = HOME if stanza.ends_home else AWAY
        last = self.stanzas[self.order[-1]]
        self.slots["ends_song"][last.phrases[-1].last] = last.ends_home

    def add_returns(self, stanza: _Stanza) -> dict[Phrase, Phrase]:
        """Gives the hooks that come back note for note: a chorus's, and any over the same chords."""
        if not stanza.returns:
            shape = self.is_blues, self.feel.keeps_rhythm, self.rng
            motifs.add_motifs(self.slots, stanza.phrases, self.chords.get, *shape)
        exact = {
            phrase: first
            for phrase, first in stanza.hooks.items()
            if self.ticks[phrase] == self.ticks[first]
            and (stanza.name in _CHORUSES or self.chords[phrase] == self.chords[first])
        }
        for phrase, earlier in (stanza.hooks | stanza.returns | exact).items():
            motifs.bring_back(self.slots, phrase, earlier, is_hook=phrase in exact)
        return exact

    def set_limits(self, stanza: _Stanza, hooks: dict[Phrase, Phrase]) -> None:
        """A hook is written once, so its first singing keeps to the limits of all the others."""
        slots, phrases, is_alone = self.slots, stanza.phrases, len(self.order) == 1
        starts_apart = {*hooks, *hooks.values(), *phrases[: not is_alone]}
        ends_apart = {before for before, after in pairwise(phrases) if after in hooks}
        ends_apart.add(phrases[-1])
        for phrase, first in hooks.items():
            if phrase in ends_apart:
                ends_apart.add(first)
            if phrase == phrases[-1] and stanza.ends_home:
                for name in ("ending", "ends_song", "bars"):
                    slots[name][first.slots] = slots[name][phrase.slots]
            slots["grid"][first.first] = EIGHTH  # which a gap of any length can reach
        for phrase in phrases:
            end = self._anchor(phrase) + self.ticks[phrase]
            keep_in_bars(slots[phrase.slots], end, self.setting, phrase in starts_apart, phrase in ends_apart)


def plan_song(
    outline: Outline,
    request: Request,
    lexicon: Lexicon,
    setting: Setting | None = None,
    pace: float | None = None,
) -> Plan:
    """The request settles the setting and the seconds for each syllable, unless they are given."""
    rng = Random(request.seed)
    planner = _Planner(outline, lexicon, setting or setting_for(request, rng), rng)
    planner.link_stanzas()
    planner.give_bars(pace)
    typed = planner.time_typed_chords()
    chords = planner.give_chords()
    planner.describe_sections()
    for stanza in planner.stanzas:
        planner.set_limits(stanza, planner.add_returns(stanza))
        planner.pin_to_typed_chords(stanza)
    bounds = (*(stanza.start for stanza in planner.stanzas), planner.stanzas[-1].end)
    slots = planner.slots
    return Plan(
        request,
        outline,
        planner.setting,
        planner.syllables,
        slots,
        tuple(chords),
        Melody.empty(len(slots)),
        bounds,
        typed_chords=tuple(typed),
    )
