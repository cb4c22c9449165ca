"""What a user can ask of a song and of the search, checked."""

from __future__ import annotations

import re
import secrets
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, fields
from numbers import Integral, Real
from typing import Any

from slmg_hf.checks import (
    as_list,
    check_choice,
    check_flag,
    check_number,
    check_text,
    make_plain,
    refusal,
)
from slmg_hf.errors import SlmgError
from slmg_hf.files import naming
from slmg_hf.music.chords import parse_chords
from slmg_hf.music.key import Key
from slmg_hf.song import ACCOMPANIMENTS, SENTIMENTS, STYLES, VOICES
from slmg_hf.text import parse_lyric, plain_words
from slmg_hf.text.title import checked_title
from slmg_hf.text.word import said_as

MAX_SYLLABLES, MAX_LINES, MAX_SECTIONS, MAX_SONGS, MAX_TEXT = 5000, 500, 40, 1000, 100_000
LOWEST_TEMPERATURE = 0.05
SEEDS = 1_000_000  # from which one is drawn at random: so few that it is easy to type again
_LONGEST_OPTION = 1000  # characters
_UNRECORDED = ("like", "on_line")  # a song is shared, and the user's other lyrics are not
METER_NAMES = {"4/4": (4, 4), "3/4": (3, 4), "2/4": (2, 4), "6/8": (6, 8), "12/8": (12, 8)}
SECTION_NAMES = ("verse", "pre-chorus", "chorus", "bridge", "intro", "outro")


@dataclass(frozen=True)
class SearchSettings:
    b1: int = 4  # syllables that each beam offers
    b2: int = 3  # notes for each of those
    b3: int = 5  # beams that survive
    strength: float = 40.0  # of the classifier's guidance
    temperature: float = 0.8
    thesis_rule: bool = False  # offer the likeliest candidates, and rank them by the classifier alone
    rules: bool = True  # False leaves the models alone, but for real words and well-formed notes
    # Whether the generator is given the sentiment as an input. Left out, it is where our own rule guides.
    tell_generator: bool | None = None
    on_line: Callable[[str], object] | None = None  # is given each line that a lyricist has finished
    stock: Mapping[str, Any] = field(default_factory=dict)  # Transformers' own, such as top_k, by name

    def __post_init__(self) -> None:
        for name, high in (("b1", 32), ("b2", 16), ("b3", 64)):
            check_number(name, getattr(self, name), 1, high)
        check_number("strength", self.strength, 0, 100, Real)
        check_number("temperature", self.temperature, LOWEST_TEMPERATURE, 5, Real)
        check_flag("thesis_rule", self.thesis_rule)
        check_flag("rules", self.rules)
        if self.tell_generator is not None:
            check_flag("tell_generator", self.tell_generator)
        if not (self.on_line is None or callable(self.on_line)):
            raise refusal("on_line", "a function", self.on_line)
        make_plain(self, "b1", "b2", "b3", "strength", "temperature")


@dataclass(frozen=True)
class Request:
    sentiment: str | None = None
    syllables: int | None = None
    lines: int | None = None
    line_syllables: Sequence[int] = ()  # exactly so many in each line, in turn
    form: str | None = None
    rhyme: str | None = None  # a scheme, such as "ABAB"
    about: str | None = None
    include: Sequence[str] = ()
    say: Mapping[str, str] = field(default_factory=dict)  # such as {"Siobhan": "shiv-AWN"}
    explicit: bool = False
    key: str | None = None
    meter: str | None = None
    tempo: float | None = None
    voice: str | None = None
    chords: str | None = None
    accompaniment: str | None = None
    style: str | None = None
    seed: int = field(default_factory=lambda: secrets.randbelow(SEEDS))
    title: str | None = None
    like: Sequence[str] = field(default=(), repr=False)  # the texts of lyrics, whose voice a lyricist takes

    def __post_init__(self) -> None:
        for name in ("form", "rhyme", "about", "key", "chords"):
            if getattr(self, name) is not None:
                check_text(name, getattr(self, name), _LONGEST_OPTION)
        check_choice("sentiment", self.sentiment, SENTIMENTS[::-1])
        check_choice("style", self.style, STYLES)
        check_choice("meter", self.meter, list(METER_NAMES))
        check_choice("voice", self.voice, VOICES)
        check_choice("accompaniment", self.accompaniment, ACCOMPANIMENTS)
        check_number("seed", self.seed, 0, 2**63)
        for name, low, high in (("syllables", 1, MAX_SYLLABLES), ("lines", 1, MAX_LINES), ("tempo", 30, 300)):
            if getattr(self, name) is not None:
                check_number(name, getattr(self, name), low, high, Real if name == "tempo" else Integral)
        make_plain(self, "seed", "syllables", "lines", "tempo")
        lengths = as_list("line_syllables", self.line_syllables, MAX_LINES, Integral)
        for length in lengths:
            check_number("line_syllables", length, 1, 24)
        object.__setattr__(self, "line_syllables", list(map(int, lengths)))
        self._check_words()
        if self.title is not None:
            object.__setattr__(self, "title", checked_title(self.title))
        if self.syllables and self.line_syllables:
            raise SlmgError("syllables cannot go with line_syllables")
        if self.syllables and self.lines and self.syllables < self.lines:
            raise SlmgError(f"{self.syllables} syllables cannot fill {self.lines} lines")
        if self.form is not None:
            self._check_form()
        if self.rhyme is not None and not re.fullmatch("[A-Za-z]{1,16}", self.rhyme):
            raise refusal("rhyme", "a scheme such as ABAB, or none", self.rhyme)
        if self.key is not None:
            Key.parse(self.key)
        if self.chords is not None:
            parse_chords(self.chords)

    def _check_words(self) -> None:
        check_flag("explicit", self.explicit)
        if not isinstance(self.say, Mapping):
            raise refusal("say", "a mapping such as {'Siobhan': 'shiv-AWN'}", self.say)
        object.__setattr__(self, "say", dict(self.say))
        for word, sound in self.say.items():
            for text in (word, sound):
                check_text("say", text, _LONGEST_OPTION)
            if not plain_words(word) or len(word.split()) > 1:
                raise refusal("what say respells", "one word", word)
            said_as(word, sound)
        object.__setattr__(self, "include", as_list("include", self.include, MAX_LINES, str))
        for text in self.include:
            check_text("include", text, _LONGEST_OPTION)
            with naming("include"):
                lines = parse_lyric(text)
            if len(lines) != 1:
                raise refusal("include", "a word or a few on one line", text)
        object.__setattr__(self, "like", as_list("like", self.like, MAX_SONGS, str))
        for text in self.like:
            check_text("like", text, MAX_TEXT)
        if self.about is not None:
            with naming("about"):
                subject = " ".join(line.text for line in parse_lyric(self.about))
            if self.about.strip() and not subject:
                raise refusal("about", "a subject in words", self.about)
            object.__setattr__(self, "about", subject or None)

    def _check_form(self) -> None:
        if self.syllables:
            raise SlmgError("form cannot go with syllables: give lines, the length of each section")
        check_number("the number of sections in form", len(self.sections), 1, MAX_SECTIONS)
        for name in self.sections:
            check_choice("a section in form", name, SECTION_NAMES)
        check_number("the number of lines in the form", len(self.sections) * (self.lines or 4), 1, MAX_LINES)

    @property
    def sections(self) -> list[str]:
        return (self.form or "").lower().replace(",", " ").split()


_REQUEST_NAMES = [each.name for each in fields(Request)]
_SEARCH_NAMES = [each.name for each in fields(SearchSettings) if each.name != "stock"]
OPTION_NAMES = (*_REQUEST_NAMES, *_SEARCH_NAMES)


def split_options(options: Mapping[str, Any], defaults: Mapping[str, Any]) -> tuple[Request, SearchSettings]:
    """Sort keyword arguments. One that is None counts as left out, and then `defaults` may have it."""
    if unknown := options.keys() - {*OPTION_NAMES}:
        raise SlmgError(f"there is no option {min(unknown)!r}: choose from {', '.join(OPTION_NAMES)}")
    given = {name: value for each in (defaults, options) for name, value in each.items() if value is not None}
    return (
        Request(**{name: given[name] for name in _REQUEST_NAMES if name in given}),
        SearchSettings(**{name: given[name] for name in _SEARCH_NAMES if name in given}),
    )


def chosen_options(request: Request, settings: SearchSettings) -> dict[str, Any]:
    """Those that differ from their defaults, as plain values, for a song to record."""
    chosen = {
        each.name: value
        for options in (request, settings)
        for each in fields(options)
        if (value := getattr(options, each.name)) != each.default and each.name not in _UNRECORDED
    }
    chosen |= chosen.pop("stock")
    return {
        name: value.item() if hasattr(value, "item") else value  # NumPy's numbers
        for name, value in chosen.items()
        if value not in (None, {}, [])
    }
