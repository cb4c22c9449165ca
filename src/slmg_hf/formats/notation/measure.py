"""What stands between two bar lines or repeat signs on the page, with its beams and accidentals."""

from collections.abc import Set
from dataclasses import dataclass
from itertools import groupby

from slmg_hf.formats.notation.keys import signature
from slmg_hf.formats.notation.melody import Piece
from slmg_hf.formats.notation.rhythm import QUARTER
from slmg_hf.music.key import Key


@dataclass
class Measure:
    """A bar, or a part of one. Times are in ticks."""

    time: int  # at which it is first sung
    length: int
    voices: list[list[Piece]]  # the tune, then the small notes of any verses that differ from it
    parts_lines: bool = False  # it starts between two lines of the lyric
    starts_system: bool = False
    starts_repeat: bool = False
    times: int = 0  # how often the repeat that ends here is sung
    starts_ending: tuple[int, ...] = ()  # the passes that take the ending
    ends_ending: tuple[int, ...] = ()

    @property
    def pieces(self) -> list[Piece]:
        return self.voices[0]

    @property
    def starts_section(self) -> bool:
        return bool(self.pieces[0].label)


def add_beams(measure: Measure, beat: int) -> None:
    for voice in measure.voices:
        for shared_beat, pieces in groupby(voice, lambda piece: _beamed_beat(piece, beat)):
            group = list(pieces)
            if shared_beat is not None and len(group) > 1:
                for piece in group:
                    piece.beam = "continue"
                group[0].beam, group[-1].beam = "begin", "end"


def _beamed_beat(piece: Piece, beat: int) -> int | None:
    return piece.start // beat if piece.spelling and piece.value < QUARTER else None


def add_accidentals(measure: Measure, key: Key, unsettled: Set[str]) -> None:
    """Show enough of them that it does not matter whether an accidental reaches other octaves.

    The `unsettled` letters always show theirs: it is unclear what reaches across a divided bar, or a verse.
    """
    in_key = signature(key.fifths)
    for voice in measure.voices:
        of_letter = dict(in_key)
        of_place: dict[tuple[str, int], int] = {}
        for piece in voice:
            if note := piece.spelling:
                place = (note.letter, note.octave)
                expected = {of_letter[note.letter], of_place.get(place, in_key[note.letter])}
                piece.shows_accidental = expected != {note.alter} or note.letter in unsettled
                of_letter[note.letter] = of_place[place] = note.alter
