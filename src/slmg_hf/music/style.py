"""The styles, and a song's setting: its key, metre, tempo and register, and what settles them."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from random import Random
from typing import NamedTuple

import numpy as np

from slmg_hf.music.chords import ChordSymbol, parse_chords
from slmg_hf.music.key import MODES, Key
from slmg_hf.music.rhythm import EIGHTH, SIXTEENTH, bar_ticks
from slmg_hf.music.steps import felt_meter, home
from slmg_hf.song import Song

VOICE_MIDDLES = {"soprano": 70, "alto": 64, "tenor": 58, "bass": 52}  # MIDI pitches
USUAL_VOICE = "alto"
_USUAL_MIDDLES = {"positive": 65, "negative": 62, None: 64}
_EASY_SIGNATURES = range(-3, 5)
_TONIC_IN_REACH = (0, 1, 2, 3, 4, 5, 6, 11)  # semitones from the tonic up to the voice's middle


class Feel(NamedTuple):
    tempos: tuple[int, int]  # the slowest and the fastest, in quarter notes a minute
    negative_tempos: tuple[int, int]
    pace: float  # seconds from one syllable to the next, about as in the real songs of the style
    meters: tuple[tuple[int, int], ...] = ((4, 4),)
    swings: bool = False
    keeps_rhythm: bool = False  # its lines mostly have one rhythm, even where their tunes differ
    is_unhurried: bool = False  # a phrase has room for a beat on each syllable


FEELS = {
    "pop": Feel((104, 128), (88, 108), 0.38),
    "rock": Feel((116, 144), (128, 156), 0.35),
    "ballad": Feel((68, 86), (64, 84), 0.48),
    "folk": Feel((96, 120), (80, 100), 0.52, keeps_rhythm=True),
    "blues": Feel((104, 132), (84, 108), 0.38, swings=True),
    "jazz": Feel((116, 148), (88, 112), 0.47, swings=True, keeps_rhythm=True),
    "hymn": Feel((92, 112), (76, 96), 0.64, keeps_rhythm=True, is_unhurried=True),
    "lullaby": Feel((66, 80), (62, 74), 0.68, meters=((3, 4), (6, 8)), keeps_rhythm=True),
}
HARMONIZED_AFTERWARDS = ("hymn",)  # their chords change on each beat, so the tune is written first
# The first of these that a brief has chooses its style. The styles' own names come before the subjects.
_WORDS_FOR_STYLES = (
    ("lullaby", r"lullab(y|ies)|cradle ?song"),
    ("hymn", r"hymns?|psalms?|carols?|gospel"),
    ("blues", r"blues|bluesy"),
    ("jazz", r"jazz|jazzy|swing (song|tune|number)"),
    ("rock", r"rock (song|anthem|tune|number|track|ballad|(and|&|'?n'?) roll)|punk|heavy metal"),
    ("folk", r"folk|folksy|shanty|country (song|tune|ballad)|campfire"),
    ("ballad", r"ballad"),
    ("pop", r"pop (song|tune|anthem|hit|track)"),
    ("lullaby", r"bedtime|(baby|child|son|daughter) to sleep"),
    ("hymn", r"prayer|worship|praising god"),
    ("rock", r"angry|anger|furious|fury|rage|revenge|protest"),
    ("ballad", r"elegy|funeral|in memory of|wedding|anniversary|love song|slow song"),
)


@dataclass(frozen=True)
class Setting:
    key: Key
    meter: tuple[int, int]
    tempo: float
    middle: int  # the pitch around which the melody moves
    style: str | None = None
    swing: bool = False
    chords: tuple[ChordSymbol, ...] = ()  # the user's, one a bar

    @property
    def home(self) -> int:
        """The pitch from which the models count."""
        return home(self.key, [self.middle])

    @property
    def felt_meter(self) -> tuple[int, int]:
        return felt_meter(self.meter)

    @property
    def bar(self) -> int:
        """Ticks in a bar of the felt metre."""
        return bar_ticks(self.felt_meter)

    @property
    def grid(self) -> int:
        """The ticks that notes start on multiples of. Only eighths can be swung."""
        return EIGHTH if self.swing else SIXTEENTH

    def is_tonic(self, pitches: np.ndarray) -> np.ndarray:
        """Whether each is the key note. They are counted from `home`."""
        return (pitches + self.home) % 12 == self.key.tonic


def style_for(brief: str | None, sentiment: str | None) -> str:
    """The style of a song that is asked for in none."""
    for style, words in _WORDS_FOR_STYLES:
        if re.search(rf"\b({words})\b", brief or "", re.IGNORECASE):
            return style
    return "ballad" if sentiment == "negative" else "pop"


def key_of(chords: Sequence[ChordSymbol], mode: str) -> Key:
    """The key that has most of their notes.

    Between equals, its tonic chord among them counts most, then that chord coming first, then `mode`.
    """

    def fit(key: Key) -> float:
        inside = sum(pitch in key.scale for chord in chords for pitch in chord.pitch_classes)
        third = 3 if key.mode == "minor" else 4
        at_home = [chord.root_class == key.tonic and third in chord.intervals for chord in chords]
        return inside + 0.5 * any(at_home) + 0.3 * at_home[0] + 0.2 * (key.mode == mode)

    return max((Key.on(tonic, each) for each in MODES for tonic in range(12)), key=fit)


def choose_setting(
    style: str,
    sentiment: str | None,
    rng: Random,
    key: str | None = None,
    meter: tuple[int, int] | None = None,
    tempo: float | None = None,
    voice: str | None = None,
    chords: str | None = None,
) -> Setting:
    """The style, the sentiment and chance settle whatever is not given."""
    feel, is_negative = FEELS[style], sentiment == "negative"
    mode, middle = MODES[is_negative], VOICE_MIDDLES[voice] if voice else _USUAL_MIDDLES[sentiment]
    easy_keys = [Key(fifths, mode) for fifths in _EASY_SIGNATURES]
    any_key = rng.choice([each for each in easy_keys if (middle - each.tonic) % 12 in _TONIC_IN_REACH])
    slowest, fastest = feel.negative_tempos if is_negative else feel.tempos
    any_tempo, any_meter = rng.randrange(slowest, fastest + 1, 2), rng.choice(feel.meters)
    progression = parse_chords(chords) if chords is not None else ()
    chosen_key = Key.parse(key) if key is not None else key_of(progression, mode) if progression else any_key
    meter = meter or any_meter
    return Setting(chosen_key, meter, tempo or any_tempo, middle, style, _swings(style, meter), progression)


def _swings(style: str, meter: tuple[int, int]) -> bool:
    return FEELS[style].swings and meter[1] == 4  # 6/8 and 12/8 are in threes already


def with_style(song: Song, style: str | None) -> Song:
    """A new style brings its swing, or takes the old one's away."""
    if style is None or style == song.style:
        return song
    return replace(song, style=style, swing=_swings(style, song.meter))
