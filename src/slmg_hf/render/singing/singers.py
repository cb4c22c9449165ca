"""Who sings a song, and in what manner."""

from statistics import median
from typing import NamedTuple

from slmg_hf.song import Song


class Singer(NamedTuple):
    speaker: str  # the name of a Piper voice
    speaking_pitch: int  # MIDI
    formants: float  # scales the speaker's resonances, as a smaller or larger throat would
    jaw: float = 1  # scales the lowest one further: a wider mouth keeps it over a high note's pitch
    lift: float = 0  # LU in the mix: a high voice has fewer harmonics by which to be told from the band


SINGERS = {
    "soprano": Singer("ljspeech", 57, 1.14, jaw=1.15, lift=2),
    "alto": Singer("ljspeech", 57, 1.04, lift=1.5),
    "tenor": Singer("john", 45, 1.08),
    "bass": Singer("john", 45, 1.02),
}
_LOWEST_MIDDLES = {"soprano": 67, "alto": 60, "tenor": 55, "bass": 0}  # of the tunes that suit each


class Manner(NamedTuple):
    """Pitches are in semitones, and times in seconds."""

    vibrato: float  # either side of a long note's pitch, once it has grown
    vibrato_rate: float  # hertz
    vibrato_delay: float  # for which a note stays straight
    glide: float  # from one syllable's pitch to the next, a step away
    scoop: float  # below its pitch, from where a note may start
    fall: float  # by which a phrase may drop as it ends
    swell: float  # decibels by which a long note grows
    breathiness: float  # scales the noise in a vowel
    brightness: float  # decibels added to the upper harmonics


MANNERS = {  # by style: vibrato, its rate, its delay, glide, scoop, fall, swell, breathiness, brightness
    None: Manner(0.35, 5.7, 0.22, 0.08, 0.5, 0.0, 2.5, 1.0, 0),
    "pop": Manner(0.35, 5.8, 0.25, 0.08, 1.0, 1.5, 2.0, 1.0, 1),
    "rock": Manner(0.35, 6.0, 0.30, 0.07, 1.5, 3.0, 1.5, 1.0, 3),
    "ballad": Manner(0.45, 5.6, 0.22, 0.10, 0.8, 0.0, 3.5, 2.0, 0),
    "folk": Manner(0.30, 5.8, 0.28, 0.08, 0.6, 0.0, 2.0, 1.0, 0),
    "blues": Manner(0.50, 5.6, 0.25, 0.11, 1.8, 3.0, 2.5, 1.5, 1),
    "jazz": Manner(0.45, 5.6, 0.38, 0.10, 1.2, 2.0, 2.5, 2.5, -1),
    "hymn": Manner(0.45, 5.7, 0.12, 0.08, 0.0, 0.0, 3.0, 0.7, 0),
    "lullaby": Manner(0.22, 5.5, 0.28, 0.11, 0.0, 0.0, 2.5, 4.0, -3),
}


def voice_of(song: Song) -> str:
    """The song's own voice, or else the one that suits its register."""
    middle = median(note.pitch for note in song.notes)
    return song.voice or next(name for name, lowest in _LOWEST_MIDDLES.items() if middle >= lowest)


def singer_of(song: Song) -> Singer:
    return SINGERS[voice_of(song)]
