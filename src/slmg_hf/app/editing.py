"""The tasks that change a song at once, with no model."""

import secrets
from collections.abc import Iterator, Sequence
from numbers import Integral
from typing import Any

from slmg_hf import editing
from slmg_hf.app.queues import Event
from slmg_hf.app.sheets import sheet_of
from slmg_hf.checks import as_list, check_number
from slmg_hf.errors import SlmgError
from slmg_hf.music.lines import line_texts
from slmg_hf.request import SEEDS
from slmg_hf.song import Song
from slmg_hf.songwriting import harmonizing

_HARMONY_TRIES = 8


def line_numbers(song: Song, numbers: Any) -> list[int]:
    """A visitor's list of lines, checked. They count from 1."""
    listed = as_list("lines", numbers, len(song.lines), Integral)
    for number in listed:
        check_number("a line", number, 1, len(song.lines))
    return listed


def edit(
    song: Song,
    title: str | None = None,
    key: str | None = None,
    tempo: float | None = None,
    voice: str | None = None,
    style: str | None = None,
    chords: str | None = None,
) -> Iterator[Event]:
    """A tune without chords gets some along with a style, or the style would not be heard."""
    if style and not (chords or harmonizing.has_chords(song)):
        [song] = harmonizing.harmonize(song, style=style)
        yield {"notice": "The tune had no chords, so it was given some for the band to play."}
    edited = editing.edit(song, title=title, key=key, tempo=tempo, voice=voice, style=style, chords=chords)
    yield {"sheet": sheet_of(edited)}


def retype(
    song: Song, line: int, text: str, only_here: bool = False, locked: Sequence[int] = ()
) -> Iterator[Event]:
    """The line's returns follow it, but for those that are locked."""
    kept, [line] = line_numbers(song, locked), line_numbers(song, [line])
    if line in kept:
        raise SlmgError(f"line {line} is locked: unlock it first")
    edited = editing.edit(song, lines={line: text}, only_here=only_here)
    texts = enumerate(zip(line_texts(song), line_texts(edited), strict=True), 1)
    changed = {number: new for number, (old, new) in texts if new != old}
    if changed.keys() & kept:
        unlocked = {number: new for number, new in changed.items() if number not in kept}
        edited = editing.edit(song, lines=unlocked | {line: text}, only_here=True)
    yield {"sheet": sheet_of(edited)}


def harmonize(song: Song) -> Iterator[Event]:
    """The likeliest chords for a tune that has none, and otherwise other chords than its own."""
    for _ in range(_HARMONY_TRIES):
        [new] = harmonizing.harmonize(song, seed=secrets.randbelow(SEEDS) if song.chords else 0)
        if new.chords != song.chords:
            yield {"sheet": sheet_of(new)}
            return
    raise SlmgError("no other chords were found for this tune: type your own")
