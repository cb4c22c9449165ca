"""Where the systems of a lead sheet begin. Widths are in staff spaces, and are estimates."""

import math
from collections.abc import Sequence
from itertools import groupby
from unicodedata import east_asian_width

from slmg_hf.formats.notation.measure import Measure
from slmg_hf.formats.notation.melody import Piece
from slmg_hf.formats.notation.rhythm import QUARTER
from slmg_hf.music.key import Key

STAFF_SPACE = 1.6  # millimetres
A4_WIDTH = 112  # between margins of 15 mm
# The room that each thing takes.
_CLEF, _SHARP_OR_FLAT, _BAR_LINE, _REPEAT_SIGN = 7.0, 1.1, 1.6, 2.0
_NOTE_HEAD, _QUARTER_NOTE, _WORD_GAP = 2.2, 3.0, 1.1
_CHORD_ROW = 0  # rows of words count from 1
_NARROW_LETTERS = frozenset("fijlrtI.,;:!'’ ")
_NARROW, _USUAL, _WIDE, _IDEOGRAPH = 0.65, 1.05, 1.6, 2.3  # letters
# What a break costs. A system that is half empty costs 1, and each system as much again.
_INSIDE_A_BAR, _INSIDE_A_LINE, _EMPTY_SYSTEM, _SYSTEM = 0.3, 6.0, 4.0, 1.0


def system_starts(measures: Sequence[Measure], key: Key, width: float) -> set[int]:
    """The times at which to break: at each section, between lines if they fit, and into even systems."""
    room = width - _CLEF - _SHARP_OR_FLAT * abs(key.fifths)
    widths = [_width(measure) for measure in measures]
    best = [(0.0, 0)]  # for each measure: the cost of the systems before it, and where the last one starts
    for end in range(1, len(measures) + 1):
        options, filled = list[tuple[float, int]](), 0.0
        for start in reversed(range(end)):
            filled += widths[start]
            if filled > room and options:
                break
            slack = max(0.0, 1 - filled / room)
            cost = _SYSTEM + _EMPTY_SYSTEM * slack**2 + _break_cost(measures[start])
            options.append((best[start][0] + cost, start))
            if measures[start].starts_section and start and not _is_pickup(measures, start - 1):
                break
        best.append(min(options))
    starts, at = set(), len(measures)
    while at := best[at][1]:
        starts.add(measures[at].time)
    return starts


def _is_pickup(measures: Sequence[Measure], at: int) -> bool:
    """Whether a measure only leads into the song's first section."""
    return at == 0 and not measures[0].starts_section


def _break_cost(measure: Measure) -> float:
    if measure.starts_section:
        return 0.0
    return _INSIDE_A_BAR * bool(measure.pieces[0].start) + _INSIDE_A_LINE * (not measure.parts_lines)


def _width(measure: Measure) -> float:
    """A note waits for the one before it, and for the last word or chord in each row that it has one in."""
    pieces = sorted((piece for voice in measure.voices for piece in voice), key=lambda piece: piece.start)
    left, row_ends = 0.0, dict[int, float]()
    for _, same in groupby(pieces, lambda piece: piece.start):
        together = list(same)
        texts = {row: each.text for piece in together for row, each in piece.words.items() if each.text}
        texts |= {_CHORD_ROW: str(together[0].chord)} if together[0].chord else {}
        left = max([left, *(row_ends.get(row, 0) for row in texts)])
        row_ends |= {row: left + sum(map(_letter_width, text)) + _WORD_GAP for row, text in texts.items()}
        left += min(map(_note_width, together))
    signs = _BAR_LINE + _REPEAT_SIGN * (measure.starts_repeat + bool(measure.times))
    return max([left + signs, *row_ends.values()])


def _note_width(piece: Piece) -> float:
    value = max(_NOTE_HEAD, _QUARTER_NOTE * math.sqrt(piece.length / QUARTER))
    return value + _SHARP_OR_FLAT * piece.shows_accidental


def _letter_width(letter: str) -> float:
    if letter in _NARROW_LETTERS:
        return _NARROW
    if east_asian_width(letter) in "WF":
        return _IDEOGRAPH
    return _WIDE if letter.isupper() or letter in "mw" else _USUAL
