"""A new way to say some of a song's words. They keep their notes, unless they need more."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import combinations, groupby

from slmg_hf.editing.fitting import with_syllables
from slmg_hf.editing.wording import reworded, syllables_of
from slmg_hf.errors import SlmgError
from slmg_hf.music.lines import line_texts, with_lines
from slmg_hf.music.rhythm import beat_strength, to_ticks
from slmg_hf.song import Note, Song
from slmg_hf.text import plain_spelling, plain_words, read_words

_MOST_NOTES = 12  # of a word, on which its syllables may start


def with_respellings(song: Song, say: Mapping[str, str]) -> Song:
    """The song with these added to its `say`. Its notes stay as they are until `sung_as_respelt`."""
    respelt = set(map(plain_spelling, say))
    kept = {word: sound for word, sound in song.say.items() if plain_spelling(word) not in respelt}
    return replace(song, say={**kept, **say})


def sung_as_respelt(song: Song, words: Sequence[str]) -> Song:
    """The song with `words` divided and sounded as `song.say` has them."""
    for word in words:
        forms = {plain_spelling(word), f"{plain_spelling(word)}'s"}
        sung = [set(map(plain_spelling, line)) for line in song.words]
        short = {at for at, line in enumerate(song.lines) if _lacks_notes(line, forms, song)}
        retyped = {  # "TV" is spelt out, until it is respelt
            at: text
            for at, text in enumerate(line_texts(song))
            if at in short or (not forms & sung[at] and forms & set(map(plain_spelling, text.split())))
        }
        lines = {
            at: _line_said(line, forms, song)
            for at, line in enumerate(song.lines)
            if forms & sung[at] and at not in short
        }
        if not (lines or retyped or forms & set(plain_words(song.lyrics))):
            raise SlmgError(f"the song has no word {word!r} to say")
        song = reworded(with_lines(song, lines, {}), retyped)
    return song


def _words(line: Sequence[Note]) -> Iterator[tuple[str, list[Note]]]:
    for _, group in groupby(line, lambda note: note.word):
        notes = list(group)
        yield "".join(note.syllable for note in notes), notes


def _places(notes: Sequence[Note]) -> range:
    """Those of a word's notes on which a syllable may start."""
    return range(next(at for at, note in enumerate(notes) if note.syllable), len(notes))[:_MOST_NOTES]


def _lacks_notes(line: Sequence[Note], forms: set[str], song: Song) -> bool:
    return any(
        len(read_words([text], song.say)[0].syllables) > len(_places(notes))
        for text, notes in _words(line)
        if plain_spelling(text) in forms
    )


def _line_said(line: Sequence[Note], forms: set[str], song: Song) -> list[Note]:
    said = []
    for text, notes in _words(line):
        said += _word_said(text, notes, song) if plain_spelling(text) in forms else notes
    return said


def _word_said(text: str, notes: Sequence[Note], song: Song) -> list[Note]:
    """Its syllables start where they did, if they can, and otherwise with their stresses on strong beats."""
    places = _places(notes)
    first, [word] = places[0], read_words([text], song.say)
    syllables = syllables_of(word, notes[0].word)

    def fit(starts: tuple[int, ...]) -> tuple[int, int]:
        stressed = (at for at, each in zip(starts, syllables, strict=True) if each.is_stressed)
        return (
            sum(bool(notes[at].syllable) for at in starts),
            sum(beat_strength(to_ticks(notes[at].start), song.meter) for at in stressed),
        )

    starts = max(((first, *later) for later in combinations(places[1:], len(syllables) - 1)), key=fit)
    sung = with_syllables(notes, dict(zip(starts, syllables, strict=True)))
    return [*notes[:first], *sung[first:]]
