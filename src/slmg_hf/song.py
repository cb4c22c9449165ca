"""Song and Note: the one type that every part of the package speaks."""

from __future__ import annotations

import math
import re
import reprlib
from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from itertools import groupby, pairwise
from numbers import Real
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from slmg_hf.errors import SlmgError
from slmg_hf.files import naming, write_file

if TYPE_CHECKING:
    import pretty_midi

SENTIMENTS = ("negative", "positive")
SENTIMENT_SIGNS = {"negative": -1, "positive": 1, None: 0}
STYLES = ("pop", "rock", "ballad", "folk", "blues", "jazz", "hymn", "lullaby")
VOICES = ("soprano", "alto", "tenor", "bass")
ACCOMPANIMENTS = ("band", "pop", "ballad", "pad", "none")
TIME_TOLERANCE = 1e-6  # quarter notes; thirds are not exact as floats
_TYPES = {
    "title": str,
    "key": str,
    "lyrics": str,
    "tempo": Real,
    "origin": Mapping,
    "swing": bool,
    "band_seed": int,
    "brief": str,
    "rhyme": str,
    "say": Mapping,
}
_CHOICES: dict[str, tuple[str | None, ...]] = {
    "sentiment": (None, *SENTIMENTS[::-1]),
    "style": (None, *STYLES),
    "voice": (None, *VOICES),
    "accompaniment": (None, *ACCOMPANIMENTS),
}


def bar_length(meter: tuple[int, int]) -> float:
    """Quarter notes in a bar."""
    return meter[0] * 4 / meter[1]


def is_meter(beats: int, unit: int) -> bool:
    return beats in range(1, 65) and unit in (1, 2, 4, 8, 16, 32)


@dataclass(frozen=True, slots=True)
class Note:
    """One sung note. Times are in quarter notes, and 0 is a bar line."""

    syllable: str  # "" for a further note on the same syllable, and throughout a wordless tune
    pitch: int  # MIDI: 60 is middle C
    start: float
    duration: float
    word: int = 0  # counts from 0 through the song
    line: int = 0  # counts from 0 through the song
    # The syllable's ARPAbet phones as they are sung, such as "K L OW1 Z". They are filled in when needed,
    # which leaves the note equal to what it was.
    sounds: str = field(default="", compare=False)

    def __post_init__(self) -> None:
        for name, text in (("a syllable", self.syllable), ("a syllable's sounds", self.sounds)):
            if not isinstance(text, str):
                raise SlmgError(f"{name} must be text, not {type(text).__name__}")
        if self.pitch not in range(128):
            raise SlmgError(f"pitch {self.pitch} is outside MIDI's whole numbers, 0 to 127")
        if type(self.pitch) is not int:  # 60.0, or one of numpy's
            object.__setattr__(self, "pitch", int(self.pitch))
        if not (0 <= self.start < math.inf and 0 < self.duration < math.inf):
            raise SlmgError(f"a note cannot start at {self.start} and last {self.duration}")

    @property
    def end(self) -> float:
        return self.start + self.duration


@dataclass(frozen=True, slots=True)
class Chord:
    """A chord symbol, such as "Bm7/A", that holds from `start` until the next one."""

    symbol: str
    start: float

    def __post_init__(self) -> None:
        if not math.isfinite(self.start):
            raise SlmgError(f"a chord cannot start at {self.start}")


@dataclass(frozen=True, slots=True)
class Section:
    """A part of a song, such as "verse", that begins at `line`. Sections count from 0 through the song."""

    name: str
    line: int
    repeats: int | None = None  # an earlier section that this one sings again, as a chorus does
    tune_from: int | None = None  # an earlier section whose tune it takes for other words, as a verse does


@dataclass(frozen=True, slots=True)
class Credit:
    """Who made a song, or owns it: Credit("words", "John Newton")."""

    role: str  # such as "words", "music", "words and music", "arranged" or "copyright"
    name: str


@dataclass(frozen=True, repr=False)
class Song:
    """A melody with its words. The notes are in order and do not overlap.

    `lyrics` is the text as written, a line for each sung line. Left out, it is joined from the notes'
    syllables. The two differ only where writing and singing do: "21" is sung "twen ty- one".
    """

    notes: Sequence[Note]
    title: str = ""
    sentiment: str | None = None
    key: str = "C major"
    meter: tuple[int, int] = (4, 4)
    tempo: float = 100  # quarter notes a minute
    chords: Sequence[Chord] = ()
    sections: Sequence[Section] = ()
    lyrics: str = ""
    origin: Mapping[str, Any] = field(default_factory=dict)  # how it was made: the model, seed and options
    _: KW_ONLY
    style: str | None = None
    voice: str | None = None
    # Who plays the chords: "band" is the style's own. If none is chosen, it plays in audio and not in MIDI.
    accompaniment: str | None = None
    swing: bool = False  # eighth notes are written evenly, and played long and short
    band_seed: int = 0  # picks among the ways in which the band could play the song
    credits: Sequence[Credit] = ()
    brief: str = ""  # what the words were asked to be about
    rhyme: str = ""  # the scheme that was asked for, such as "ABAB"
    say: Mapping[str, str] = field(default_factory=dict)  # the user's respellings: {"Siobhan": "shiv-AWN"}

    def __post_init__(self) -> None:
        for name in ("notes", "chords", "sections", "meter", "credits"):
            object.__setattr__(self, name, tuple(getattr(self, name)))
        self._check_types()
        self._check_music()
        if not self.lyrics:
            object.__setattr__(self, "lyrics", "\n".join(" ".join(line) for line in self.words if line))

    def _check_types(self) -> None:
        for name, kind in _TYPES.items():
            if not isinstance(getattr(self, name), kind):
                raise SlmgError(f"{name} cannot be of the type {type(getattr(self, name)).__name__}")
        for name, item in (("notes", Note), ("chords", Chord), ("sections", Section), ("credits", Credit)):
            if not all(isinstance(each, item) for each in getattr(self, name)):
                raise SlmgError(f"each of {name} must be a {item.__name__}")
        for name, choices in _CHOICES.items():
            if (value := getattr(self, name)) not in choices:
                *others, last = filter(None, choices)
                raise SlmgError(f"{name} must be {', '.join(others)} or {last}, not {reprlib.repr(value)}")
        if not all(isinstance(text, str) for pair in self.say.items() for text in pair):
            raise SlmgError("say must give a respelling, as text, for each word")

    def _check_music(self) -> None:
        for number, section in enumerate(self.sections):
            if any(
                link is not None and link not in range(number)
                for link in (section.repeats, section.tune_from)
            ):
                raise SlmgError(f"section {number + 1} can take its words or tune only from an earlier one")
        beats, unit = self.meter
        if not self.notes:
            raise SlmgError("a song needs at least one note")
        if not re.fullmatch("[A-G][#b]? (major|minor)", self.key):
            raise SlmgError(f"key must read like 'F# minor', not {self.key[:40]!r}")
        if not is_meter(beats, unit):
            raise SlmgError(f"{beats}/{unit} is not a metre")
        if not 4 <= self.tempo <= 1000:
            raise SlmgError(f"tempo must be from 4 to 1000 quarter notes a minute, not {self.tempo}")
        for number, (before, note) in enumerate(pairwise(self.notes), start=2):
            if note.start < before.end - TIME_TOLERANCE:
                raise SlmgError(f"note {number} starts before the one before it ends")
            if note.word < before.word or note.line < before.line:
                raise SlmgError(f"note {number} goes back to an earlier word or line")

    @property
    def lines(self) -> list[list[Note]]:
        """The notes of each line."""
        return [list(notes) for _, notes in groupby(self.notes, lambda note: note.line)]

    @property
    def words(self) -> list[list[str]]:
        """The sung words of each line."""
        return [
            [
                word
                for _, notes in groupby(line, lambda note: note.word)
                if (word := "".join(note.syllable for note in notes))
            ]
            for line in self.lines
        ]

    @property
    def bar_length(self) -> float:
        """Quarter notes in a bar."""
        return bar_length(self.meter)

    @property
    def end(self) -> float:
        """When the last note ends, or the last chord starts if that is later."""
        return max([self.notes[-1].end, *(chord.start for chord in self.chords)])

    def save(
        self,
        path: str | PathLike[str],
        *,
        instrumental: bool = False,
        soundfont: str | PathLike[str] | None = None,
        chord_sheet: bool = False,
        capo: int = 0,
    ) -> None:
        """Write the song in the format that the extension names.

        Audio is sung unless `instrumental`, and its instruments are those of the file `soundfont`, if given.
        With `chord_sheet`, a PDF has words and chords in place of a score. There and in ChordPro, the chords
        are the shapes to play with a capo on the fret `capo`.
        """
        from slmg_hf import render

        path = Path(path)
        extension = render.extension_of(path)
        with naming(path):
            data = render.to_bytes(self, extension, instrumental, soundfont, chord_sheet, capo)
        write_file(path, data)

    def save_stems(
        self,
        folder: str | PathLike[str],
        *,
        instrumental: bool = False,
        soundfont: str | PathLike[str] | None = None,
        force: bool = False,
    ) -> list[Path]:
        """Write a WAV for each part, and backing.wav for all but the melody. Only `force` replaces one."""
        from slmg_hf import render

        return render.write_stems(self, folder, instrumental, soundfont, force)

    def to_bytes(
        self,
        format: str,
        *,
        instrumental: bool = False,
        soundfont: str | PathLike[str] | None = None,
        chord_sheet: bool = False,
        capo: int = 0,
    ) -> bytes:
        """The file that `save` would write for the extension `format`, such as "mid"."""
        from slmg_hf import render

        return render.to_bytes(self, format, instrumental, soundfont, chord_sheet, capo)

    def to_pretty_midi(self) -> pretty_midi.PrettyMIDI:
        from slmg_hf import formats

        return formats.to_pretty_midi(self)

    def _repr_html_(self) -> str:
        """A notebook shows the score and a player."""
        from slmg_hf.render import notebook

        return notebook.display(self)

    def __repr__(self) -> str:
        beats, unit = self.meter
        return f"<Song {self.title!r}: {len(self.notes)} notes, {self.key}, {beats}/{unit}>"

    def __str__(self) -> str:
        return self.lyrics
