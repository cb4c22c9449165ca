"""Chord symbols, such as "Bm7/A": reading them, printing them, and the notes that they stand for."""

from __future__ import annotations

import re
from dataclasses import dataclass, replace
from functools import lru_cache

from slmg_hf.errors import SlmgError
from slmg_hf.music.key import LETTERS, ORDER_OF_SHARPS, SCALES

# The degrees of each quality, as a chord chart counts them from the root's major scale.
QUALITIES = {
    "": "1 3 5",
    "m": "1 b3 5",
    "dim": "1 b3 b5",
    "aug": "1 3 #5",
    "5": "1 5",
    "sus2": "1 2 5",
    "sus4": "1 4 5",
    "6": "1 3 5 6",
    "m6": "1 b3 5 6",
    "7": "1 3 5 b7",
    "maj7": "1 3 5 7",
    "m7": "1 b3 5 b7",
    "mmaj7": "1 b3 5 7",
    "m7b5": "1 b3 b5 b7",
    "dim7": "1 b3 b5 bb7",
    "aug7": "1 3 #5 b7",
    "7sus4": "1 4 5 b7",
    "9": "1 3 5 b7 9",
    "maj9": "1 3 5 7 9",
    "m9": "1 b3 5 b7 9",
    "aug9": "1 3 #5 b7 9",
    "9sus4": "1 4 5 b7 9",
    "11": "1 3 5 b7 9 11",
    "maj11": "1 3 5 7 9 11",
    "m11": "1 b3 5 b7 9 11",
    "13": "1 3 5 b7 9 13",
    "maj13": "1 3 5 7 9 13",
    "m13": "1 b3 5 b7 9 13",
}
_NAME = "(?:##|bb|[#b])?"
_CHANGE = "(?:add[#b]?|no|[#b])(?:13|11|[2-79])"
_BETWEEN_CHORDS = re.compile(r"[\s|]+|,(?![^()]*\))|[-–—](?=[A-H])")
# Other ways to write a quality, in the order in which they are rewritten.
_SPELLINGS = (
    (r"[\s(),]", ""),
    (r"6/?9", "6add9"),
    (r"/(?=[2469]|11|13)", "add"),
    (r"/(?=.)", ""),  # as in "Am/maj7" and "Bm7/b5"
    (r"^(m?)([79])M$", r"\1maj\2"),
    (r"[Δ△∆^](?!\d)", "maj7"),
    (r"(?:[Δ△∆^]|(?i:major|maj|ma)|M|j)(?=\d)", "maj"),
    (r"^(?:(?i:major|maj)|M(?![Ii]))(?!or|\d)", ""),
    (r"^(?:(?i:minor|min|mi)|-)", "m"),
    (r"^(?:[øØ]7?|h7)", "m7b5"),
    (r"^(?:[°º]|o(?!mit))", "dim"),
    (r"^\+|^aug", "aug"),
    (r"^([79])(?:\+|aug)(?!\d)", r"aug\1"),
    (r"^dom(?=\d)", ""),
    (r"^maj6", "6"),
    (r"^augmaj([79])", r"maj\1#5"),
    (r"^dimmaj7", "mmaj7b5"),
    (r"^(m?)2", r"\1add2"),
    (r"^4|sus(?![24])", "sus4"),
    (r"^sus4([79])", r"\1sus4"),
    (r"^([79])sus2", r"\1no3add2"),
    (r"(?<!^)(?<!^[79])sus([24])", r"no3add\1"),
    (r"^mmaj9", "mmaj7add9"),
    (r"omit", "no"),
    (r"^7?alt", "7#5b9"),
    (r"\+(?=\d)", "#"),
    (r"(5|9|11)\+$", r"#\1"),
    (r"(5|9|13)-$", r"b\1"),
    (r"-(?=\d)", "b"),
)


@dataclass(frozen=True)
class ChordSymbol:
    """A chord. The one with no root is "N.C.", which silences the accompaniment."""

    root: str = ""  # "F#"
    quality: str = ""  # one of QUALITIES
    changes: tuple[str, ...] = ()  # "b9", "add2", "no3"
    bass: str = ""  # where it is not the root

    @classmethod
    @lru_cache(maxsize=4096)
    def parse(cls, symbol: str) -> ChordSymbol:
        """Read "Bm7/A", "F#m7b5", "B♭Δ7", "C7(#9)" or "N.C.". H is the German name of B."""
        text = symbol.strip().replace("♯", "#").replace("♭", "b")
        text = re.sub("^H|(?<=/)[Hh]$", "B", text)
        if re.fullmatch(r"N[./]? ?C\.?|no chord", text, re.IGNORECASE):
            return cls()
        if match := re.fullmatch(f"([A-G]{_NAME})(.{{0,40}}?)(?:/([A-Ga-g]{_NAME}))?", text):
            root, suffix, bass = match.groups(default="")
            for spelling, usual in _SPELLINGS:
                suffix = re.sub(spelling, usual, suffix)
            for quality in sorted(QUALITIES, key=len, reverse=True):
                if re.fullmatch(f"{quality}(?:{_CHANGE})*", suffix):
                    changes = tuple(
                        _shortened(c, quality) for c in re.findall(_CHANGE, suffix[len(quality) :])
                    )
                    return cls(root, quality, changes, "" if bass.capitalize() == root else bass.capitalize())
        raise SlmgError(f"{symbol[:40]!r} is not a chord symbol such as 'Bm7/A'")

    @property
    def root_class(self) -> int | None:
        """The pitch class of the root: 0 is C."""
        return pitch_class(self.root) if self.root else None

    @property
    def bass_class(self) -> int | None:
        """The pitch class of the lowest note."""
        return pitch_class(self.bass) if self.bass else self.root_class

    @property
    def intervals(self) -> tuple[int, ...]:
        """The semitones from the root up to each note, without the bass."""
        if not self.root:
            return ()
        degrees = degrees_of(self.quality)
        semitones = {number: {_semitones(degree)} for number, degree in degrees.items()}
        for change in self.changes:
            degree = change.removeprefix("add").removeprefix("no")
            number = int(degree.lstrip("#b"))
            if not change.startswith("add") and degrees.pop(number, ""):
                semitones[number] = set()
            if not change.startswith("no"):
                semitones.setdefault(number, set()).add(_semitones(degree))
        return tuple(sorted(set().union(*semitones.values())))

    @property
    def pitch_classes(self) -> tuple[int, ...]:
        """The pitch classes from the root up, then the bass if it is none of them."""
        classes = [(pitch_class(self.root) + interval) % 12 for interval in self.intervals]
        return tuple(dict.fromkeys([*classes, pitch_class(self.bass)] if self.bass else classes))

    def transposed(self, fifths: int) -> ChordSymbol:
        """The chord in a key with `fifths` more sharps."""
        return replace(self, root=_up_fifths(self.root, fifths), bass=_up_fifths(self.bass, fifths))

    def __str__(self) -> str:
        if not self.root:
            return "N.C."
        changes = "".join(self.changes)
        if not self.quality and changes.startswith(("#", "b")):  # "C(b5)" is not "Cb5"
            changes = f"({changes})"
        return self.root + self.quality + changes + (self.bass and f"/{self.bass}")


def find_chord(text: str) -> ChordSymbol | None:
    """The chord that a text names, or None."""
    try:
        return ChordSymbol.parse(text)
    except SlmgError:
        return None


def may_be_text(symbol: str) -> bool:
    """Whether a chord's symbol is also a word ("Go", "Halt") or a rehearsal mark ("B2")."""
    return bool(re.fullmatch("[A-H][o1-4]?|Ebb|Halt|Hm", symbol))


def parse_chords(text: str) -> tuple[ChordSymbol, ...]:
    """A progression, a chord a bar: "Am F C G", "Am, F", "Am-F" or "| Am | % |", where % repeats a bar."""
    chords: list[ChordSymbol] = []
    for symbol in _BETWEEN_CHORDS.split(text):
        if symbol == "%" and chords:
            chords.append(chords[-1])
        elif symbol.strip("-–—"):
            chords.append(ChordSymbol.parse(symbol))
    if not chords:
        raise SlmgError(f"chords must read like 'Am F C G', not {text!r}")
    return tuple(chords)


def pitch_class(name: str) -> int:
    """The pitch class of a note name, such as "Bb"."""
    return (LETTERS[name[0]] + alteration(name)) % 12


def degrees_of(quality: str) -> dict[int, str]:
    """The degrees of a quality by their numbers: "m" has {1: "1", 3: "b3", 5: "5"}."""
    return {int(degree.lstrip("#b")): degree for degree in QUALITIES[quality].split()}


def _shortened(change: str, quality: str) -> str:
    """Shorten "addb9" to "b9", unless the chord has a ninth, which "b9" would replace."""
    match = re.fullmatch(r"add([#b](\d+))", change)
    return match[1] if match and int(match[2]) not in (7, *degrees_of(quality)) else change


def note_name(letter: str, alter: int) -> str:
    """The name of a letter raised by `alter` semitones: "B" and -1 give "Bb"."""
    return letter + "#" * alter + "b" * -alter


def alteration(name: str) -> int:
    """The semitones by which the signs in a name, such as "Bb" or "#9", raise it."""
    return name.count("#") - name.count("b")


def _up_fifths(name: str, fifths: int) -> str:
    if not name:
        return ""
    place = ORDER_OF_SHARPS.index(name[0]) + 7 * alteration(name) + fifths
    while abs(place // 7) > 2:  # no name has three sharps or flats
        place -= 12 if place > 0 else -12
    alter, place = divmod(place, 7)
    return note_name(ORDER_OF_SHARPS[place], alter)


def _semitones(degree: str) -> int:
    octave, step = divmod(int(degree.lstrip("#b")) - 1, 7)
    return 12 * octave + SCALES["major"][step] + alteration(degree)
