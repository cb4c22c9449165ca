"""A score as it is written, before its repeats and verses are unrolled. Times are in quarter notes."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import Enum, auto

from slmg_hf.formats.reading import MAX_NOTES, MAX_SYLLABLE_LENGTH, check_limit
from slmg_hf.music.key import Key
from slmg_hf.song import Credit, is_meter

CHORUS = 0  # the row of words that belongs to no one verse; verses count from 1
MAX_BAR_LENGTH = 100_000  # quarter notes


class Sign(Enum):
    """A direction to the player. SEGNO and CODA stand at a bar's start, and the others at its end."""

    SEGNO = auto()
    CODA = auto()
    TO_CODA = auto()
    FINE = auto()
    DA_CAPO = auto()
    DAL_SEGNO = auto()
    WITH_REPEATS = auto()  # beside a jump


@dataclass(frozen=True, slots=True)
class SignDetails:
    name: str = ""  # pairs a jump with its segno or coda, where a score has several
    times: frozenset[int] = frozenset()  # the times through its bar at which it holds, if the score says


_SIGN_WORDS = {
    Sign.DA_CAPO: r"\bD\. ?C(\b|(?=al))|^DC\b|\bda ?capo",
    Sign.DAL_SEGNO: r"\bD\. ?S(\b|(?=al))|^DS\b|\bdal ?segno",
    Sign.TO_CODA: r"^(to|al|da) ?coda",
    Sign.CODA: r"^\W*coda\W*$|^𝄌$",
    Sign.SEGNO: r"^(segno|𝄋)$",
    Sign.FINE: r"^\W*fine\W*$",
}


@dataclass(frozen=True, slots=True)
class WrittenSyllable:
    text: str  # "" where the syllable before is held
    continues: bool = False  # a hyphen follows
    joins: bool = False  # a hyphen comes before
    extended: bool = False  # an extender line follows
    ends_line: bool = False

    def __post_init__(self) -> None:
        check_limit(len(self.text), MAX_SYLLABLE_LENGTH, "characters under one note")


@dataclass(slots=True)
class WrittenNote:
    start: float  # from the start of its bar
    duration: float
    pitch: int
    tied: bool = False  # to the next note
    lyrics: dict[int, WrittenSyllable] = field(default_factory=dict)  # by row
    starts_row: bool = False  # a printed row of words begins here
    optional: bool = False  # sung only in the verses that give it a syllable
    only_on: frozenset[int] = frozenset()  # the passes that sing it, if not all


@dataclass(slots=True)
class Bar:
    """The music between two bar lines or repeat signs. It may be shorter than its metre."""

    length: float = 0.0
    notes: list[WrittenNote] = field(default_factory=list)
    meter: tuple[int, int] | None = None
    key: Key | None = None
    tempo: float | None = None  # only where it is marked
    chords: list[tuple[float, str]] = field(default_factory=list)
    labels: list[tuple[float, str]] = field(default_factory=list)  # texts that may name a section
    starts_repeat: bool = False
    times: int = 0  # how often the repeat that ends here is played
    ending: frozenset[int] = frozenset()  # the passes that take this bar, if not all
    only_on: frozenset[int] = frozenset()  # the same, for a bar that is no ending but lies inside its repeat
    repeats_after_jump: bool = False  # the repeat that ends here is taken after a D.C. or D.S. too
    signs: set[Sign] = field(default_factory=set)
    details: dict[Sign, SignDetails] = field(default_factory=dict)
    part: str = ""  # the letter of the part that begins here

    @property
    def size(self) -> int:
        """What playing the bar counts towards the limit on notes."""
        return max(1, len(self.notes) + len(self.chords) + len(self.labels))

    def add_text(self, start: float, text: str) -> None:
        """Take a text above the staff as a label, and as a sign if it is one."""
        self.labels.append((start, text))
        self.signs |= (signs := signs_in(text))
        if signs & {Sign.DA_CAPO, Sign.DAL_SEGNO} and re.search(r"(?i)\b(?:con|with) r[ei]p", text):
            self.signs.add(Sign.WITH_REPEATS)


@dataclass
class Voice:
    """A line of single notes that could be the melody."""

    name: str
    identifier: str  # in the file; a user may call it by this too
    bars: list[Bar]
    notices: Sequence[str] = ()  # of what it leaves out

    @property
    def notes(self) -> list[WrittenNote]:
        return [note for bar in self.bars for note in bar.notes]

    @property
    def sung_notes(self) -> int:
        return sum(any(syllable.text for syllable in note.lyrics.values()) for note in self.notes)


@dataclass
class Score:
    title: str
    voices: list[Voice]
    voice_noun: str  # what the format calls a voice
    part_order: str = ""  # such as "ABAB"
    extras: str = ""  # see formats/extras.py
    notices: list[str] = field(default_factory=list)
    credits: list[Credit] = field(default_factory=list)
    swing: bool = False


def signs_in(text: str) -> set[Sign]:
    """The direction that a text gives, if any."""
    found = [sign for sign, words in _SIGN_WORDS.items() if re.search(words, text.strip(), re.IGNORECASE)]
    return set(found[:1])


def says_swing(text: str) -> bool:
    """Whether a tempo's words ask for swung eighths."""
    return bool(re.search(r"(?i)(?<!\bno )(?<!\bnot )(?<!n't )\b(?:swing|swung|shuffle)\b", text))


def check_written(size: int) -> None:
    check_limit(size, MAX_NOTES, "notes, rests and bars")


def meter_of(beats: str, unit: str) -> tuple[int, int] | None:
    """A time signature such as "2+3" over "8", or None if a Song cannot have it."""
    count = sum(int(number[:4]) for number in re.findall("[0-9]+", beats))
    is_valid = re.fullmatch("[0-9]{1,2}", unit.strip()) and is_meter(count, int(unit))
    return (count, int(unit)) if is_valid else None


def ending_passes(text: str) -> frozenset[int]:
    """The passes that the number of an ending names: "1, 3" or "1-3"."""
    spans = re.findall(r"([0-9]{1,2})(?:\.? ?[-–] ?([0-9]{1,2}))?", text[:200])
    return frozenset(n for first, last in spans for n in range(int(first), int(last or first) + 1) if n)
