"""ABC to Songs: the tunes of a file."""

import re
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from slmg_hf.errors import SlmgError
from slmg_hf.files import decode_text
from slmg_hf.formats.abc.tune import TuneReader, least_size
from slmg_hf.formats.notation.song_reading import Performance, perform, to_reading
from slmg_hf.formats.reading import (
    MAX_BOOK_NOTES,
    MAX_SONGS,
    LimitError,
    Reading,
    check_file_size,
    check_limit,
)

_MAX_LINES = 1_000_000
_INHERITED = re.compile(r"[MLCA]:|(?:%%|I:)(?:propagate-accidentals|abc-copyright)")
_PASTED_SPACE = re.compile("[\0\u00a0\u2000-\u200b\u202f\u3000\ufeff]")


def read(data: bytes, track: str | None = None) -> list[Reading]:
    """A song for each tune that has words, or for every tune if none has.

    `track` is a voice's name, or its number from 1.
    """
    check_file_size(data)
    header, tunes = _split(decode_text(data))
    sung = [tune for tune in tunes if any(line.startswith("w:") and line[2:].strip() for line in tune)]
    readings, errors = _read_tunes(sung or tunes, header, track)
    problems = [f"tune {name}: {error}" if len(tunes) > 1 else error for name, error in errors]
    if not readings:
        raise SlmgError(problems[0])
    notices = [f"left out {problem}" for problem in problems]
    if wordless := sung and len(tunes) - len(sung):
        notices.append(
            f"left out {wordless} {'tune that has' if wordless == 1 else 'tunes that have'} no words"
        )
    readings[0] = replace(readings[0], notices=(*readings[0].notices, *notices))
    return readings


def _read_tunes(
    tunes: list[list[str]], header: list[str], track: str | None
) -> tuple[list[Reading], list[tuple[str, str]]]:
    """Those that can be read, and the X: line and the error of each that cannot."""
    check_limit(len(tunes), MAX_SONGS, "tunes")
    readings: list[Reading] = []
    errors: list[tuple[str, str]] = []

    @contextmanager
    def leaving_out(tune: list[str]) -> Iterator[None]:
        try:
            yield
        except LimitError:
            raise
        except SlmgError as error:
            errors.append((tune[0][:20], str(error)))

    # The whole book is sized before the slow work: first from its text, then exactly, tune by tune.
    estimates, size = [], 0
    for tune in tunes:
        estimates.append(least_size(tune))
        _check_book(size := size + estimates[-1])
    performed: deque[tuple[list[str], Performance]] = deque()
    for tune, estimate in zip(tunes, estimates, strict=True):
        reader = TuneReader()
        with leaving_out(tune):
            performed.append((tune, performance := perform(reader.read([*header, *tune]), track)))
            size += performance.size
        _check_book(size := size - estimate + reader.size + len(reader.score.part_order))
    while performed:
        tune, performance = performed.popleft()  # so that its score is freed
        with leaving_out(tune):
            readings.append(to_reading(performance))
    return readings, errors


def _check_book(size: int) -> None:
    check_limit(size, MAX_BOOK_NOTES, "notes, written and played, in all its tunes")


def _split(text: str) -> tuple[list[str], list[list[str]]]:
    """The lines of the file's header that every tune inherits, and the lines of each tune."""
    check_limit(max(text.count("\n"), text.count("\r")), _MAX_LINES, "lines")
    blocks: list[list[str]] = [[]]
    in_text = False
    for line in map(str.strip, re.split(r"\r\n?|\n", _PASTED_SPACE.sub(" ", text))):
        if line.startswith(("%%begin", "%%end")):
            in_text = line.startswith("%%begin")
        elif line.startswith("X:"):
            blocks.append([line])
            in_text = False
        elif not in_text:
            blocks[-1].append(line)
    header, *tunes = blocks
    if not tunes:
        if not any(line.startswith("K:") for line in header):
            raise SlmgError("is not ABC: it has no X: or K: line")
        return [], [header]
    inherited = {field[0]: line[:200] for line in header if (field := _INHERITED.match(line))}
    return list(inherited.values()), tunes
