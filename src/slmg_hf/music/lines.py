"""A song's lines: their text, their syllables and their sections. Lines count from 0."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import pairwise

from slmg_hf.song import Note, Song


def has_words(line: Sequence[Note]) -> bool:
    return any(note.syllable for note in line)


def line_texts(song: Song) -> list[str]:
    """Each line as it is written. One without words is ""."""
    lines, typed = song.lines, song.lyrics.split("\n")
    if len(typed) == len(lines):
        return typed
    if len(typed) == sum(map(has_words, lines)):
        remaining = iter(typed)
        return [next(remaining) if has_words(line) else "" for line in lines]
    return [" ".join(words) for words in song.words]


def syllable_starts(line: Sequence[Note]) -> list[int]:
    """Which of a line's notes take a syllable: all of them, if it has no words yet."""
    return [at for at, note in enumerate(line) if note.syllable] or list(range(len(line)))


def section_lines(song: Song) -> list[range]:
    """The lines of each of the song's sections."""
    numbers = [line[0].line for line in song.lines]
    starts = [sum(number < section.line for number in numbers) for section in song.sections]
    return [range(start, end) for start, end in pairwise([*starts, len(numbers)])]


def headings(song: Song) -> dict[int, str]:
    """The name of the section that begins at each line."""
    return {span.start: each.name for span, each in zip(section_lines(song), song.sections, strict=True)}


def with_lines(song: Song, lines: Mapping[int, Sequence[Note]], texts: Mapping[int, str]) -> Song:
    """The song with other notes and texts for some lines, and with its words counted again."""
    notes: list[Note] = []
    word = -1
    for at, old in enumerate(song.lines):
        previous_word = None
        for note in lines.get(at, old):
            if note.syllable and note.word != previous_word:
                word, previous_word = word + 1, note.word
            notes.append(note if note.word == max(word, 0) else replace(note, word=max(word, 0)))
    if not texts:
        return replace(song, notes=notes)
    written = (texts.get(at, text) for at, text in enumerate(line_texts(song)))
    return replace(song, notes=notes, lyrics="\n".join(filter(None, written)))
