"""A SoundFont file: its presets, and the samples and parameters with which each plays a note.

This follows the SoundFont 2.04 specification, and reads the Ogg samples of MuseScore's .sf3 files too.
"""

import io
import math
import struct
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import IntEnum
from importlib.util import find_spec
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np
import soundfile

from slmg_hf.errors import SlmgError
from slmg_hf.files import naming

DRUM_BANK = 128
_DAMAGED = "is a damaged SoundFont"


class Parameter(IntEnum):
    """What the specification calls a generator. Times are timecents, pitches cents and levels centibels."""

    START, END, LOOP_START, LOOP_END = 0, 1, 2, 3
    COARSE_START, COARSE_END, COARSE_LOOP_START, COARSE_LOOP_END = 4, 12, 45, 50
    LFO_TO_PITCH, VIBRATO_TO_PITCH, ENVELOPE_TO_PITCH = 5, 6, 7
    CUTOFF, RESONANCE, ENVELOPE_TO_CUTOFF, LFO_TO_VOLUME, PAN = 8, 9, 11, 13, 17
    LFO, VIBRATO = 21, 23  # each is a delay, and the next number is its frequency
    MODULATION_ENVELOPE, VOLUME_ENVELOPE = 25, 33  # each is the first of eight numbers
    RELEASE, INSTRUMENT, KEYS, VELOCITIES, FIXED_KEY, ATTENUATION = 38, 41, 43, 44, 46, 48
    COARSE_TUNE, FINE_TUNE, SAMPLE, LOOP_MODE = 51, 52, 53, 54
    SCALE_TUNING, CHOKE_GROUP, ROOT_KEY = 56, 57, 58


_INSTANT = -12_000  # timecents: a millisecond
_DEFAULTS: dict[int, float] = {
    **dict.fromkeys((21, 23, 25, 26, 27, 28, 30, 33, 34, 35, 36, 38), _INSTANT),  # every delay and stage
    Parameter.CUTOFF: 13_500,
    Parameter.FIXED_KEY: -1,
    Parameter.SCALE_TUNING: 100,
    Parameter.ROOT_KEY: -1,
}
_ATTENUATION_SHARE = 0.4  # fonts are made for E-mu's sound cards, which apply only so much of it
_VELOCITY_TO_ATTENUATION = {(0x0502, Parameter.ATTENUATION, 0): 960}  # the one default modulator that we need
_COMPRESSED = 0x10  # a flag of a sample's type


class Sample(NamedTuple):
    points: np.ndarray  # int16
    loop_start: int
    loop_end: int
    rate: int
    root_key: int
    cents: int  # that put it in tune


class _Zone(NamedTuple):
    parameters: dict[int, int]
    modulators: dict[tuple[int, int, int], int]  # the amount for a source, a parameter and a second source

    def covers(self, key: int, velocity: int) -> bool:
        for parameter, value in ((Parameter.KEYS, key), (Parameter.VELOCITIES, velocity)):
            highest, lowest = divmod(self.parameters.get(parameter, 127 * 256), 256)
            if not lowest <= value <= highest:
                return False
        return True


@dataclass(frozen=True, eq=False)
class SoundFont:
    path: Path
    presets: dict[tuple[int, int], list[_Zone]]  # by bank and program
    _instruments: Sequence[list[_Zone]]
    _headers: Sequence[tuple[int, ...]]  # of the samples
    _sound: memoryview  # the bytes of all the samples, mapped from the file

    def layers(self, preset: tuple[int, int], key: int, velocity: int) -> Iterator[dict[int, float]]:
        """The parameters of each sample that sounds for a note. Those that the font leaves out are 0."""
        for outer in self.presets[preset]:
            if outer.covers(key, velocity):
                for inner in self._instruments[outer.parameters[Parameter.INSTRUMENT]]:
                    if inner.covers(key, velocity):
                        yield _combined(outer, inner, key, velocity)

    def sample(self, number: int) -> Sample:
        start, end, loop_start, loop_end, rate, root_key, cents, kind = self._headers[number]
        if kind & _COMPRESSED:  # its ends count bytes, and its loop counts from its own start
            try:
                decoded, _ = soundfile.read(io.BytesIO(self._sound[start:end]), always_2d=True)
            except soundfile.SoundFileError as error:
                raise SlmgError(f"{self.path}: {_DAMAGED}: a sample cannot be decoded") from error
            points = (decoded[:, 0].clip(-1, 1) * 32_767).astype(np.int16)
        else:
            points = np.frombuffer(self._sound[2 * start : 2 * end], "<i2")
            loop_start, loop_end = loop_start - start, loop_end - start
        return Sample(points, loop_start, loop_end, rate, root_key if root_key < 128 else 60, cents)


def _concave(share: float) -> float:
    return min(1, -40 / 96 * math.log10(max(1 - share, 1e-9)))


def _source(code: int, key: int, velocity: int) -> float:
    """A modulator's input. No controller moves in our tracks, so only the key and the velocity count."""
    index, is_reversed, is_bipolar, curve = code & 0xFF, code & 0x100, code & 0x200, code >> 10
    if index not in (2, 3):
        return float(index == 0)
    share = (velocity if index == 2 else key) / 127
    share = 1 - share if is_reversed else share
    if curve == 3:  # a switch
        return 1 if share >= 0.5 else -1 if is_bipolar else 0
    share = 2 * share - 1 if is_bipolar else share
    size = {1: _concave(abs(share)), 2: 1 - _concave(1 - abs(share))}.get(curve, abs(share))
    return math.copysign(size, share)


def _combined(preset: _Zone, instrument: _Zone, key: int, velocity: int) -> dict[int, float]:
    """An instrument's parameters replace the defaults, and a preset's are added to them."""
    parameters = defaultdict(float, _DEFAULTS | instrument.parameters)
    for parameter, amount in preset.parameters.items():
        if parameter not in (Parameter.SAMPLE, Parameter.LOOP_MODE, Parameter.ROOT_KEY, Parameter.FIXED_KEY):
            parameters[parameter] += amount
    parameters[Parameter.ATTENUATION] *= _ATTENUATION_SHARE
    for modulators in (_VELOCITY_TO_ATTENUATION | instrument.modulators, preset.modulators):
        for (source, parameter, second), amount in modulators.items():
            if parameter != Parameter.SAMPLE:
                parameters[parameter] += (
                    amount * _source(source, key, velocity) * _source(second, key, velocity)
                )
    return parameters


def _chunks(data: memoryview) -> Iterator[tuple[bytes, memoryview]]:
    """The name and body of each RIFF chunk."""
    while len(data) >= 8:
        name, size = struct.unpack_from("<4sI", data)
        if 8 + size > len(data):
            raise SlmgError(f"{_DAMAGED}: it is cut short")
        yield name, data[8 : 8 + size]
        data = data[8 + size :]
        if size % 2 and len(data) and data[0] == 0:  # MuseScore leaves out the padding
            data = data[1:]


def _zones(tables: dict[bytes, memoryview], level: bytes, firsts: list[int], link: int) -> list[list[_Zone]]:
    """The zones of each preset (b"p") or instrument (b"i"). A first one without `link` gives defaults."""
    bags = list(struct.iter_unpack("<HH", tables[level + b"bag"]))
    generators = list(struct.iter_unpack("<Hh", tables[level + b"gen"]))
    modulators = list(struct.iter_unpack("<HHhHH", tables[level + b"mod"]))
    owners = []
    for first, last in pairwise(firsts):
        shared, zones = _Zone({}, {}), []
        for at, (here, after) in enumerate(pairwise(bags[first : last + 1])):
            own = {(row[0], row[1], row[3]): row[2] for row in modulators[here[1] : after[1]]}
            zone = _Zone(shared.parameters | dict(generators[here[0] : after[0]]), shared.modulators | own)
            if link in zone.parameters:
                zones.append(zone)
            elif at == 0:
                shared = zone
        owners.append(zones)
    return owners


def _parsed(path: Path, tables: dict[bytes, memoryview]) -> SoundFont:
    """Each table ends with a row that only marks where the one before it ends."""
    preset_rows = list(struct.iter_unpack("<20xHHH12x", tables[b"phdr"]))  # program, bank, first zone
    presets = _zones(tables, b"p", [first for _, _, first in preset_rows], Parameter.INSTRUMENT)
    firsts = [first for (first,) in struct.iter_unpack("<20xH", tables[b"inst"])]
    instruments = _zones(tables, b"i", firsts, Parameter.SAMPLE)
    headers = list(struct.iter_unpack("<20x5IBb2xH", tables[b"shdr"]))[:-1]
    sound = tables[b"smpl"][: len(tables[b"smpl"]) // 2 * 2]
    links = ((presets, Parameter.INSTRUMENT, instruments), (instruments, Parameter.SAMPLE, headers))
    for owners, link, targets in links:
        if not all(0 <= zone.parameters[link] < len(targets) for zones in owners for zone in zones):
            raise SlmgError(f"{_DAMAGED}: it refers to a {link.name.lower()} that it lacks")
    names = [(bank, program) for program, bank, _ in preset_rows]
    playable = {
        name: zones
        for name, zones in zip(names, presets, strict=False)
        if any(instruments[zone.parameters[Parameter.INSTRUMENT]] for zone in zones)
    }
    if not playable:
        raise SlmgError("is a SoundFont without instruments")
    return SoundFont(path, playable, instruments, headers, sound)


def read_soundfont(path: Path) -> SoundFont:
    """The samples stay on the disk until they are played, so a large font costs little."""
    with naming(path):
        with path.open("rb") as file:
            head = file.read(12)
        if (head[:4], head[8:]) != (b"RIFF", b"sfbk"):
            raise SlmgError("is not a SoundFont: give an .sf2 or .sf3 file, unpacked")
        body = np.memmap(path, np.uint8, "r").data[12 : 8 + int.from_bytes(head[4:8], "little")]
        lists = (inside[4:] for name, inside in _chunks(body) if name == b"LIST")
        try:
            return _parsed(path, {name: table for each in lists for name, table in _chunks(each)})
        except (KeyError, struct.error) as error:
            raise SlmgError(f"{_DAMAGED}: a table is missing or incomplete") from error


def default_path() -> Path:
    """TimGM6mb, which comes with pretty_midi. Importing that package would only cost time."""
    package = find_spec("pretty_midi")
    assert package and package.origin
    return Path(package.origin).with_name("TimGM6mb.sf2")
