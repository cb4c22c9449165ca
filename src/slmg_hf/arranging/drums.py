"""The drummer: a learnt groove in each passage, and a learnt fill into the next."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import cycle
from random import Random

from slmg_hf.arranging import kit
from slmg_hf.arranging.arrangement import Passage, PlayedNote
from slmg_hf.arranging.chart import Chart, velocity
from slmg_hf.arranging.learnt import Learnt, choose, learnt
from slmg_hf.arranging.swing import evened

_STROKE = 0.2  # quarter notes until a drum's key is let go
_EARLY = 0.12  # beats by which a stroke may come before its own
_FULL = 90  # the learnt velocity that is played as an ordinary note
_GHOST = 60  # a softer snare stroke is a ghost note
_OTHER_GENRE = 0.02  # the weight of a groove from a genre that was not asked for
_FASTEST = 0.11  # seconds between strokes that a backing drummer keeps up
_FASTEST_TRIPLETS = 0.17
_SHAKE, _SHAKE_ON_A_BEAT, _CRASH = 0.55, 0.75, 1.05  # accents
_BIG_RISE = 0.18  # in energy: it calls for two beats of fill
_CRASH_FROM = 0.75  # energy
_FILL_GENRES = ("rock", "pop", "soul", "country")
_WHOLE_KIT = (kit.SNARE, kit.SIDE_STICK, kit.RIDE)  # with none of these, the drummer only marks time

_Bar = Sequence[Sequence[float]]  # as it was learnt: each stroke's time in beats, drum and velocity
_Stroke = tuple[float, int, float]  # the same, in quarter notes
_Beats = Sequence[tuple[int, bool]]

# For each beat of a round: the beat of the learnt bar that is played, and whether with its kick and snare.
_IN_FOUR = ((0, True), (1, True), (2, True), (3, True))
_HALF_TIME = ((0, True), (2, False), (1, True), (2, False))
_IN_THREE = ((0, True), (2, False), (3, True))
_JAZZ_WALTZ = _IN_FOUR[:3]


def _feel(chart: Chart) -> str:
    return "shuffle" if chart.swings or chart.metre.is_compound else "straight"


def _chosen(kind: str, feel: str, genres: Sequence[str], chart: Chart, rng: Random) -> Learnt:
    options = [each for each in learnt(kind) if each["feel"] == feel]
    weights = [1 if each["genre"] in genres else _OTHER_GENRE for each in options]
    return choose(options, weights, chart.beats_a_minute, rng)


def _strokes(bar: _Bar, beat: int, chart: Chart) -> Iterator[_Stroke]:
    """One beat of a learnt bar, timed from that beat. A fast tempo leaves out the strokes in between."""
    seconds = 60 / chart.beats_a_minute
    steps = 4 if _feel(chart) == "straight" else 3
    is_rushed = seconds / steps < (_FASTEST if steps == 4 else _FASTEST_TRIPLETS)
    for time, drum, strength in bar:
        step = round(time * steps) - beat * steps
        if 0 <= step < steps and not (is_rushed and step % 2):
            part = evened(time - beat) if chart.swings else time - beat  # it is swung again with the band
            yield part * chart.metre.beat, int(drum), strength


@dataclass(frozen=True)
class Groove:
    genres: tuple[str, ...]  # of the drummers' takes
    snare: int | None = kit.SNARE  # what plays the backbeat
    cymbal: int | None = None  # what keeps time, if not what the drummer chose
    percussion: int | None = None  # on every pulse
    is_half_time: bool = False
    is_plain: bool = False  # the kick keeps to the strong beats

    def __call__(self, chart: Chart, passage: Passage, rng: Random) -> list[PlayedNote]:
        metre = chart.metre
        feel = "jazz" if "jazz" in self.genres and _feel(chart) == "shuffle" else _feel(chart)
        bars = _chosen("grooves", feel, self.genres, chart, rng)["bars"]
        beats: _Beats = _HALF_TIME if self.is_half_time else _IN_FOUR
        if metre.is_in_threes:
            beats = _JAZZ_WALTZ if feel == "jazz" else _IN_THREE
        notes = Percussion(self.percussion)(chart, passage, rng) if self.percussion else []
        for bar, (zero, start, end) in zip(cycle(bars), metre.rounds(len(beats), passage.start, passage.end)):
            notes += [
                PlayedNote(drum, time, _STROKE, velocity(passage.energy, strength / _FULL))
                for time, drum, strength in self._round(bar, beats, zero, chart)
                if start <= time + _EARLY * metre.beat < end
            ]
        return notes

    def _round(self, bar: _Bar, beats: _Beats, zero: float, chart: Chart) -> Iterator[_Stroke]:
        for place, (beat, is_whole) in enumerate(beats):
            start = zero + place * chart.metre.beat
            for offset, drum, strength in _strokes(bar, beat, chart):
                is_strong = offset < _EARLY * chart.metre.beat and chart.metre.is_strong(start)
                if drum in (kit.KICK, kit.SNARE) and not is_whole:
                    continue
                if drum == kit.KICK and self.is_plain and not is_strong:
                    continue
                if played := self._drum(drum, strength):
                    yield start + offset, played, strength

    def _drum(self, drum: int, strength: float) -> int | None:
        if drum == kit.SNARE:
            return self.snare if self.snare == kit.SNARE or strength >= _GHOST else None
        return self.cymbal or drum if drum in kit.TIMEKEEPERS else drum


@dataclass(frozen=True)
class Percussion:
    """A shaker or a tambourine on every pulse."""

    drum: int

    def __call__(self, chart: Chart, passage: Passage, rng: Random) -> list[PlayedNote]:
        metre = chart.metre
        beats, notes = set(metre.every(metre.beat, passage.start, passage.end)), []
        for time in metre.every(metre.pulse, passage.start, passage.end):
            accent = _SHAKE_ON_A_BEAT if time in beats else _SHAKE
            notes.append(PlayedNote(self.drum, time, _STROKE, velocity(passage.energy, accent)))
        return notes


def last_stroke(chart: Chart, passage: Passage, rng: Random) -> list[PlayedNote]:
    strength = velocity(passage.energy, _CRASH)
    return [
        PlayedNote(drum, passage.start, passage.end - passage.start, strength)
        for drum in (kit.KICK, kit.CRASH)
    ]


def _fill(chart: Chart, goal: float, beats: int, loudest: int, rng: Random) -> list[PlayedNote]:
    """What a drummer's hands played in the last beats of a bar."""
    bar = _chosen("fills", _feel(chart), _FILL_GENRES, chart, rng)["bars"][0]
    hands = [stroke for stroke in bar if stroke[1] != kit.KICK]
    scale = loudest / max(strength for *_, strength in hands)
    return [
        PlayedNote(drum, goal - left * chart.metre.beat + offset, _STROKE, round(scale * strength))
        for left in range(beats, 0, -1)
        for offset, drum, strength in _strokes(hands, len(_IN_FOUR) - left, chart)
    ]


def with_fills(notes: list[PlayedNote], chart: Chart, rng: Random) -> list[PlayedNote]:
    """Where the whole kit plays on either side of a new passage, a fill leads there and a crash marks it."""
    metre = chart.metre
    notes = sorted(notes, key=lambda note: note.start)
    starts = [note.start + _EARLY * metre.beat for note in notes]

    def between(start: float, end: float) -> list[PlayedNote]:
        return notes[bisect_left(starts, start) : bisect_left(starts, end)]

    goals = [passage.start for passage in chart.passages[1:] if passage.start < chart.last_chord - metre.bar]
    dropped, added = set(), []
    for goal in (each for each in (*goals, chart.last_chord) if each >= metre.bar):
        around = between(goal - metre.bar, goal + metre.bar)
        if not (strengths := [note.velocity for note in around if note.pitch in _WHOLE_KIT]):
            continue
        before, after = chart.energy_at(goal - metre.bar), chart.energy_at(goal)
        is_big = after - before >= _BIG_RISE or goal == chart.last_chord
        beats = 2 if is_big and metre.beats >= 3 else 1
        dropped |= {note for note in between(goal - beats * metre.beat, goal) if note.pitch != kit.KICK}
        added += _fill(chart, goal, beats, min(max(strengths), velocity(max(before, after))), rng)
        if abs(after - before) >= _BIG_RISE or after >= _CRASH_FROM:
            crash = Passage("ending", goal, goal + metre.beat, after)
            added += last_stroke(chart, crash, rng) if goal != chart.last_chord else []
    return [note for note in notes if note not in dropped] + added
