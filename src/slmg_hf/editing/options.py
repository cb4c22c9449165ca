"""The function `edit`, which checks what is asked for and hands each change to its own module."""

import dataclasses
import warnings
from collections.abc import Mapping
from typing import Any

from slmg_hf.checks import check_choice, check_flag, check_number, check_text, refusal
from slmg_hf.editing.carrying import texts_inside_other_lines
from slmg_hf.editing.chords import with_progression
from slmg_hf.editing.mentions import is_sung, with_mentions_in_step
from slmg_hf.editing.replacing import names_among, phrase_pattern, replaced
from slmg_hf.editing.returns import Returns, with_true_links
from slmg_hf.editing.saying import sung_as_respelt, with_respellings
from slmg_hf.editing.wording import reworded
from slmg_hf.errors import SlmgError, SlmgWarning
from slmg_hf.music.chords import parse_chords
from slmg_hf.music.key import Key
from slmg_hf.music.lines import line_texts
from slmg_hf.music.style import with_style
from slmg_hf.music.transposition import for_voice, transposed
from slmg_hf.request import MAX_LINES, Request
from slmg_hf.song import STYLES, Song

_LONGEST_TEXT = 1000  # characters


def edit(
    song: Song,
    *,
    replace: Mapping[str, str] | None = None,
    lines: Mapping[int, str] | None = None,
    only_here: bool = False,
    say: Mapping[str, str] | None = None,
    title: str | None = None,
    key: str | None = None,
    voice: str | None = None,
    tempo: float | None = None,
    style: str | None = None,
    chords: str | None = None,
) -> Song:
    """The song with what is named changed, and nothing else. This needs no model.

    `replace` changes words wherever they are sung: {"coat": "scarf"}. `lines` gives new words to lines that
    count from 1, and to their returns unless `only_here`. `chords` are in the key that the song ends up in.
    """
    if not isinstance(song, Song):
        raise refusal("the song", "a Song, such as read_songs gives", song)
    replacements, texts = _checked_replacements(replace), _checked_lines(lines, song)
    check_choice("style", style, STYLES)
    check_flag("only_here", only_here)
    if only_here and not texts:
        raise SlmgError("only a line that is given by its number can be changed in one place")
    asked = Request(
        say={} if say is None else say, title=title, key=key, voice=voice, tempo=tempo, chords=chords
    )
    edited = dataclasses.replace(with_respellings(song, asked.say), tempo=asked.tempo or song.tempo)
    edited = _with_words(edited, replacements, texts, only_here)
    edited = _with_music(sung_as_respelt(edited, list(asked.say)), asked, style)
    return _with_title(edited, asked.title) if asked.title else edited


def _with_title(song: Song, title: str) -> Song:
    """A title that quotes a line is recorded as the user's own, or it would follow edits of that line."""
    is_recorded = "title" in song.origin or is_sung(title, song.lyrics)
    origin = {**song.origin, "title": title} if is_recorded else song.origin
    return dataclasses.replace(song, title=title, origin=origin)


def _checked_mapping(name: str, value: Any, example: str) -> dict[Any, str]:
    if value is None:
        return {}
    if not isinstance(value, Mapping) or len(value) > MAX_LINES:
        raise refusal(name, f"a mapping such as {example}, of {MAX_LINES} at most", value)
    for text in value.values():
        check_text("the new words", text, _LONGEST_TEXT)
    return {place: text.strip() for place, text in value.items()}


def _checked_replacements(replacements: Any) -> dict[str, str]:
    checked = _checked_mapping("replace", replacements, "{'coat': 'scarf'}")
    for old in checked:
        check_text("what is replaced", old, _LONGEST_TEXT)
        if not any(map(str.isalnum, old)):
            raise refusal("what is replaced", "a word or a few", old)
    return {old.strip(): new for old, new in checked.items()}


def _checked_lines(lines: Any, song: Song) -> dict[int, str]:
    """The new texts, by their lines counted from 0."""
    checked, count = _checked_mapping("lines", lines, "{3: 'New words'}"), len(song.lines)
    for number in checked:
        check_number("the line", number, 1, count)
    return {int(number) - 1: text for number, text in checked.items()}


def _with_words(song: Song, replacements: dict[str, str], lines: dict[int, str], only_here: bool) -> Song:
    if not (replacements or lines):
        return song
    texts: dict[int, str] = {}
    for old in replacements:
        if not phrase_pattern(old).search(song.lyrics):
            raise SlmgError(f"the song has no {old!r} to replace")
    names = names_among(replacements, song.lyrics)
    for at, text in enumerate(line_texts(song)):
        if any(phrase_pattern(old).search(text) for old in replacements):
            texts[at] = replaced(text, replacements, names)
    if lines and not only_here:
        returns = Returns(song)
        texts |= texts_inside_other_lines(song, returns, lines)
        for at in sorted(lines, reverse=True):
            texts |= dict.fromkeys(returns.of_words(at), lines[at])
    edited = with_true_links(reworded(song, texts | lines), song)
    return with_mentions_in_step(edited, song, replacements)


def _with_music(song: Song, asked: Request, style: str | None) -> Song:
    key = Key.parse(asked.key) if asked.key else None
    if asked.voice:
        song = for_voice(song, asked.voice, key)
    elif key:
        song = transposed(song, key)
    if asked.chords:
        song = with_progression(song, parse_chords(asked.chords))
    if style and not song.chords:
        warnings.warn("the song has no chords for a band to play: harmonize gives it some", SlmgWarning, 3)
    # A song from elsewhere has no band, and without one neither a style nor new chords would be heard.
    if style or (asked.chords and song.style is None and song.accompaniment in (None, "none")):
        song = dataclasses.replace(with_style(song, style), accompaniment="band")
    return song
