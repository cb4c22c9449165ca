"""A second voice for the choruses, in thirds and sixths with the melody wherever the chords allow."""

from itertools import groupby, pairwise
from statistics import median

from slmg_hf.arranging.chart import Chart, rubs
from slmg_hf.arranging.form import downbeats
from slmg_hf.song import Note

_INTERVALS = {3: 0, 4: 0, 8: 1.5, 9: 1.5, 5: 2.5, 7: 3, 0: 6}  # semitones from the melody, and their costs
_LOWEST_WITH_ROOM_BELOW = 60  # a lower melody has its harmony above
_OUTSIDE_THE_CHORD = 7  # the cost of a note of a beat or more
_REACH = 5  # semitones past the melody's own range, for which the same singer is trusted
_LEAP = 0.5  # the cost of each semitone by which a move exceeds the melody's own


def _costs(chart: Chart, note: Note, side: int, reach: range) -> dict[int, float]:
    """The pitches that could go with a note, above it if `side` is 1 and below if -1, and their costs.

    A note may be sung ahead of its chord, so the chord is the one at its middle.
    """
    middle = note.start + min(note.duration / 2, chart.metre.beat)
    tones, scale = chart.chord_at(middle).pitch_classes, chart.scale_at(middle)
    weight = min(1, note.duration / chart.metre.beat) ** 2 * (note.pitch % 12 in tones)
    costs = {}
    for interval, cost in _INTERVALS.items():
        pitch = note.pitch + side * interval
        if pitch in reach and (pitch % 12 in scale or not interval):
            is_outside = pitch % 12 not in tones
            is_harsh = (
                is_outside and note.duration >= chart.metre.beat and any(rubs(pitch, tone) for tone in tones)
            )
            costs[pitch] = cost + _OUTSIDE_THE_CHORD * (weight * is_outside + is_harsh)
    return costs


def _harmonised(chart: Chart, line: list[Note], side: int, reach: range) -> list[int]:
    """The cheapest path through each note's pitches."""
    paths = {pitch: (cost, [pitch]) for pitch, cost in _costs(chart, line[0], side, reach).items()}
    for before, note in pairwise(line):
        allowed = max(2, abs(note.pitch - before.pitch))
        paths = {
            pitch: min(
                (total + cost + _LEAP * max(0, abs(pitch - last) - allowed), [*path, pitch])
                for last, (total, path) in paths.items()
            )
            for pitch, cost in _costs(chart, note, side, reach).items()
        }
    return min(paths.values())[1]


def second_voice(chart: Chart) -> dict[int, int]:
    """The pitch that goes with each note of a chorus, by the note's place in the song."""
    sung = chart.sung
    pitches: dict[int, int] = {}
    side = -1 if median(note.pitch for note in sung) >= _LOWEST_WITH_ROOM_BELOW else 1
    lowest, highest = min(note.pitch for note in sung), max(note.pitch for note in sung)
    reach = range(max(0, lowest - _REACH), min(127, highest + _REACH) + 1)
    passages = [passage for passage in chart.passages if passage.kind not in ("intro", "ending")]
    starts = downbeats(sung, chart.metre)
    for line, group in groupby(range(len(sung)), lambda at: sung[at].line):
        places = list(group)
        begun = [passage for passage in passages if passage.start <= starts[line]]
        if begun and begun[-1].kind == "chorus":
            pitches |= dict(
                zip(places, _harmonised(chart, [sung[at] for at in places], side, reach), strict=True)
            )
    return pitches
