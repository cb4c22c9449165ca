"""A track, played on a SoundFont's samples.

Each different tone is made once, as long as its longest note. A note is a piece of it with a release.

The SoundFont libraries each need a compiler or a system package on some platform, so this is NumPy. It
ignores a font's chorus and reverb parameters.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cache

import numpy as np
from scipy.signal import lfilter

from slmg_hf.arranging import Track
from slmg_hf.render.sound import RATE, add, amplitude, hertz, panned
from slmg_hf.render.soundfont import DRUM_BANK, Parameter, Sample, SoundFont

Parameters = Mapping[int, float]

_STEP = 32  # samples for which an envelope or a vibrato keeps one value
_ENVELOPE_DEPTH = 96  # decibels that the volume falls in a whole decay or release
_INAUDIBLE = 54  # decibels into a decay or a release, where it is cut off
_SHORTEST_RELEASE, _LONGEST_RELEASE = 0.02, 8  # seconds: a shorter one would click
_LONGEST_NOTE = 60  # seconds
_MOST_OCTAVES = 10  # by which a sample is sped up or slowed down
_VELOCITY_STEP = 12  # velocities this close share a tone, and differ only in loudness
_CUTOFF_STEP = 100  # cents by which a moving filter jumps
_OPEN_FILTER = 13_500  # cents: 20 kHz
_FULL_SCALE = 32_768  # of a sample's points
_COARSE = 32_768  # points in a step of a coarse offset
_NOT_IN_TONE = (Parameter.ATTENUATION, Parameter.PAN, Parameter.KEYS, Parameter.VELOCITIES)


@dataclass
class _Stroke:
    """One layer of one note. Times are in samples."""

    pitch: int
    parameters: Parameters
    start: int
    held: int
    release: int  # in which it falls by `_INAUDIBLE`
    gains: np.ndarray  # [2, 1]


def _seconds(timecents: float) -> float:
    return 2 ** (min(8000, max(-12_000, timecents)) / 1200)


def _envelope(
    parameters: Parameters, first: int, key: int, times: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """How far it has risen, and how far it has then decayed, both from 0 to 1."""
    delay, attack, hold, decay, sustain, _, key_to_hold, key_to_decay = (
        parameters[first + n] for n in range(8)
    )
    age = times - _seconds(delay)
    decaying = age - _seconds(attack) - _seconds(hold + key_to_hold * (60 - key))
    decayed = decaying / _seconds(decay + key_to_decay * (60 - key))
    return np.clip(age / _seconds(attack), 0, 1), np.clip(decayed, 0, min(1, max(0, sustain / 1000)))


def _oscillation(parameters: Parameters, first: int, times: np.ndarray) -> np.ndarray:
    frequency = hertz(min(4500, parameters[first + 1]) / 100)
    return np.sin(2 * np.pi * frequency * np.maximum(0, times - _seconds(parameters[first])))


def _interpolated(points: np.ndarray, places: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """The Catmull-Rom curve `shares` of the way on from `places`, which count from the second point."""
    before, here, later, last = points[:-3], points[1:-2], points[2:-1], points[3:]
    cubic, linear = (last - before + 3 * (here - later)) / 2, (later - before) / 2
    curve = cubic.take(places, mode="clip")
    for coefficient in (later - here - linear - cubic, linear, here):
        curve *= shares
        curve += coefficient.take(places, mode="clip")
    return curve


def _resampled(sample: Sample, parameters: Parameters, speeds: np.ndarray) -> np.ndarray:
    """The sample read at `speeds` points a sample, round its loop if it has one, or else until it ends."""

    def moved(place: int, fine: Parameter, coarse: Parameter) -> int:
        return min(len(sample.points), max(0, round(place + parameters[fine] + _COARSE * parameters[coarse])))

    start = moved(0, Parameter.START, Parameter.COARSE_START)
    end = moved(len(sample.points), Parameter.END, Parameter.COARSE_END)
    loop_start = moved(sample.loop_start, Parameter.LOOP_START, Parameter.COARSE_LOOP_START)
    loop_end = moved(sample.loop_end, Parameter.LOOP_END, Parameter.COARSE_LOOP_END)
    places = start + _STEP * (speeds.cumsum() - speeds)  # at which each step begins
    reach = int(_STEP * speeds.max()) + 4  # the points that a step may read
    if round(parameters[Parameter.LOOP_MODE]) % 2 and loop_start < loop_end:
        places = np.where(
            places < loop_end, places, loop_start + (places - loop_start) % (loop_end - loop_start)
        )
        end, after = loop_end, np.resize(sample.points[loop_start:loop_end], reach)
    else:
        places, after = places[places < end], np.zeros(reach)
    needed = min(end, int(places.max(initial=0)) + reach)
    points = np.concatenate([[0], sample.points[:needed], after], dtype=np.float32) / _FULL_SCALE
    offsets = np.arange(_STEP, dtype=np.float32) * speeds[: len(places), None].astype(np.float32)
    offsets += (places % 1).astype(np.float32)[:, None]  # [steps, samples]
    whole = np.floor(offsets)
    return _interpolated(
        points, whole.astype(np.intp) + places.astype(np.intp)[:, None], offsets - whole
    ).ravel()


def _filtered(sound: np.ndarray, cutoffs: np.ndarray, resonance: float) -> np.ndarray:
    """Through a two-pole low-pass filter. `cutoffs` are in cents, one for each step."""
    cutoffs = np.clip(np.round(cutoffs / _CUTOFF_STEP) * _CUTOFF_STEP, 1500, _OPEN_FILTER)
    if cutoffs.min() == _OPEN_FILTER:
        return sound
    peak = amplitude(min(960, max(0, resonance)) / 10)
    changes = np.flatnonzero(np.diff(cutoffs, prepend=0))
    angles = 2 * np.pi * hertz(cutoffs[changes] / 100) / RATE
    cosines, dampings = np.cos(angles), np.sin(angles) / (peak * np.sqrt(2))
    state = np.zeros(2)
    for piece, cosine, damping in zip(np.split(sound, changes[1:] * _STEP), cosines, dampings, strict=True):
        if len(piece):
            gain = (1 - cosine) / 2 / np.sqrt(peak)  # resonance lowers the rest by half as many decibels
            poles = (1 + damping, -2 * cosine, 1 - damping)
            piece[:], state = lfilter((gain, 2 * gain, gain), poles, piece, zi=state)
    return sound


def _tone(sample: Sample, parameters: Parameters, pitch: int, length: int) -> np.ndarray:
    """A key held for `length` samples. The tone is shorter if it dies away."""
    key = round(parameters[Parameter.FIXED_KEY]) if parameters[Parameter.FIXED_KEY] >= 0 else pitch
    root = parameters[Parameter.ROOT_KEY] if parameters[Parameter.ROOT_KEY] >= 0 else sample.root_key
    times = np.arange(_STEP, length + 2 * _STEP, _STEP) / RATE
    risen, decayed = _envelope(parameters, Parameter.VOLUME_ENVELOPE, key, times)
    volume = (risen * 10 ** (-_ENVELOPE_DEPTH * decayed / 20))[_ENVELOPE_DEPTH * decayed < _INAUDIBLE]
    times = times[: max(1, len(volume))]
    risen, decayed = _envelope(parameters, Parameter.MODULATION_ENVELOPE, key, times)
    envelope, lfo = risen - decayed, _oscillation(parameters, Parameter.LFO, times)
    cents = (
        (key - root) * parameters[Parameter.SCALE_TUNING]
        + (100 * parameters[Parameter.COARSE_TUNE] + parameters[Parameter.FINE_TUNE] + sample.cents)
        + parameters[Parameter.ENVELOPE_TO_PITCH] * envelope
        + parameters[Parameter.LFO_TO_PITCH] * lfo
        + parameters[Parameter.VIBRATO_TO_PITCH] * _oscillation(parameters, Parameter.VIBRATO, times)
    )
    octaves = np.log2(max(1, sample.rate) / RATE) + cents / 1200
    sound = _resampled(sample, parameters, np.exp2(np.clip(octaves, -_MOST_OCTAVES, _MOST_OCTAVES)))
    cutoffs = parameters[Parameter.CUTOFF] + parameters[Parameter.ENVELOPE_TO_CUTOFF] * envelope
    sound = _filtered(sound, cutoffs, parameters[Parameter.RESONANCE])
    volume = np.resize(volume, len(times)) * 10 ** (
        np.clip(parameters[Parameter.LFO_TO_VOLUME], -120, 120) * lfo / 200
    )
    return sound * np.repeat(volume.astype(np.float32), _STEP)[: len(sound)]


def preset_of(track: Track, font: SoundFont) -> tuple[int, int] | None:
    """The bank and program for a track, if the font has them. Its standard kit stands in for any other."""
    wanted = [(DRUM_BANK, track.program), (DRUM_BANK, 0)] if track.role == "drums" else [(0, track.program)]
    return next((preset for preset in wanted if preset in font.presets), None)


def _strokes(track: Track, font: SoundFont, preset: tuple[int, int], beat: float) -> Iterator[_Stroke]:
    layers = cache(lambda pitch, velocity: list(font.layers(preset, pitch, velocity)))
    for note in track.notes:
        velocity = min(127, _VELOCITY_STEP * max(1, round(note.velocity / _VELOCITY_STEP)))
        start, held = round(note.start * beat * RATE), round(min(note.duration * beat, _LONGEST_NOTE) * RATE)
        for parameters in layers(note.pitch, velocity):
            release = _seconds(parameters[Parameter.RELEASE]) * _INAUDIBLE / _ENVELOPE_DEPTH
            release = min(_LONGEST_RELEASE, max(_SHORTEST_RELEASE, release))
            gain = (
                amplitude(-max(0, parameters[Parameter.ATTENUATION]) / 10) * (note.velocity / velocity) ** 2
            )
            gains = gain * panned(track.pan + parameters[Parameter.PAN] / 500)
            yield _Stroke(note.pitch, parameters, start, held, round(release * RATE), gains)


def _choke(strokes: list[_Stroke]) -> None:
    """Cut each stroke off at the next of its group, as a closed hi-hat cuts off an open one."""
    ringing: dict[float, list[_Stroke]] = defaultdict(list)
    for stroke in strokes:
        if group := stroke.parameters[Parameter.CHOKE_GROUP]:
            for earlier in ringing[group]:
                if 0 < (gap := stroke.start - earlier.start) < earlier.held + earlier.release:
                    earlier.release = min(earlier.release, max(gap - earlier.held, 0) + RATE // 20)
                    earlier.held = min(earlier.held, gap)
            ringing[group] = [each for each in ringing[group] if each.start == stroke.start] + [stroke]


def play(track: Track, font: SoundFont, preset: tuple[int, int], beat: float, length: int) -> np.ndarray:
    """[2, length] samples. `beat` is the seconds of a quarter note."""
    strokes = list(_strokes(track, font, preset, beat))
    _choke(strokes)
    by_tone = defaultdict(list)
    for stroke in strokes:
        shaping = frozenset(
            item for item in stroke.parameters.items() if item[1] and item[0] not in _NOT_IN_TONE
        )
        by_tone[stroke.pitch, shaping].append(stroke)
    played, sample = np.zeros((2, length), np.float32), cache(font.sample)
    for (pitch, _), alike in by_tone.items():
        parameters, longest = alike[0].parameters, max(stroke.held + stroke.release for stroke in alike)
        tone = _tone(sample(round(parameters[Parameter.SAMPLE])), parameters, pitch, longest)
        for stroke in alike:
            sound = tone[: stroke.held + stroke.release].copy()
            released = sound[stroke.held :]
            slope = np.float32(np.log(amplitude(-_INAUDIBLE)) / stroke.release)
            released *= np.exp(slope * np.arange(len(released), dtype=np.float32))
            add(played, stroke.gains * sound, stroke.start)
    return played
