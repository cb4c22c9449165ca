"""The parts of a recording, balanced, put in one room, and brought to a streaming service's loudness."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from slmg_hf.render.ducking import Spans, duck
from slmg_hf.render.loudness import limit, loudness, lufs, powers
from slmg_hf.render.room import add_echo
from slmg_hf.render.sound import RATE, amplitude, fade

TAIL = 2.0  # seconds in which the last chord and the room die away
CEILING = -1.8  # dBTP: an MP3's peaks rise a little, and must stay under -1
_WORKING_LEVEL = -24  # LUFS: any would do, since the whole is set last
_SOFTEST_BAND = _WORKING_LEVEL - 6  # LUFS: a melody is not turned down further, even if nobody plays under it
_SINGERS = ("melody", "harmony")  # the roles that are not the band's
_SINGING = 0.03  # of the melody's mean power: a cell with less is a rest


@dataclass(frozen=True)
class Part:
    name: str
    role: str  # a track's role, or "harmony"
    play: Callable[[], np.ndarray]  # makes its [2, samples] anew, so that only one part is in memory
    lift: float = 0  # LU by which a melody lies further over the band than is usual


class _Fader(NamedTuple):
    level: float  # LU, where the part plays, beside the band's other parts; a harmony's is beside the melody
    echo: float  # decibels, beside the part itself


_FADERS = {
    "drums": _Fader(0, -17),
    "bass": _Fader(-1, -40),
    "chords": _Fader(0, -11),
    "pad": _Fader(-6, -6),
    "lead": _Fader(0, -9),
    "harmony": _Fader(-8, -10),
    "melody": _Fader(0, -16),
}


class _Balance(NamedTuple):
    """How a style is mixed."""

    room: float  # seconds in which an echo dies away
    melody: float  # LU by which the melody lies over the band, before that is ducked
    drums: float = 0  # LU
    loudness: float = -14  # LUFS


_BALANCES = {
    None: _Balance(1.4, 5),
    "pop": _Balance(1.3, 4),
    "rock": _Balance(1.1, 3.5, drums=1),
    "ballad": _Balance(1.8, 5, drums=-3),
    "folk": _Balance(1.1, 5, drums=-5),
    "blues": _Balance(1.0, 4.5, drums=-1),
    "jazz": _Balance(1.2, 5, drums=-4),
    "hymn": _Balance(2.2, 5),
    "lullaby": _Balance(1.7, 6, drums=-8, loudness=-18),
}


@dataclass(frozen=True)
class Mix:
    samples: np.ndarray  # [2, samples]
    gains: dict[Part, float]
    room: float
    ducked: Spans  # when the band gives way to the voice

    def stem(self, part: Part) -> np.ndarray:
        """A part with its own echo. Together, the stems are the mix as it was before its limiter."""
        return blend({part: self.gains[part]}, self.room, self.ducked)


def blend(gains: Mapping[Part, float], room: float, ducked: Spans) -> np.ndarray:
    """Parts of one length at gains that are settled, with their echo and without a limiter."""
    total = sent = np.zeros(0, np.float32)
    for part, gain in gains.items():
        sound = part.play()
        sound *= gain
        if part.role not in _SINGERS:
            duck(sound, ducked)
        if not total.size:
            total, sent = sound, np.zeros(sound.shape[1], np.float32)
        else:
            total += sound
        _send(sent, sound, part)
    _finish(total, sent, room)
    return total


def _send(sent: np.ndarray, sound: np.ndarray, part: Part) -> None:
    """Add the part's share to `sent`, the mono sound that the room will echo."""
    share = amplitude(_FADERS[part.role].echo) / 2**0.5
    for start in range(0, len(sent), RATE):
        piece = slice(start, start + RATE)
        sent[piece] += share * (sound[0, piece] + sound[1, piece])


def _finish(sound: np.ndarray, sent: np.ndarray, room: float) -> None:
    add_echo(sound, sent, room)
    fade(sound, RATE // 500, round(TAIL / 2 * RATE))


def _level_under(melody: np.ndarray, band: np.ndarray) -> float:
    """The band's LUFS while the melody sounds, given the powers of both."""
    return max(_SOFTEST_BAND, lufs(band[melody >= _SINGING * melody.mean()].mean()))


def mix(melody: Part, others: Sequence[Part], style: str | None, length: int, ducked: Spans) -> Mix:
    """Each part has one gain for the whole song, so the players' own dynamics are kept."""
    balance, gains = _BALANCES[style], {}
    samples, sent = np.zeros((2, length), np.float32), np.zeros(length, np.float32)

    def bring_in(part: Part, level: float, band: np.ndarray | None = None) -> float:
        """At `level` LUFS, or that many LU over the powers of a `band`. Returns the LUFS that it gets."""
        sound = part.play()
        cells = powers(sound)
        level += 0 if band is None else _level_under(cells, band)
        gains[part] = amplitude(level - loudness(cells))
        sound *= gains[part]
        np.add(samples, sound, out=samples)
        _send(sent, sound, part)
        return level

    for part in others:
        if part.role != "harmony":
            bring_in(part, _WORKING_LEVEL + _FADERS[part.role].level + balance.drums * (part.role == "drums"))
    band = powers(samples)  # before it gives way, or the melody would be turned down with it
    duck(samples, ducked)
    duck(sent, ducked)
    melody_level = bring_in(melody, balance.melody + melody.lift, band)
    for part in others:
        if part.role == "harmony":
            bring_in(part, melody_level + _FADERS[part.role].level)
    _finish(samples, sent, balance.room)
    master = amplitude(balance.loudness - loudness(powers(samples)))
    samples *= master
    limit(samples, CEILING)
    return Mix(samples, {part: gain * master for part, gain in gains.items()}, balance.room, ducked)
