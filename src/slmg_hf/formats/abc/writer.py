"""A Song as one ABC tune, with a line of music for each sung line, and a `w:` line under it for each verse.

ABC cannot give a note to one verse. A line whose notes differ is written for each, under a numbered bracket.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from fractions import Fraction

from slmg_hf.files import decode_text
from slmg_hf.formats.abc.fields import ACCIDENTALS
from slmg_hf.formats.abc.text import code_point, escape, in_ascii
from slmg_hf.formats.abc.tune import EXTRAS_PREFIX
from slmg_hf.formats.notation.heading import Clef, clef_of, credit_line, tempo_mark
from slmg_hf.formats.notation.layout import full_bars, lay_out
from slmg_hf.formats.notation.measure import Measure
from slmg_hf.formats.notation.melody import Piece
from slmg_hf.formats.notation.rhythm import QUARTER
from slmg_hf.formats.notation.score import WrittenSyllable
from slmg_hf.formats.notation.stacking import Differences
from slmg_hf.music.key import Key
from slmg_hf.song import Song

_SIGNS = {alter: sign for sign, alter in ACCIDENTALS.items()}
_CLEFS = {Clef.TREBLE: "", Clef.TENOR: " clef=treble-8", Clef.BASS: " clef=bass"}
_UNIT = QUARTER // 2
_MOST_BARS_IN_ROW = 8


@dataclass
class _Row:
    """A line of music. Its items are pieces, and the bar lines between them."""

    opening: str = ""  # a repeat sign or an ending's number
    items: list[Piece | str] = field(default_factory=list)
    closing: str = ""

    @property
    def pieces(self) -> list[Piece]:
        return [item for item in self.items if isinstance(item, Piece)]


def write(song: Song) -> bytes:
    sheet, clef = lay_out(song, differences=Differences.BRACKETS), clef_of(song)
    lines = ["%abc-2.1", "I:abc-charset utf-8", "", *_header(song, clef)]
    for row in _rows(sheet.measures, starts_at_bar_lines=True):
        for version in _versions(row):
            lines += [_music_line(version, octaves_up=clef is Clef.TENOR), *_word_lines(version.pieces)]
    lines.append(EXTRAS_PREFIX + sheet.extras)
    text = "".join(f"{line}\n" for line in lines)
    # A rare script in UTF-8 can be taken for another encoding, and escapes cannot.
    return (text if decode_text(text.encode()) == text else in_ascii(text)).encode()


def plain_music(song: Song) -> list[str]:
    """Only the lines of music, in full bars and written out. Each starts at its first note."""
    return [_music_line(row) for row in _rows(full_bars(song), starts_at_bar_lines=False)]


def _header(song: Song, clef: Clef) -> list[str]:
    key, mark = Key.parse(song.key), tempo_mark(song)
    words = f'"{mark.words}" ' if mark.words else ""
    return [
        "X:1",
        f"T:{escape(song.title)}",
        *(f"C:{escape(credit_line(credit))}" for credit in song.credits),
        f"M:{song.meter[0]}/{song.meter[1]}",
        "L:1/8",
        f"Q:{words}{'3/8' if mark.is_dotted else '1/4'}={mark.per_minute}",
        f"K:{key.tonic_name}{'m' * (key.mode == 'minor')}{_CLEFS[clef]}",
    ]


def _numbered(passes: Sequence[int]) -> str:
    return f"[{','.join(map(str, passes))} "


def _rows(measures: Sequence[Measure], starts_at_bar_lines: bool) -> Iterator[_Row]:
    """Break the music at each section and repeat sign, and where a line begins, even inside a bar."""
    row, is_due, has_notes = _Row(), False, False
    for measure, following in zip(measures, [*measures[1:], None], strict=True):
        if not row.items:
            row.opening = _numbered(measure.starts_ending) if measure.starts_ending else ""
            row.opening += "|: " * measure.starts_repeat
        is_due |= row.items.count("| ") >= _MOST_BARS_IN_ROW
        is_due |= starts_at_bar_lines and has_notes and measure.parts_lines
        for piece in measure.pieces:
            is_due |= piece.starts_line and has_notes
            if is_due and _can_start_row(piece, row):
                yield row
                row, is_due, has_notes = _Row(), False, False
            row.items += [piece, *_small_notes_during(piece, measure)]
            has_notes |= bool(piece.spelling)
        if closing := _closing(measure, following):
            yield _Row(row.opening, row.items, closing.strip())
            row, is_due, has_notes = _Row(), False, False
        else:
            row.items.append("| ")


def _small_notes_during(piece: Piece, measure: Measure) -> list[Piece]:
    span = range(piece.start, piece.start + piece.length)
    return [small for voice in measure.voices[1:] for small in voice if small.start in span]


def _can_start_row(piece: Piece, row: _Row) -> bool:
    """Not inside a triplet or a tie, nor where the verses have gone different ways."""
    is_inside = piece.tied_back or (piece.in_triplet and not piece.starts_triplet)
    return not is_inside and not (piece.varies and row.pieces[-1].varies)


def _closing(measure: Measure, following: Measure | None) -> str:
    """The sign after a measure, if it ends its row. A row that ends inside a bar may need none: " "."""
    if measure.times:
        return ":|"
    if not following:
        return "|]"
    if measure.ends_ending or following.starts_section or following.starts_repeat:
        return "||"
    if following.starts_ending:
        return " " if following.pieces[0].start else "|"
    return ""


def _versions(row: _Row) -> Iterator[_Row]:
    """The row, or if its notes differ between passes, a row for each way in which it is sung."""
    ways: dict[tuple[bool, ...], list[int]] = {}
    for turn in sorted({turn for piece in row.pieces for turn in piece.sung_at}):
        ways.setdefault(tuple(turn in piece.sung_at for piece in row.pieces), []).append(turn)
    if len(ways) == 1:
        yield row
        return
    opening = row.opening
    for passes in ways.values():
        items = [item for item in row.items if isinstance(item, str) or passes[0] in item.sung_at]
        items = [item if isinstance(item, str) else item.on(passes) for item in items]
        yield _Row(opening + _numbered(passes), items[: -1 if items[-1] == "| " else None], "||")
        opening = ""


def _music_line(row: _Row, octaves_up: int = 0) -> str:
    music = "".join(item if isinstance(item, str) else _music(item, octaves_up) for item in row.items)
    return f"{row.opening}{music}{row.closing}".strip()


def _music(piece: Piece, octaves_up: int) -> str:
    count = piece.starts_triplet
    label = escape(piece.label, special='"')
    return "".join(
        [
            "(3" if count == 3 else f"(3:2:{count}" if count else "",
            f'"^{label}"' if label else "",
            f'"{piece.chord}"' if piece.chord else "",
            "(" * bool(piece.slur_on),
            _pitch(piece, octaves_up),
            _length(piece.value),
            "-" * piece.tied_on,
            ")" * bool(piece.slur_back),
            "" if piece.beam in ("begin", "continue") else " ",
        ]
    )


def _pitch(piece: Piece, octaves_up: int) -> str:
    if not (note := piece.spelling):
        return "z"
    octave = note.octave + octaves_up
    name = note.letter.lower() + "'" * (octave - 5) if octave > 4 else note.letter
    return _SIGNS[note.alter] * piece.shows_accidental + name + "," * (4 - octave)


def _length(value: int) -> str:
    units = Fraction(value, _UNIT)
    return str(units).removeprefix("1") if units.numerator == 1 else str(units)


def _word_lines(pieces: Sequence[Piece]) -> list[str]:
    """A verse keeps its row, with empty ones above it, unless it is the only one that sings these notes."""
    notes = [piece for piece in pieces if piece.spelling]
    turns = {turn for note in notes for turn in note.sung_at}
    if len(turns) == 1:
        rows = [[note.words.get(note.row_of(min(turns))) for note in notes]]
    else:
        count = max((row for note in notes for row in note.words), default=0)
        rows = [[note.words.get(row) for note in notes] for row in range(1, count + 1)]
    return [f"w:{_words(row)}" for row in rows] if any(map(any, rows)) else []


def _words(syllables: Sequence[WrittenSyllable | None]) -> str:
    """Every note head has a place in a `w:` line, tied or not."""
    words = ""
    for syllable in syllables:
        if not syllable:
            words += "* "
        elif syllable.text:
            words += _syllable(syllable.text) + ("-" if syllable.continues else " ")
        else:
            words += "-" if syllable.continues and words else "_ "
    return words.strip()


def _syllable(text: str) -> str:
    """A hyphen at either end would be read as joining it to its neighbour."""
    text = re.sub("^-|-$", lambda hyphen: code_point(hyphen[0]), escape(text, special="_*|~"))
    return text.replace("-", "\\-").replace(" ", "~")
