"""Other words for some lines of a song. The words that stay keep their syllables and their sounds."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from difflib import SequenceMatcher
from itertools import groupby
from typing import NamedTuple

from slmg_hf.editing.fitting import LineSyllable, with_fitted_lines
from slmg_hf.errors import SlmgError
from slmg_hf.files import naming
from slmg_hf.music.lines import line_texts, syllable_starts
from slmg_hf.song import Note, Song
from slmg_hf.text import Line, Word, parse_lyric, plain_spelling, read_words
from slmg_hf.text.dictionary import listed_ways
from slmg_hf.text.homographs import is_homograph
from slmg_hf.text.phones import vowels
from slmg_hf.text.spoken import spoken_words
from slmg_hf.text.word import UNSTRESSED


class _Kept(NamedTuple):
    """A word that the line had. In a file it may stand for several, as "21" and "on a" under one note do."""

    notes: list[int]  # that its syllables start on
    was_read_as: Sequence[Word]


def reworded(song: Song, texts: Mapping[int, str]) -> Song:
    """The song with typed texts for some lines, which count from 0."""
    lines, old_texts = song.lines, line_texts(song)
    syllables, written = {}, {}
    for at, text in texts.items():
        with naming(f"line {at + 1}"):
            new = _one_line(text, song.say)
            syllables[at] = _syllables(lines[at], new.words, song.say, is_retyped=new.text == old_texts[at])
            written[at] = new.text
    return with_fitted_lines(song, syllables, written)


def with_written_lines(song: Song, written: Mapping[int, Line]) -> Song:
    """The song with lines that a lyricist has written for its notes, and so has divided already."""
    syllables = {
        at: [each for number, word in enumerate(line.words) for each in syllables_of(word, number)]
        for at, line in written.items()
    }
    return with_fitted_lines(song, syllables, {at: line.text for at, line in written.items()})


def syllables_of(word: Word, number: int) -> list[LineSyllable]:
    return [
        LineSyllable(text, sounds, stress != UNSTRESSED, number)
        for text, sounds, stress in zip(word.syllables, word.sounds, word.stress, strict=True)
    ]


def _one_line(text: str, say: Mapping[str, str]) -> Line:
    lines = parse_lyric(text, say)
    if len(lines) != 1:
        raise SlmgError("must stay one line" if lines else "would be left with no words")
    return lines[0]


def _syllables(
    line: Sequence[Note], words: Sequence[Word], say: Mapping[str, str], is_retyped: bool
) -> list[LineSyllable]:
    """The syllables of `words`, which are to replace those of `line`.

    A word that stays is sung as before, except that a respelt one is divided anew if the line `is_retyped`
    just as it was. A new word such as "every" takes whichever of its counts keeps the line's own.
    """
    kept = {
        at: old
        for at, old in _kept_words(line, words, say).items()
        if not (is_retyped and words[at].is_respelt)
    }
    sung: dict[int, list[LineSyllable]] = {}  # by the word
    at = 0
    while at < len(words):
        sung[at] = _as_before(line, kept[at], words, at, say) if at in kept else syllables_of(words[at], at)
        at += len(kept[at].was_read_as) if at in kept else 1
    lacking = len(syllable_starts(line)) - sum(map(len, sung.values()))
    for at in sorted(sung.keys() - kept.keys()):
        count = len(sung[at]) + lacking
        if lacking and _can_be_sung_as(words[at], count):
            sung[at], lacking = syllables_of(_recounted(words, at, count, say), at), 0
    return [syllable for syllables in sung.values() for syllable in syllables]


def _can_be_sung_as(word: Word, count: int) -> bool:
    """As "every" can be two syllables or three. A word of one is not stretched: "us" is no "U S"."""
    is_fixed = word.is_respelt or is_homograph(word.plain) or count >= len(word.plain)
    return not is_fixed and any(len(vowels(way)) == count for way in listed_ways(word.plain))


def _recounted(words: Sequence[Word], at: int, count: int, say: Mapping[str, str]) -> Word:
    counts = [count if place == at else None for place in range(len(words))]
    return read_words([word.text for word in words], say, counts)[at]


def _kept_words(line: Sequence[Note], words: Sequence[Word], say: Mapping[str, str]) -> dict[int, _Kept]:
    """The line's words that are among the new `words`, by their places there."""
    starts = [at for at, note in enumerate(line) if note.syllable]
    old_words = [list(notes) for _, notes in groupby(starts, lambda at: line[at].word)]
    spoken = [_spoken("".join(line[at].syllable for at in notes), say) for notes in old_words]
    read = read_words([text for texts in spoken for text in texts], say)
    matcher = SequenceMatcher(None, [word.plain for word in read], [word.plain for word in words], False)
    places = {
        old + step: new + step for old, new, size in matcher.get_matching_blocks() for step in range(size)
    }
    kept, first = {}, 0
    for notes, texts in zip(old_words, spoken, strict=True):
        is_whole = all(places.get(first + step) == places.get(first, 0) + step for step in range(len(texts)))
        if texts and is_whole:
            kept[places[first]] = _Kept(notes, read[first : first + len(texts)])
        first += len(texts)
    return kept


def _spoken(text: str, say: Mapping[str, str]) -> list[str]:
    try:
        return spoken_words(text, set(map(plain_spelling, say)))
    except SlmgError:  # it is in another alphabet, so no new word can be the same
        return []


def _as_before(
    line: Sequence[Note], old: _Kept, words: Sequence[Word], at: int, say: Mapping[str, str]
) -> list[LineSyllable]:
    """The syllables of a word that stays, on the notes that it had.

    Its capitals and punctuation may be new, and so may its sounds, as "the" has others before a vowel.
    """
    notes, now = [line[place] for place in old.notes], words[at : at + len(old.was_read_as)]
    is_retyped = [word.text for word in now] != [word.text for word in old.was_read_as]
    sounds_differ = [word.sounds for word in now] != [word.sounds for word in old.was_read_as]
    fresh = syllables_of(_recounted(words, at, len(notes), say), at) if len(now) == 1 else []
    if len(fresh) != len(notes):
        fresh = [LineSyllable(note.syllable, note.sounds, False, at) for note in notes]
        if is_retyped and len(notes) == 1:
            fresh = [replace(fresh[0], text=" ".join(word.text for word in now))]
        elif is_retyped:
            return [each for number, word in enumerate(now, at) for each in syllables_of(word, number)]
    return [
        replace(
            new,
            text=new.text if is_retyped else note.syllable,
            sounds=new.sounds if sounds_differ else note.sounds,
            note=place,
        )
        for new, note, place in zip(fresh, notes, old.notes, strict=True)
    ]
