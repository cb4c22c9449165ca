"""A stanza's tune as ABC text, and where each of its characters stands in the bar and in the words."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import NamedTuple

from slmg_hf.text import Line

CHARACTERS = "\0\n |]CDEFGABcdefgabz,'^_=12345678/-():KLMm"  # the first is padding
SOURCES = ("songs", "damaged songs", "lead sheets", "hymns")
KEYS = {"major": "C", "minor": "Am"}  # every tune is moved to one of these
SIXTEENTHS = 4  # in a quarter note. Every time here is a whole number of them
LETTERS = "CDEFGABcdefgab"

_HEADER_LINES = 3
_ECHOES = (1, 2, 4)  # how many lines back a tune is likely to find the one that it repeats
_LONGEST_LINE, _LONGEST_BAR, _STEPS = 16, 16, 29
# How many values each hint has, in the order of `Cursor.hints`.
HINT_SIZES = (37, 18, 6, len(SOURCES), 8, 64, 2, _LONGEST_LINE + 1, *(_STEPS, _LONGEST_BAR + 1, 6) * 3)

# A character, and the word and the hints that the model reads with it.
Place = tuple[str, str, tuple[int, ...]]


def header(meter: tuple[int, int], mode: str) -> str:
    return f"M:{meter[0]}/{meter[1]}\nL:1/8\nK:{KEYS[mode]}\n"


MODE_AT = header((4, 4), "major").index(KEYS["major"])  # the character that settles the mode
MAJOR_ID, MINOR_ID = (CHARACTERS.index(key[0]) for key in KEYS.values())


class WordPart(NamedTuple):
    """A syllable."""

    word: str  # in plain spelling
    stress: int
    opens_word: bool


def sung(line: Line) -> list[WordPart]:
    return [
        WordPart(word.plain, stress, at == 0) for word in line.words for at, stress in enumerate(word.stress)
    ]


@dataclass(frozen=True)
class Words:
    """What a tune is written for."""

    lines: Sequence[Sequence[WordPart]]
    source: str = "lead sheets"  # the kind of song
    closes: bool = True  # whether the song ends here

    @property
    def plain(self) -> list[str]:
        return [each.word for line in self.lines for each in line if each.opens_word]


def _clamp(value: int, low: int, high: int) -> int:
    return low if value < low else high if value > high else value


class Cursor:
    """Follows a tune a character at a time, well formed or not. It never looks ahead."""

    def __init__(self, words: Words) -> None:
        self.words, self.text = words, ""
        self.syllables = [each for line in words.lines for each in line]
        self.line_of = [number for number, line in enumerate(words.lines) for _ in line]
        self.starts = [0, *accumulate(map(len, words.lines))]
        self.row = -_HEADER_LINES
        self.bar = 0  # a bar's length
        self.filled = 0  # how much of this bar comes before the latest note or rest
        self.length = 0  # of that note or rest
        self.heads: list[tuple[int, int]] = []  # each syllable's step up from C, and its place in the bar
        self.slurred = 0  # 1 before a slur's first note, and 2 after it
        self.tied = self.sings = False
        self.lyric_hints = (0,) * (len(HINT_SIZES) - 3)

    @property
    def word(self) -> str:
        """The word that the next syllable is in, or "" in the header and after the last."""
        is_due = self.row >= 0 and len(self.heads) < len(self.syllables)
        return self.syllables[len(self.heads)].word if is_due else ""

    def read(self, character: str) -> Place:
        self.text += character
        if character == "\n":
            self.row += 1
            if self.row == 0:
                self.bar = SIXTEENTHS * (3 if "M:3" in self.text else 4)
                self.lyric_hints = self._lyric_hints()
        elif self.row < 0 or character == " ":
            pass
        elif character in LETTERS or character == "z":
            self._begin(character)
        elif character.isdigit() and self.text[-2] != "/":
            self.length = 2 * int(character)
        elif character == "/":
            self.length //= 2
        elif character == "|":
            self.filled = self.length = 0
        elif character == "-":
            self.tied = True
        elif character in "()":
            self.slurred = int(character == "(")
        elif character in ",'" and self.sings:
            step, place = self.heads[-1]
            self.heads[-1] = step + (7 if character == "'" else -7), place
        return character, self.word, self.hints()

    def _begin(self, letter: str) -> None:
        self.filled, self.length = self.filled + self.length, 2
        self.sings = letter != "z" and not self.tied and self.slurred < 2
        self.tied = False
        if self.sings:
            self.slurred *= 2
            self.heads.append((LETTERS.index(letter), self.filled))
            self.lyric_hints = self._lyric_hints()

    def _lyric_hints(self) -> tuple[int, ...]:
        at, lines = len(self.heads), self.words.lines
        coming = self.syllables[at : at + 3]
        line = self.line_of[at] if coming else len(lines) - 1
        hints = [
            SOURCES.index(self.words.source),
            min(3, len(lines) - 1 - line) + 4 * self.words.closes,
            sum((1 + each.stress) * 4**ahead for ahead, each in enumerate(coming)),
            bool(coming) and coming[0].opens_word,
            min(len(lines[line]), _LONGEST_LINE),
        ]
        for back in _ECHOES:
            if coming and line >= back and at - self.starts[line] < len(lines[line - back]):
                step, place = self.heads[self.starts[line - back] + at - self.starts[line]]
                longer = _clamp(len(lines[line]) - len(lines[line - back]), -2, 2)
                hints += _clamp(step + 8, 1, _STEPS - 1), 1 + place % self.bar, 3 + longer
            else:
                hints += 0, 0, 0
        return tuple(hints)

    def hints(self) -> tuple[int, ...]:
        """The room left in the bar, the syllables left in the row, and ties and slurs.

        Then, of the next syllable: its song, line and stress, and what earlier lines sang in its place.
        """
        if self.row < 0:
            return (0,) * len(HINT_SIZES)
        room = max(-1, self.bar - self.filled - self.length)
        left = self.starts[min(self.row + 1, len(self.words.lines))] - len(self.heads)
        return (
            2 + room + 18 * (self.bar < _LONGEST_BAR),
            1 + _clamp(left, -1, _LONGEST_LINE),
            self.slurred + 3 * self.tied,
            *self.lyric_hints,
        )
