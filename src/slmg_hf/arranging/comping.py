"""The ways of playing chords: in a pattern, or held."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby
from random import Random

from slmg_hf.arranging.arrangement import Passage, PlayedNote
from slmg_hf.arranging.chart import Change, Chart, velocity
from slmg_hf.arranging.form import PHRASE_BARS
from slmg_hf.arranging.patterns import Hit, Pattern, Texture
from slmg_hf.arranging.voicings import Pitches, Voicing, telling_tones
from slmg_hf.song import TIME_TOLERANCE

_ADDED = 0.9  # the accent of a note that is not the pattern's own


@dataclass(frozen=True)
class Comping:
    """One pattern through a passage, and another for a chord that comes in a phrase's last bar."""

    texture: Texture
    voicing: Voicing
    roll: float = 0  # seconds from one string of a strum to the next
    restarts: bool = False  # the pattern begins again with each chord, as a pianist's arpeggio does
    is_improvised: bool = False  # each chord gets a pattern of its own

    def __call__(self, chart: Chart, passage: Passage, rng: Random) -> list[PlayedNote]:
        usual, turn = self.texture.pattern(chart, rng), self.texture.pattern(chart, rng)
        register, notes = chart.middle_register(passage), []
        pitches: Pitches = ()
        for change in chart.changes_in(passage.start, passage.end):
            bar = (change.start - passage.start) // chart.metre.bar
            pattern = turn if bar % PHRASE_BARS == PHRASE_BARS - 1 else usual
            pattern = self.texture.pattern(chart, rng) if self.is_improvised else pattern
            pitches = self.voicing(
                change.chord, 1 + max(hit.voice for hit in pattern.hits), register, pitches
            )
            hits = _with_the_third(list(self._placed(pattern, chart, change)), pattern, pitches, change)
            for time, strike in groupby(hits, lambda hit: hit.time):
                for order, hit in enumerate(strike):
                    start = time + chart.quarters(order * self.roll)
                    duration = min(time + hit.duration, change.end) - start
                    strength = velocity(passage.energy, hit.accent)
                    notes.append(PlayedNote(pitches[hit.voice], start, duration, strength))
        return notes

    def _placed(self, pattern: Pattern, chart: Chart, change: Change) -> Iterator[Hit]:
        """The hits under one chord, in quarter notes. The pattern's opening marks the change.

        A chord that comes just ahead of a beat takes that beat's place.
        """
        metre, beat = chart.metre, chart.metre.beat
        opening = [hit for hit in pattern.hits if hit.time == 0]
        ahead = -change.start % beat
        taken = ahead if ahead <= metre.pulse else 0
        yield from (hit._replace(time=change.start, duration=taken + hit.duration * beat) for hit in opening)
        first = change.start + taken + TIME_TOLERANCE if opening else change.start
        for zero, start, end in metre.rounds(pattern.beats, change.start, change.end):
            origin = start if self.restarts and (start - zero) % beat == 0 else zero
            for hit in pattern.hits:
                if max(first, start) <= (time := origin + hit.time * beat) < end:
                    yield hit._replace(time=time, duration=hit.duration * beat)


def _with_the_third(hits: list[Hit], pattern: Pattern, pitches: Pitches, change: Change) -> list[Hit]:
    """Add a short chord's third if its pattern does not reach it, and every voice if nothing is struck."""
    third = telling_tones(change.chord)[0]
    if any(pitches[hit.voice] % 12 == third for hit in hits):
        return hits
    if hits:
        voices = [voice for voice, pitch in enumerate(pitches) if pitch % 12 == third][-1:]
    else:
        voices = sorted({hit.voice for hit in pattern.hits})
    added = [Hit(change.start, voice, change.end - change.start, _ADDED) for voice in voices]
    return sorted(hits + added, key=lambda hit: hit.time)


@dataclass(frozen=True)
class Holding:
    """Each chord is struck once."""

    voicing: Voicing
    voices: int
    is_high: bool = False  # over the singer
    ties: bool = False  # a note that the next chord shares is not struck again, as on an organ
    roll: float = 0

    def __call__(self, chart: Chart, passage: Passage, rng: Random) -> list[PlayedNote]:
        is_high = self.is_high and passage.kind not in ("intro", "ending")  # there the lead is above
        register = chart.high_register(passage) if is_high else chart.middle_register(passage)
        notes: list[PlayedNote] = []
        pitches: Pitches = ()
        last: dict[int, int] = {}  # the place in `notes` of each pitch's latest
        for chord, start, end in chart.changes_in(passage.start, passage.end):
            pitches = self.voicing(chord, self.voices, register, pitches)
            for order, pitch in enumerate(dict.fromkeys(pitches)):
                if (
                    self.ties
                    and pitch in last
                    and abs((held := notes[last[pitch]]).end - start) < TIME_TOLERANCE
                ):
                    notes[last[pitch]] = held._replace(duration=end - held.start)
                else:
                    last[pitch], struck = len(notes), start + chart.quarters(order * self.roll)
                    notes.append(PlayedNote(pitch, struck, end - struck, velocity(passage.energy)))
        return notes
