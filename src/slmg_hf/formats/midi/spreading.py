"""Lyric events that hold a whole word or line, spread over the notes that follow."""

import re
from dataclasses import replace
from itertools import pairwise

from slmg_hf.errors import SlmgError
from slmg_hf.formats.reading import Sung
from slmg_hf.song import Note, Song
from slmg_hf.text.sheet import Sheet
from slmg_hf.text.word import read_word


def _runs(line: list[Sung]) -> list[list[Sung]]:
    """Each note that has text, with those after it that have none."""
    firsts = [at for at, note in enumerate(line) if note.text]
    return [line[first:end] for first, end in pairwise([*firsts, len(line)])]


def spread_words(line: list[Sung]) -> list[Sung]:
    """Divide each word that the dictionary knows, if it has a note for every syllable."""
    spread = []
    for first, *others in _runs(line):
        texts = [first.text]
        if others and re.fullmatch(r"(?i)\S*[aeiouy][^aeiouy\s]+[aeiouy]\S*", first.text[:40]):
            word = read_word(first.text)
            if not word.is_guessed and len(word.syllables) <= len(others) + 1:
                texts = list(word.syllables)
        spread.append(replace(first, text=texts[0]))
        spread += [
            replace(note, text=text, starts_word=False) for note, text in zip(others, texts[1:], strict=False)
        ]
        spread += others[len(texts) - 1 :]
    return spread


def spread_lines(line: list[Sung], meter: tuple[int, int]) -> list[Sung]:
    """Align each line to its notes. One that cannot be read as English stays whole on the first."""
    from slmg_hf.formats.align import align

    spread = []
    for run in _runs(line):
        ends = [*(note.start for note in run[1:]), run[-1].start + run[-1].duration]
        tune = [
            Note("", note.pitch, note.start, min(note.duration, end - note.start))
            for note, end in zip(run, ends, strict=True)
        ]
        try:
            notes = align(Song(tune, meter=meter), Sheet((run[0].text,)), repeat=False).song.notes
        except SlmgError:
            spread += run
            continue
        for at, note in enumerate(notes):
            starts_word = not at or note.word > notes[at - 1].word
            spread.append(Sung(note.syllable, note.pitch, note.start, note.duration, starts_word, not at))
    return spread
