"""What the demo takes from a visitor. A song is checked alike from a link, a file, the page or the models."""

from collections.abc import Mapping
from numbers import Real
from typing import Any

from slmg_hf.checks import check_number, check_text
from slmg_hf.errors import SlmgError
from slmg_hf.formats import json
from slmg_hf.render import audio
from slmg_hf.request import LOWEST_TEMPERATURE, Request, SearchSettings, split_options
from slmg_hf.song import Song
from slmg_hf.text import parse_lyric

MAX_CHARACTERS, MAX_NOTES, MAX_MINUTES, MAX_LINES, MAX_TAKES = 3000, 600, 10, 60, 4
MAX_UPLOAD_BYTES = 2 * 2**20
MAX_SONG_BYTES = 300_000  # as JSON: about three times the longest song that the other limits allow
TOO_MANY_WORDS = f"the demo takes at most {MAX_CHARACTERS:,} characters and {MAX_NOTES} syllables"
TOO_LONG = f"the demo takes songs of at most {MAX_NOTES} notes and {MAX_MINUTES} minutes"
TOO_LARGE = f"the demo takes files of at most {MAX_UPLOAD_BYTES // 2**20} MB"

_MOST_BEATS = 300 * MAX_MINUTES  # at the fastest tempo that can be asked for. Chords count against it too
_MOST_TEXT = 4 * MAX_CHARACTERS  # a chorus that was typed once is written out each time
_LONGEST_SOUNDS = 100  # characters, for one syllable
_MOST_BEAMS = {"b1": 8, "b2": 6, "b3": 12}
_OPTIONS = frozenset(
    "about include rhyme say sentiment style form lines key tempo voice meter chords accompaniment title "
    "seed strength temperature b1 b2 b3 thesis_rule".split()
)


def checked_song(song: Song) -> Song:
    beats = max(song.end / min(1, song.bar_length), len(song.chords))
    if len(song.notes) > MAX_NOTES or beats > _MOST_BEATS or audio.length(song) > MAX_MINUTES * 60:
        raise SlmgError(TOO_LONG)
    texts = [song.title, song.lyrics, song.brief, *(section.name for section in song.sections)]
    texts += [credit.role + credit.name for credit in song.credits]
    has_long_sounds = any(len(note.sounds) > _LONGEST_SOUNDS for note in song.notes)
    if has_long_sounds or sum(map(len, texts)) > _MOST_TEXT:
        raise SlmgError(TOO_MANY_WORDS)
    return song


def song_text(song: Song) -> str:
    """The song as JSON, checked so that `read_song` will take it back."""
    if len(text := json.write(checked_song(song)).decode()) > MAX_SONG_BYTES:
        raise SlmgError(TOO_MANY_WORDS)
    return text


def read_song(text: Any) -> Song:
    """A song travels as the text of its JSON file, whose large numbers JavaScript would round."""
    check_text("the song", text, MAX_SONG_BYTES)
    try:
        first, *_ = json.read(text.encode(errors="replace"))
    except SlmgError as error:
        raise SlmgError(f"the song cannot be read: {error}") from error
    return checked_song(first.song)


def check_typed(words: Any) -> None:
    if not isinstance(words, str) or len(words) > MAX_CHARACTERS:
        raise SlmgError(TOO_MANY_WORDS)


def check_syllables(words: str) -> None:
    if sum(line.syllables for line in parse_lyric(words)) > MAX_NOTES:
        raise SlmgError(TOO_MANY_WORDS)


def search_ranges(usual: SearchSettings) -> dict[str, tuple[float, float]]:
    """The lowest and highest value of each setting. A range widens to hold the model's `usual` one."""
    beams = {name: (1, max(most, getattr(usual, name))) for name, most in _MOST_BEAMS.items()}
    return {"strength": (0, 100), "temperature": (LOWEST_TEMPERATURE, 5), **beams}


def checked_request(options: Mapping[str, Any], usual: SearchSettings) -> Request:
    if unknown := options.keys() - _OPTIONS:
        raise SlmgError(f"the demo has no option {min(unknown)[:40]!r}")
    request, _ = split_options(options, {})
    for name, (low, high) in search_ranges(usual).items():
        if options.get(name) is not None:
            check_number(name, options[name], low, high, Real)
    check_number("the number of lines", max(1, len(request.sections)) * (request.lines or 4), 1, MAX_LINES)
    return request
