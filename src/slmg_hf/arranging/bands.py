"""Who plays in each style, and in what way as the song's energy grows."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

from slmg_hf.arranging import bass, gm, guitar, kit, patterns
from slmg_hf.arranging.arrangement import Passage, Role
from slmg_hf.arranging.bass import Roots
from slmg_hf.arranging.chart import Way
from slmg_hf.arranging.comping import Comping, Holding
from slmg_hf.arranging.drums import Groove, Percussion, last_stroke
from slmg_hf.arranging.framing import Frame
from slmg_hf.arranging.voicings import close, guide_tone, harp, two_hands
from slmg_hf.song import Song

# The energies from which a way is played. `form` gives each passage its own.
_START, _SOON, _STEADY, _BUILDING, _FULL, _PEAK = 0, 0.28, 0.4, 0.58, 0.75, 0.92
_SLOWEST_POP = 90  # quarter notes a minute


@dataclass(frozen=True)
class Player:
    name: str
    role: Role
    program: int
    pan: float
    ways: Mapping[float, Way]  # from each energy up: below the lowest, the player rests
    bridge: Way | None
    last_chord: Way

    def way_in(self, passage: Passage) -> tuple[str, Way | None]:
        """A name, and how the passage is played. The name seeds it, so a way returns with its pattern."""
        if passage.kind == "bridge":
            return "bridge", self.bridge
        level = max((energy for energy in self.ways if energy <= passage.energy), default=-1)
        return str(level), self.ways.get(level)


class Lead(NamedTuple):
    name: str
    program: int
    register: int  # where it sounds best


@dataclass(frozen=True)
class Band:
    players: tuple[Player, ...]  # the drummer first, for the bass to follow
    frame: Frame | None = None
    leads: tuple[Lead, ...] = ()  # the seed picks one
    has_second_voice: bool = False
    has_breaks: bool = False
    touch: float = 1  # scales every velocity


_FEW_CHORDS = Comping(patterns.FEW_CHORDS, two_hands)
_PULSING = Comping(patterns.PULSING_CHORDS, two_hands)
_GENTLE = Comping(patterns.GENTLE_ARPEGGIO, harp, restarts=True)
_FLOWING = Comping(patterns.FLOWING_ARPEGGIO, harp, restarts=True)
_CHORALE = Comping(patterns.CHORALE, two_hands)
_JAZZ_COMPING = Comping(patterns.JAZZ_COMPING, two_hands, is_improvised=True)
_BLUES_PIANO = Comping(patterns.BLUES_PIANO, two_hands)
_ROLLED = Holding(two_hands, 7, roll=0.03)

_STRUM = 0.011  # seconds between strings
_PICKING = Comping(patterns.PICKING, guitar.six_strings)
_RINGING = Comping(patterns.RINGING, guitar.six_strings, restarts=True)
_STRUMMING = Comping(patterns.STRUMMING, guitar.six_strings, _STRUM)
_BASS_AND_STRUM = Comping(patterns.BASS_AND_STRUM, guitar.six_strings, _STRUM)
_ONE_STRUM = Holding(guitar.six_strings, 6, roll=3 * _STRUM)
_CHUGGING = Comping(patterns.CHUGGING, guitar.power_chord, _STRUM / 2)
_POWER_CHORDS = Comping(patterns.POWER_CHORDS, guitar.power_chord, _STRUM / 2)
_ONE_POWER_CHORD = Holding(guitar.power_chord, 3, roll=_STRUM)
_BOOGIE = Comping(patterns.BOOGIE, guitar.boogie, _STRUM / 2)
_FOUR_TO_THE_BAR = Comping(patterns.FOUR_TO_THE_BAR, guitar.shell, _STRUM / 2)
_ONE_SHELL = Holding(guitar.shell, 3, roll=_STRUM)
_BANJO_ROLL = Comping(patterns.ROLL, close)

_PAD = Holding(close, 3, ties=True)
_HIGH_PAD = Holding(close, 3, is_high=True, ties=True)
_COUNTER_LINE = Holding(guide_tone, 1, is_high=True, ties=True)
_FOUR_PARTS = Holding(close, 4, ties=True)

_LONG_ROOTS = Roots(bass.on_bars, approaches=0.25)
_WITH_THE_KICK = Roots(bass.with_the_kick, approaches=0.55)
_DRIVING = Roots(bass.on_pulses, approaches=0.5)
_ROOT_AND_FIFTH = Roots(bass.on_strong_beats, approaches=0.4, alternates=True)
_PEDAL = Roots(bass.on_changes)

_POP, _ROCK, _SOFT = ("pop", "soul", "rock"), ("rock", "punk"), ("pop", "rock", "country")  # grooves' genres


def _drums(program: int, ways: Mapping[float, Way], bridge: Way) -> Player:
    return Player("Drums", "drums", program, 0, ways, bridge, last_stroke)


def _bass(program: int, ways: Mapping[float, Way], bridge: Way = _LONG_ROOTS) -> Player:
    return Player("Bass", "bass", program, 0, ways, bridge, _PEDAL)


def _piano(ways: Mapping[float, Way], bridge: Way | None, pan: float = -0.3) -> Player:
    return Player("Piano", "chords", gm.PIANO, pan, ways, bridge, _ROLLED)


def _guitar(program: int, ways: Mapping[float, Way], bridge: Way | None, pan: float = 0.45) -> Player:
    return Player("Guitar", "chords", program, pan, ways, bridge, _ONE_STRUM)


def _pad(name: str, program: int, ways: Mapping[float, Way], bridge: Way | None = _PAD) -> Player:
    return Player(name, "pad", program, 0.2, ways, bridge, _PAD)


_RHYTHM_GUITAR = Player(
    "Rhythm guitar",
    "chords",
    gm.OVERDRIVEN_GUITAR,
    -0.5,
    {_STEADY: _CHUGGING, _FULL: _POWER_CHORDS},
    None,
    _ONE_POWER_CHORD,
)
_JAZZ_GUITAR = Player(
    "Guitar", "chords", gm.JAZZ_GUITAR, 0.45, {_BUILDING: _FOUR_TO_THE_BAR}, None, _ONE_SHELL
)
_BANJO = Player("Banjo", "chords", gm.BANJO, 0.5, {_FULL: _BANJO_ROLL}, None, Holding(close, 3, roll=_STRUM))
_CHURCH_ORGAN = Player("Organ", "chords", gm.CHURCH_ORGAN, 0.15, {_START: _FOUR_PARTS}, None, _FOUR_PARTS)
_HARP = Player("Harp", "chords", gm.HARP, -0.25, {_START: _GENTLE, _BUILDING: _FLOWING}, _ROLLED, _ROLLED)

BANDS = {
    "pop": Band(
        (
            _drums(
                kit.STANDARD,
                {
                    _SOON: Groove(_POP, snare=None, cymbal=kit.CLOSED_HAT, is_plain=True),
                    _STEADY: Groove(_POP, cymbal=kit.CLOSED_HAT),
                    _FULL: Groove(_POP, percussion=kit.TAMBOURINE),
                },
                Groove(_POP, cymbal=kit.RIDE, is_half_time=True),
            ),
            _bass(gm.FINGERED_BASS, {_SOON: _LONG_ROOTS, _STEADY: _WITH_THE_KICK}),
            _piano({_START: _FEW_CHORDS, _BUILDING: _PULSING}, _FLOWING),
            _guitar(gm.STEEL_GUITAR, {_STEADY: _RINGING, _FULL: _STRUMMING}, None),
            _pad("Strings", gm.STRINGS, {_BUILDING: _COUNTER_LINE, _FULL: _HIGH_PAD}),
        ),
        Frame(0.5),
        (
            Lead("Electric piano", gm.ELECTRIC_PIANO, 76),
            Lead("Lead guitar", gm.CLEAN_GUITAR, 72),
            Lead("Vibraphone", gm.VIBRAPHONE, 76),
        ),
        has_second_voice=True,
        has_breaks=True,
    ),
    "rock": Band(
        (
            _drums(
                kit.POWER,
                {
                    _START: Groove(_ROCK, snare=kit.SIDE_STICK, cymbal=kit.CLOSED_HAT),
                    _STEADY: Groove(_ROCK, cymbal=kit.CLOSED_HAT),
                    _FULL: Groove(_ROCK, cymbal=kit.RIDE),
                    _PEAK: Groove(_ROCK, cymbal=kit.RIDE, percussion=kit.TAMBOURINE),
                },
                Groove(_ROCK, cymbal=kit.FLOOR_TOM, is_half_time=True),
            ),
            _bass(gm.PICKED_BASS, {_START: _WITH_THE_KICK, _FULL: _DRIVING}),
            _guitar(gm.CLEAN_GUITAR, {_START: _CHUGGING, _STEADY: _RINGING, _FULL: _STRUMMING}, _RINGING),
            _RHYTHM_GUITAR,
            _pad("Organ", gm.ROCK_ORGAN, {_FULL: _HIGH_PAD}),
        ),
        Frame(0.78),
        (Lead("Lead guitar", gm.OVERDRIVEN_GUITAR, 71), Lead("Lead guitar", gm.DISTORTED_GUITAR, 71)),
        has_second_voice=True,
        has_breaks=True,
    ),
    "ballad": Band(
        (
            _drums(
                kit.STANDARD,
                {
                    _STEADY: Groove(_SOFT, snare=kit.SIDE_STICK, cymbal=kit.CLOSED_HAT),
                    _FULL: Groove(_SOFT, cymbal=kit.RIDE),
                },
                Percussion(kit.SHAKER),
            ),
            _bass(gm.FINGERED_BASS, {_SOON: _LONG_ROOTS, _STEADY: _WITH_THE_KICK}),
            _piano({_START: _GENTLE, _STEADY: _FLOWING, _FULL: _PULSING}, _FEW_CHORDS, pan=-0.15),
            _guitar(gm.NYLON_GUITAR, {_FULL: _RINGING}, None),
            _pad("Strings", gm.SLOW_STRINGS, {_BUILDING: _COUNTER_LINE, _FULL: _HIGH_PAD}, _FOUR_PARTS),
        ),
        Frame(0.25, last_energy=0.35),
        (Lead("Lead piano", gm.PIANO, 77), Lead("Oboe", gm.OBOE, 73), Lead("Flute", gm.FLUTE, 77)),
        has_second_voice=True,
    ),
    "folk": Band(
        (
            _drums(
                kit.BRUSHES,
                {
                    _STEADY: Percussion(kit.SHAKER),
                    _FULL: Groove(_SOFT, cymbal=kit.CLOSED_HAT, percussion=kit.TAMBOURINE, is_plain=True),
                },
                Percussion(kit.SHAKER),
            ),
            _bass(gm.UPRIGHT_BASS, {_SOON: _LONG_ROOTS, _STEADY: _ROOT_AND_FIFTH}),
            _guitar(
                gm.STEEL_GUITAR,
                {_START: _PICKING, _STEADY: _BASS_AND_STRUM, _FULL: _STRUMMING},
                _ONE_STRUM,
                pan=-0.25,
            ),
            _BANJO,
            _pad("Accordion", gm.ACCORDION, {_BUILDING: _PAD}),
        ),
        Frame(0.3),
        (Lead("Fiddle", gm.VIOLIN, 74), Lead("Harmonica", gm.HARMONICA, 72), Lead("Flute", gm.FLUTE, 77)),
        has_second_voice=True,
    ),
    "blues": Band(
        (
            _drums(
                kit.STANDARD,
                {
                    _START: Groove(_ROCK, snare=kit.SIDE_STICK, cymbal=kit.CLOSED_HAT, is_plain=True),
                    _STEADY: Groove(_ROCK, cymbal=kit.CLOSED_HAT),
                    _FULL: Groove(_ROCK, cymbal=kit.RIDE),
                },
                Groove(_ROCK, snare=kit.SIDE_STICK, cymbal=kit.RIDE, is_half_time=True),
            ),
            _bass(gm.FINGERED_BASS, {_START: _ROOT_AND_FIFTH, _STEADY: bass.walking}),
            _guitar(gm.CLEAN_GUITAR, {_START: _BOOGIE}, _ONE_STRUM),
            _piano({_STEADY: _JAZZ_COMPING, _FULL: _BLUES_PIANO}, None, pan=-0.4),
            _pad("Organ", gm.DRAWBAR_ORGAN, {_FULL: _HIGH_PAD}),
        ),
        Frame(0.5),
        (Lead("Harmonica", gm.HARMONICA, 72), Lead("Lead guitar", gm.OVERDRIVEN_GUITAR, 70)),
        has_breaks=True,
    ),
    "jazz": Band(
        (
            _drums(
                kit.JAZZ,
                {
                    _START: Groove(("jazz",), snare=None, cymbal=kit.CLOSED_HAT),
                    _STEADY: Groove(("jazz",), snare=None, cymbal=kit.RIDE),
                    _FULL: Groove(("jazz",), snare=kit.SIDE_STICK, cymbal=kit.RIDE),
                },
                Groove(("jazz",), snare=None, cymbal=kit.CLOSED_HAT),
            ),
            _bass(gm.UPRIGHT_BASS, {_START: _ROOT_AND_FIFTH, _STEADY: bass.walking}, _ROOT_AND_FIFTH),
            _piano({_START: _JAZZ_COMPING}, _ROLLED),
            _JAZZ_GUITAR,
            _pad("Horns", gm.FRENCH_HORN, {_FULL: _PAD}, None),
        ),
        Frame(0.45),
        (
            Lead("Saxophone", gm.TENOR_SAX, 64),
            Lead("Muted trumpet", gm.MUTED_TRUMPET, 71),
            Lead("Vibraphone", gm.VIBRAPHONE, 74),
        ),
    ),
    "hymn": Band(
        (
            _bass(gm.BOWED_BASS, {_START: _PEDAL}, _PEDAL),
            _CHURCH_ORGAN,
            _piano({_STEADY: _CHORALE}, _GENTLE),
            _pad("Strings", gm.STRINGS, {_BUILDING: _COUNTER_LINE, _FULL: _HIGH_PAD}),
        ),
        Frame(0.35, amen=True),
        (Lead("Flute", gm.FLUTE, 76), Lead("Oboe", gm.OBOE, 72), Lead("Horn", gm.FRENCH_HORN, 64)),
        has_second_voice=True,
    ),
    "lullaby": Band(
        (
            _bass(gm.UPRIGHT_BASS, {_STEADY: Roots(bass.on_bars)}, _PEDAL),
            _HARP,
            _pad("Strings", gm.SLOW_STRINGS, {_STEADY: _COUNTER_LINE, _FULL: _PAD}),
        ),
        Frame(0.2, last_energy=0.4),
        (Lead("Music box", gm.MUSIC_BOX, 81), Lead("Celesta", gm.CELESTA, 79)),
        touch=0.8,
    ),
}


def _duo(program: int, chords: Way, last_chord: Way, bass_program: int, bass_line: Way) -> Band:
    """Two players, who play the song's own bars and nothing else."""
    upper = Player("Accompaniment", "chords", program, -0.15, {_START: chords}, chords, last_chord)
    return Band((upper, _bass(bass_program, {_START: bass_line}, bass_line)))


_DUOS = {
    "pop": _duo(gm.PIANO, _PULSING, _ROLLED, gm.FINGERED_BASS, Roots(bass.on_strong_beats, approaches=0.5)),
    "ballad": _duo(gm.PIANO, _FLOWING, _ROLLED, gm.UPRIGHT_BASS, _LONG_ROOTS),
    "pad": _duo(gm.STRINGS, _FOUR_PARTS, _FOUR_PARTS, gm.UPRIGHT_BASS, Roots(bass.on_bars)),
}


def band_of(song: Song) -> Band:
    """Nobody plays without chords. A song with no style gets the band that its tempo and swing suggest."""
    if song.accompaniment == "none" or not song.chords:
        return Band(())
    if song.accompaniment in _DUOS:
        return _DUOS[song.accompaniment]
    return BANDS[song.style or ("jazz" if song.swing else "pop" if song.tempo >= _SLOWEST_POP else "ballad")]
