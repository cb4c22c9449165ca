"""A Song to an Arrangement."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from random import Random

from slmg_hf.arranging import gm, kit, lead
from slmg_hf.arranging.arrangement import Arrangement, PlayedNote, Track
from slmg_hf.arranging.bands import Band, Player, band_of
from slmg_hf.arranging.chart import Chart, velocity
from slmg_hf.arranging.drums import with_fills
from slmg_hf.arranging.framing import chart_of, delayed, lead_in
from slmg_hf.arranging.listening import out_of_the_way, under_chords, with_a_break
from slmg_hf.arranging.second_voice import second_voice
from slmg_hf.arranging.swing import sung_times, swings, swung
from slmg_hf.errors import SlmgError
from slmg_hf.song import Song

MAX_BAND_LENGTH = 12_000  # quarter notes, or bars if they are shorter
_SUNG = 1.25  # the melody's accent
_LEAD_PAN = -0.15
_BREAK_CHANCE = 0.6
_UNEVENNESS = 3  # the deviation of a velocity
_SHORTEST = 0.03  # quarter notes


def _framed(song: Song, band: Band) -> tuple[float, Song, Chart]:
    """The song's delay, the song after it, and the chart that the band plays from."""
    if band.players and song.end / min(1, song.bar_length) > MAX_BAND_LENGTH:
        limit = f"the limit is {MAX_BAND_LENGTH:,} quarter notes or bars"
        raise SlmgError(f"the song is too long for an accompaniment: {limit}")
    delay = lead_in(song) if band.frame else 0
    placed = delayed(song, delay)
    return delay, placed, chart_of(placed, band.frame)


def arranged_length(song: Song) -> float:
    """`arrange(song).length`, without working out what anyone plays."""
    *_, chart = _framed(song, band_of(song))
    return chart.passages[-1].end


def arrange(song: Song) -> Arrangement:
    """How the song's accompaniment performs it. The same song always gives the same arrangement."""
    band = band_of(song)
    delay, placed, chart = _framed(song, band)
    melody = _as_sung(placed)
    sung = (
        PlayedNote(note.pitch, note.start, note.duration, velocity(chart.energy_at(note.end), _SUNG))
        for note in melody.notes
    )
    return Arrangement(
        melody,
        harmony=_harmony(melody, chart) if band.has_second_voice else None,
        melody_track=Track("Melody", "melody", gm.VOICE_OOHS, tuple(sung)),
        band=tuple(track for track in _tracks(band, chart, song.band_seed) if track.notes),
        passages=tuple(chart.passages),
        lead_in=delay,
        length=chart.passages[-1].end,
    )


def clock(song: Song) -> Callable[[float], float]:
    """From a time in the song to the second at which its recording and its MIDI file reach it."""
    delay = lead_in(song) if band_of(song).frame else 0
    sung = sung_times(song)
    return lambda time: (sung(time) + delay) * 60 / song.tempo


def _as_sung(song: Song) -> Song:
    if not swings(song):
        return song
    sung = sung_times(song)
    notes = [
        replace(note, start=sung(note.start), duration=sung(note.end) - sung(note.start))
        for note in song.notes
    ]
    return replace(song, notes=notes, swing=False)


def _harmony(melody: Song, chart: Chart) -> Song | None:
    notes = [replace(melody.notes[at], pitch=pitch) for at, pitch in second_voice(chart).items()]
    return replace(melody, notes=notes, sections=(), lyrics="") if notes else None


def _tracks(band: Band, chart: Chart, seed: int) -> Iterator[Track]:
    pause = _break(chart, Random(f"{seed} break")) if band.has_breaks else None
    for player in band.players:
        rng, notes = Random(f"{seed} {player.name}"), _part(player, chart, seed)
        if player.role == "drums":
            notes = under_chords(with_fills(notes, chart, rng), chart)
            chart = replace(chart, kicks=sorted(note.start for note in notes if note.pitch == kit.KICK))
        else:
            notes = out_of_the_way(notes, chart, is_bass=player.role == "bass")
            notes = with_a_break(notes, *pause) if pause else notes
        yield Track(player.name, player.role, player.program, _performed(notes, chart, band, rng), player.pan)
    if band.leads:
        rng = Random(f"{seed} lead")
        name, program, register = rng.choice(band.leads)
        answers = out_of_the_way(lead.answers(chart, register, rng), chart, is_bass=False)
        notes = lead.quotations(chart, register) + answers
        yield Track(name, "lead", program, _performed(notes, chart, band, rng), _LEAD_PAN)


def _break(chart: Chart, rng: Random) -> tuple[float, float] | None:
    """When all but the drummer may stop, so that the last chorus hits the harder."""
    choruses = [passage.start for passage in chart.passages if passage.kind == "chorus"]
    if len(choruses) < 2 or rng.random() > _BREAK_CHANCE:
        return None
    return choruses[-1] - min(2 * chart.metre.beat, chart.metre.bar / 2), choruses[-1]


def _part(player: Player, chart: Chart, seed: int) -> list[PlayedNote]:
    """A player's notes. All who have played hold the last chord, but a drummer who has stopped stays out."""
    notes, way = [], None
    for passage in chart.passages:
        name, way = player.way_in(passage)
        if way and passage.start < chart.last_chord:
            in_time = replace(passage, end=min(passage.end, chart.last_chord))
            notes += way(chart, in_time, Random(f"{seed} {player.name} {name}"))
    if way or (notes and player.role != "drums"):
        notes += player.last_chord(chart, replace(chart.passages[-1], start=chart.last_chord), Random(seed))
    return notes


def _performed(notes: Iterable[PlayedNote], chart: Chart, band: Band, rng: Random) -> tuple[PlayedNote, ...]:
    """As a person plays them: swung, uneven in strength, and let go before they are struck again."""
    played: list[PlayedNote] = []
    again: dict[int, float] = {}  # when each pitch is next struck
    for note in sorted(notes, key=lambda note: (note.start, note.duration), reverse=True):
        start, end = max(0.0, note.start), note.end
        if chart.swings:
            start, end = swung(start), swung(end)
        end = min(end, again.get(note.pitch, chart.passages[-1].end))
        if end - start >= _SHORTEST and note.pitch in range(128):
            strength = band.touch * (note.velocity + chart.swell_at(note.start)) + rng.gauss(0, _UNEVENNESS)
            played.append(PlayedNote(note.pitch, start, end - start, min(127, max(1, round(strength)))))
            again[note.pitch] = start
    return tuple(reversed(played))
