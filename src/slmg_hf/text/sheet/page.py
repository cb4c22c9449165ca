"""A sheet while it is read: its rows, and what has been taken out of them."""

from __future__ import annotations

import re
from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import accumulate
from typing import Any

from slmg_hf.errors import SlmgError
from slmg_hf.files import COLOUR_CODE, INVISIBLE
from slmg_hf.song import Credit
from slmg_hf.text.headings import Heading
from slmg_hf.text.sheet.contents import Unsung

MAX_SHEET_LINES = 20_000  # also once repeats are written out
MAX_LINE_LENGTH = 10_000
MAX_SHEET_LENGTH = 1_000_000  # characters, also once repeats are written out

Span = tuple[int, int]


def check_size(lines: int = 0, characters: int = 0) -> None:
    if lines > MAX_SHEET_LINES or characters > MAX_SHEET_LENGTH:
        raise SlmgError(f"is past the limit of {MAX_SHEET_LINES:,} lines or {MAX_SHEET_LENGTH:,} characters")


def check_row_length(text: str) -> None:
    if len(text) > MAX_LINE_LENGTH:
        raise SlmgError(f"has a line longer than the limit of {MAX_LINE_LENGTH:,} characters")


def has_words(text: str) -> bool:
    return any(map(str.isalnum, text)) or text.strip() == "&"


@dataclass(eq=False)
class Row:
    number: int  # counted from 1
    text: str  # what is left of it to sing
    typed: str = ""
    is_gap: bool = False  # it is empty, or a rule, and so parts two stanzas
    chords: list[tuple[int, str]] = field(default_factory=list)  # each with its place in the text
    headings: list[Heading] = field(default_factory=list)
    label: str = ""  # those headings as typed
    times: int = 1  # how often it is sung. On a row without words, how often the lines above it are
    lines_above: int = 0  # how many of those it repeats. 0 is the whole stanza
    ends_section: bool = False

    def cut(self, spans: Sequence[Span]) -> None:
        """Remove some spans, which are in order. The chords stay over their characters."""
        starts, ends = [start for start, _ in spans], [end for _, end in spans]
        removed = [0, *accumulate(end - start for start, end in spans)]

        def moved(place: int) -> int:
            before = bisect_right(ends, place)
            return (min(place, starts[before]) if before < len(starts) else place) - removed[before]

        self.chords = [(moved(place), symbol) for place, symbol in self.chords]
        kept = zip([0, *ends], [*starts, len(self.text)], strict=True)
        self.text = "".join(self.text[start:end] for start, end in kept)

    def tidy(self) -> None:
        """Leave single spaces between words, and nothing of a row that has no words."""
        if not has_words(self.text):
            self.text = ""
        elif self.text != " ".join(self.text.split()):
            self.cut([space.span() for space in re.finditer(r"^ +|(?<= ) +", self.text)])
            self.text = self.text.rstrip()


@dataclass
class Page:
    rows: list[Row]
    title: str = ""
    credits: list[Credit] = field(default_factory=list)
    settings: dict[str, Any] = field(default_factory=dict)  # the key, tempo, meter and capo
    unsung: list[Unsung] = field(default_factory=list)
    is_double_spaced: bool = False  # it had an empty row after every line

    @classmethod
    def of(cls, text: str) -> Page:
        check_size(characters=len(text))
        typed = re.sub(f"{COLOUR_CODE}|{INVISIBLE}", "", text).splitlines()
        check_size(lines=len(typed))
        rows = []
        for number, row in enumerate(typed, start=1):
            check_row_length(row)
            rows.append(Row(number, re.sub(r"\s", " ", row.expandtabs()).rstrip(), row, not has_words(row)))
        return cls(rows)

    def report(self, row: Row, kind: str, text: str) -> None:
        if has_words(text):
            self.unsung.append(Unsung(kind, " ".join(text.split()), row.number))

    def take(self, row: Row, kind: str, *spans: Span) -> None:
        """Take some spans of a row, or else all of it, out of what is sung."""
        spans = spans or ((0, len(row.text)),)
        for start, end in spans:
            self.report(row, kind, row.text[start:end])
        row.cut(spans)

    def take_credits(self, row: Row, credits: Sequence[Credit]) -> bool:
        """Take a row for the credits that it holds, and say whether there were any."""
        if credits:
            self.credits += credits
            self.take(row, "credit")
        return bool(credits)

    def take_settings(self, row: Row, settings: dict[str, Any]) -> None:
        """The first of each holds, so a row that changes one is a remark."""
        self.settings = settings | self.settings
        self.take(row, "setting" if settings.items() <= self.settings.items() else "remark")

    def take_title(self, row: Row, title: str, *spans: Span) -> None:
        """A sheet has one title. Another is a remark."""
        self.take(row, "remark" if self.title else "title", *spans)
        self.title = self.title or title

    def take_all(self, row: Row, kind: str, pattern: re.Pattern[str]) -> bool:
        """Take each match in a row, and say whether there was one."""
        if spans := [match.span() for match in pattern.finditer(row.text)]:
            self.take(row, kind, *spans)
        return bool(spans)

    @property
    def worded(self) -> list[Row]:
        """The rows that still have something to sing."""
        return [row for row in self.rows if has_words(row.text)]
