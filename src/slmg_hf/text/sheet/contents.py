"""What was read from a lyric sheet, and how that is reported."""

from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from itertools import groupby

from slmg_hf.song import Credit, Section

_MOST_RUNS = 6  # of rows that a notice lists
# For each kind of text that is not sung: its notice, which quotes the texts or counts their rows.
_NOTICES = {
    "title": "took {title!r} as the title",
    "credit": "kept as credits: {texts}",
    "section": "read as headings: {texts}",
    "repeat": "wrote out the repeats: {texts}",
    "empty": "found no words to sing for {texts}",
    "remark": "did not sing {texts}",
    "number": "did not sing the numbers {texts}",
    "markup": "left out the markup {texts}",
    "tablature": "left out the tablature or notation on {rows}",
    "time": "left out the time stamps on {rows}",
    "other song": "left out the further songs on {rows}",
}
_UNUSED_MUSIC = {
    "chord": "did not use the typed chords: {texts}",
    "setting": "did not use the typed key, tempo, metre or capo: {texts}",
}


@dataclass(frozen=True)
class Unsung:
    """A piece of the typed text that is not sung."""

    kind: str  # "title", "credit", "section", "repeat", "chord", "remark" and so on
    text: str
    row: int  # of the typed text, counted from 1


@dataclass(frozen=True)
class TypedChord:
    symbol: str
    line: int  # in `Sheet.lines`
    character: int | None  # that it stands over in the line. None: it is played before the line, unsung


@dataclass(frozen=True)
class Sheet:
    """The sung lines as typed. Each section names its first line."""

    lines: tuple[str, ...]
    sections: tuple[Section, ...] = ()
    title: str = ""
    _: KW_ONLY
    credits: tuple[Credit, ...] = ()
    chords: tuple[TypedChord, ...] = ()
    key: str | None = None  # such as "F# minor"
    tempo: float | None = None  # beats a minute
    meter: tuple[int, int] | None = None
    capo: int | None = None
    unsung: tuple[Unsung, ...] = ()

    @property
    def text(self) -> str:
        return "\n".join(self.lines)

    @property
    def notices(self) -> list[str]:
        """A sentence for each kind of unsung text, except chords and settings, which a new tune uses."""
        return self._worded(_NOTICES)

    @property
    def unused_music(self) -> list[str]:
        """The notices for the chords and settings, where no tune is composed to them."""
        return self._worded(_UNUSED_MUSIC)

    def _worded(self, wordings: Mapping[str, str]) -> list[str]:
        notices = []
        for kind, notice in wordings.items():
            if pieces := [piece for piece in self.unsung if piece.kind == kind]:
                texts = ", ".join(map(repr, dict.fromkeys(piece.text for piece in pieces)))
                notices.append(notice.format(title=self.title, texts=texts, rows=_rows(pieces)))
        return notices


def _rows(pieces: Sequence[Unsung]) -> str:
    """Such as "rows 3-8, 12". Many runs are only counted."""
    numbers = sorted({piece.row for piece in pieces})
    runs = [[row for _, row in run] for _, run in groupby(enumerate(numbers), lambda pair: pair[1] - pair[0])]
    if len(runs) > _MOST_RUNS:
        return f"{len(numbers)} rows"
    spans = ", ".join(f"{run[0]}-{run[-1]}" if len(run) > 1 else str(run[0]) for run in runs)
    return f"rows {spans}" if len(numbers) > 1 else f"row {spans}"
