"""The shape of a lyric before it is written: its stanzas, the length of each line, and which lines rhyme."""

from __future__ import annotations

import re
import warnings
from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import ceil
from random import Random
from typing import NamedTuple

from slmg_hf.checks import check_number, check_text
from slmg_hf.errors import SlmgError, SlmgWarning
from slmg_hf.request import MAX_LINES, MAX_SYLLABLES, MAX_TEXT, Request
from slmg_hf.text import Line, continued, looks_foreign, parse_lyric
from slmg_hf.text.word import CLINGING_WORDS

_STANZA = 4  # lines
_USUAL_LINE, _SHORTEST_LINE, _SINGABLE_LENGTHS = 7.5, 3, range(5, 12)  # syllables
_LINE_PAIRS = ((8, 6), (8, 8), (7, 7), (8, 7), (9, 7), (7, 8))  # syllables in odd and even lines
_RETURNING = ("chorus", "pre-chorus")
_USUAL_RHYMES = {2: "AA", 3: "ABB"}


@dataclass(frozen=True)
class OutlinedLine:
    """One line. It opens with the `given` words, which may be all of it."""

    length: int  # syllables
    given: Line | None = None
    rhymes_with: int | None = None  # an earlier line of its stanza
    rhyme: str = ""  # or else a word that it should rhyme with
    is_answered: bool = False  # by a later line's rhyme
    accents: tuple[float, ...] = ()  # of a tune that its words must fit: see `word_rules.accent`
    rests_after: tuple[bool, ...] = ()  # whether that tune rests after each syllable
    is_included: bool = False  # its given words were asked for, and may stand anywhere in it
    replaces: Line | None = None  # the words that a tune had here

    @property
    def free(self) -> int:
        return self.length - (self.given.syllables if self.given else 0)

    def finished_with(self, words: Sequence[str], counts: Sequence[int]) -> Line:
        """The given words, which stay as they are, and then these plain ones, of `counts` syllables each."""
        given = self.given or Line("", ())
        texts = [re.sub("^i(?=$|')", "I", word) for word in words]
        ends_sentence = given.text.endswith((".", "!", "?")) and not given.text.endswith("..")
        if texts and (ends_sentence or not given.text):
            texts[0] = re.sub("[a-zA-Z]", lambda letter: letter[0].upper(), texts[0], count=1)
        return continued(given, texts, counts)


class SungChord(NamedTuple):
    """A chord that the user typed over a syllable."""

    symbol: str
    syllable: int
    is_later: bool = False  # it comes while the syllable is held, or after it


@dataclass(frozen=True)
class Stanza:
    name: str
    lines: tuple[OutlinedLine, ...]
    chords: tuple[SungChord, ...] = ()  # their syllables count through the stanza


@dataclass(frozen=True)
class Outline:
    stanzas: tuple[Stanza, ...]  # each once
    order: tuple[int, ...]  # as they are sung
    title: str = ""

    @property
    def lines(self) -> list[OutlinedLine]:
        return [line for stanza in self.stanzas for line in stanza.lines]

    def with_lines(self, lines: Sequence[OutlinedLine]) -> Outline:
        rest = iter(lines)
        stanzas = tuple(replace(each, lines=tuple(next(rest) for _ in each.lines)) for each in self.stanzas)
        return replace(self, stanzas=stanzas)

    def without_included(self) -> Outline:
        return self.with_lines(
            [
                replace(line, given=None, is_included=False) if line.is_included else line
                for line in self.lines
            ]
        )


def typed_lines(text: str, request: Request) -> list[Line]:
    check_text("the words", text, MAX_TEXT)
    lines = parse_lyric(text, request.say)
    if sum(line.syllables for line in lines) > MAX_SYLLABLES:
        raise SlmgError(f"the words are past the limit of {MAX_SYLLABLES:,} syllables")
    if looks_foreign(lines):
        warnings.warn("these words do not look English, and the models know only English", SlmgWarning, 2)
    return lines


def rhymed(lines: Sequence[OutlinedLine], scheme: str | None) -> tuple[OutlinedLine, ...]:
    """A scheme shorter than the stanza starts again with new sounds. X rhymes with nothing."""
    scheme = (scheme or _USUAL_RHYMES.get(len(lines), "ABCB")).upper().replace("NONE", "X")
    earlier = [scheme.rfind(letter, 0, at) if letter != "X" else -1 for at, letter in enumerate(scheme)]
    lines = list(lines)
    for at in range(len(lines)):
        if earlier[place := at % len(scheme)] >= 0:
            partner = at - place + earlier[place]
            lines[at], lines[partner] = (
                replace(lines[at], rhymes_with=partner),
                replace(lines[partner], is_answered=True),
            )
    return tuple(lines)


def _is_finished(line: Line, text: str) -> bool:
    """Whether the last typed line is a whole one, rather than words to go on from."""
    long = line.syllables >= _USUAL_LINE - 1 and line.words[-1].plain not in CLINGING_WORDS
    return long or (text.rstrip(" \t\"'”’").endswith(("\n", "\r", "!", "?", ".")) and not text.endswith(".."))


def _lines_of_total_length(
    typed: list[Line], is_open: bool, syllables: int, count: int | None
) -> list[OutlinedLine]:
    """Lines that have exactly `syllables` between them, as even as the typed ones allow."""
    free = syllables - sum(line.syllables for line in typed)
    if free < 0:
        raise SlmgError(f"the words have {syllables - free} syllables, more than the {syllables} asked for")
    goes_on = bool(typed) and (is_open or free < _SHORTEST_LINE or count == len(typed))
    whole, opening = (typed[:-1], typed[-1]) if goes_on else (typed, None)
    lines = [OutlinedLine(line.syllables, line) for line in whole]

    left = syllables - sum(line.length for line in lines)
    new_lines = max(min(left, 1), round(left / _USUAL_LINE)) if count is None else count - len(whole)
    if new_lines - goes_on > free:
        raise SlmgError(f"{syllables} syllables cannot fill {count} lines that start with these words")
    if opening:
        wanted = max(opening.syllables + 2, ceil(left / new_lines))
        length = min(wanted, left - (new_lines - 1))  # each later line needs a syllable
        lines.append(OutlinedLine(length, opening))
        left, new_lines = left - length, new_lines - 1
    return lines + [OutlinedLine(left // new_lines + (at < left % new_lines)) for at in range(new_lines)]


def _lines_of_asked_lengths(
    typed: list[Line], lengths: Sequence[int], stanzas: int, size: int
) -> list[OutlinedLine]:
    lines = [OutlinedLine(lengths[at % len(lengths)]) for _ in range(stanzas) for at in range(size)]
    for at, line in enumerate(typed):
        if line.syllables > lines[at].length:
            raise SlmgError(f"line {at + 1} has more than the {lines[at].length} syllables asked for")
        lines[at] = replace(lines[at], given=line)
    return lines


def _lines_of_usual_lengths(
    typed: list[Line], is_open: bool, names: list[str], size: int, rng: Random
) -> list[OutlinedLine]:
    pairs = {name: rng.choice(_LINE_PAIRS) for name in names}
    lines = [OutlinedLine(pairs[name][at % 2]) for name in names for at in range(size)]
    for at, line in enumerate(typed):
        goes_on = is_open and at == len(typed) - 1
        length = max(lines[at].length, line.syllables + _SHORTEST_LINE) if goes_on else line.syllables
        lines[at] = OutlinedLine(length, line)
    for at in range(size, len(lines)):  # a later verse has the first one's lengths, to share its tune
        stanza, place = divmod(at, size)
        model = lines[names.index(names[stanza]) * size + place]
        if not lines[at].given and model.length in _SINGABLE_LENGTHS:
            lines[at] = OutlinedLine(model.length)
    return lines


def _spaced(line: Line) -> str:
    return f" {' '.join(word.plain for word in line.words)} "


def including(lines: Sequence[OutlinedLine], request: Request) -> list[OutlinedLine]:
    """Give a line to each word that must be included: if it can be, not the first, nor one that rhymes."""
    lines = list(lines)
    for text in request.include:
        [words] = typed_lines(text, request)
        if any(_spaced(words) in _spaced(line.given) for line in lines if line.given):
            continue
        empty = [at for at, line in enumerate(lines) if not line.given and line.length >= words.syllables]
        if not empty:
            raise SlmgError(f"there is no room to include {text!r}: ask for a longer song")
        at = min(empty, key=lambda at: (at % 2, at == 0, at))
        lines[at] = replace(lines[at], given=words, is_included=True)
    return lines


def _stanzas_of_form(sections: Sequence[str]) -> tuple[list[str], list[int]]:
    """The name of each stanza that must be written, and the order in which they are sung."""
    names: list[str] = []
    order = []
    for name in sections:
        if name in _RETURNING and name in names:
            order.append(names.index(name))
        else:
            order.append(len(names))
            names.append(name)
    return names, order


def _lines_in_a_stanza(request: Request, whole_typed_lines: int) -> int:
    usual = len(request.line_syllables) if len(request.line_syllables) > 2 else _STANZA
    if request.lines or request.form:
        return request.lines or usual
    return (whole_typed_lines // usual + 1) * usual  # so that something is left to write


def outline_song(text: str, request: Request, rng: Random) -> Outline:
    """The outline of a new song that starts with `text`."""
    typed = typed_lines(text, request)
    is_open = bool(typed) and not _is_finished(typed[-1], text)
    names, order = _stanzas_of_form(request.sections or [""])
    size = _lines_in_a_stanza(request, len(typed) - is_open)
    if len(typed) > size * len(names):
        raise SlmgError(f"the words have {len(typed)} lines, more than the {size * len(names)} asked for")

    if request.syllables:
        lines = _lines_of_total_length(typed, is_open, request.syllables, request.lines)
        size = len(lines)
    elif request.line_syllables:
        lines = _lines_of_asked_lengths(typed, request.line_syllables, len(names), size)
    else:
        lines = _lines_of_usual_lengths(typed, is_open, names, size, rng)
    check_number("the number of lines in the song", size * len(order), 1, MAX_LINES)
    sung = sum(line.length for at in order for line in lines[at * size : (at + 1) * size])
    check_number("the number of syllables in the song", sung, 1, MAX_SYLLABLES)

    lines = including(lines, request)
    stanzas = [
        Stanza(name, rhymed(lines[at * size : (at + 1) * size], request.rhyme))
        for at, name in enumerate(names)
    ]
    return Outline(tuple(stanzas), tuple(order), typed[0].text if typed else (request.about or "").strip())
