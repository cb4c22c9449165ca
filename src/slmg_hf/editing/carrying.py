"""Taking a line's new words, or its new tune, to the places where it is sung again."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from difflib import SequenceMatcher
from itertools import groupby, pairwise

from slmg_hf.editing.fitting import Leeway, LineSyllable, fitted
from slmg_hf.editing.returns import Returns
from slmg_hf.errors import SlmgError
from slmg_hf.music.lines import has_words
from slmg_hf.music.rhythm import ON_A_BEAT, beat_strength, to_ticks
from slmg_hf.song import TIME_TOLERANCE, Note, Song
from slmg_hf.text import plain_spelling
from slmg_hf.text.word import FUNCTION_WORDS

_MOSTLY = 0.75  # of a passage's notes


def texts_inside_other_lines(song: Song, returns: Returns, texts: Mapping[int, str]) -> dict[int, str]:
    """New texts for the lines in which those of `texts` come again, broken elsewhere or with more words."""
    notes = song.notes
    pieces = [note.syllable for note in notes]  # of each note, with a space before each word
    for at, (before, note) in enumerate(pairwise(notes), 1):
        pieces[at] = " " * (before.word != note.word) + pieces[at]
    reached: set[int] = set()
    for line, text in texts.items():
        for passage in returns.inside_other_lines(line):
            parts = [list(part) for _, part in groupby(passage, lambda at: notes[at].line)]
            old_words = ["".join(pieces[at] for at in part).split() for part in parts]
            for part, words in zip(parts, _divided_like(text.split(), old_words), strict=True):
                pieces[part[0] : part[-1] + 1] = [f" {' '.join(words)}", *[""] * (len(part) - 1)]
                reached.add(returns.line_of(part[0]))
    return {at: " ".join("".join(pieces[note] for note in returns.spans[at]).split()) for at in reached}


def _divided_like(words: Sequence[str], parts: Sequence[Sequence[str]]) -> list[Sequence[str]]:
    """The new `words`, cut where the old `parts` were. Within changed words, the cut keeps its proportion."""
    old = [plain_spelling(word) for part in parts for word in part]
    changes = SequenceMatcher(None, old, list(map(plain_spelling, words)), autojunk=False).get_opcodes()
    cuts, old_cut = [0], 0
    for part in parts[:-1]:
        old_cut += len(part)
        past_the_end = ("", old_cut, 0, len(words), 0)
        at_the_cut = (change for change in changes if change[1] <= old_cut < change[2])
        _, start, end, new_start, new_end = next(at_the_cut, past_the_end)
        share = (old_cut - start) / (end - start) if old_cut > start else 0
        cuts.append(max(cuts[-1] + 1, min(len(words) - 1, new_start + round(share * (new_end - new_start)))))
    return [words[start:end] for start, end in pairwise([*cuts, len(words)])]


def carried_tune(song: Song, line: range, new: Sequence[Note], passage: range) -> list[Note]:
    """The notes of `passage`, with its own words, once the notes of `line` have become `new`."""
    old, own = song.notes[line.start : line.stop], song.notes[passage.start : passage.stop]
    apart = (own[0].start - old[0].start + own[-1].start - old[-1].start) / 2
    delay, shift = round(apart / song.bar_length) * song.bar_length, _transposition(old, own)
    moved = [replace(note, start=note.start + delay, pitch=note.pitch + shift) for note in new]
    earliest = song.notes[passage.start - 1].end if passage.start else 0
    if tune := [
        note for note in moved if earliest - TIME_TOLERANCE <= note.start < own[-1].end - TIME_TOLERANCE
    ]:
        tune[-1] = replace(tune[-1], duration=own[-1].end - tune[-1].start)
        with suppress(SlmgError):  # its words may be too many for the new rhythm
            notes = _with_words_of(own, tune, song)
            if {note.line for note in notes} == {note.line for note in own}:
                return notes
    # Where the new rhythm does not fit, the passage keeps its own and takes only the pitches.
    return [replace(note, pitch=_sounding(moved, note.start).pitch) for note in own]


def _transposition(line: Sequence[Note], other: Sequence[Note]) -> int:
    """The semitones by which most of `other` lies above `line`, as a last chorus may. Otherwise 0."""
    shifts = Counter(two.pitch - one.pitch for one, two in zip(line[::-1], other[::-1], strict=False))
    [(shift, count)] = shifts.most_common(1)
    return shift if count > _MOSTLY * shifts.total() else 0


def _sounding(notes: Sequence[Note], time: float) -> Note:
    return notes[max(0, bisect_right(notes, time + TIME_TOLERANCE, key=lambda note: note.start) - 1)]


def _with_words_of(own: Sequence[Note], tune: Sequence[Note], song: Song) -> list[Note]:
    if not has_words(own):
        places = (_sounding(own, note.start) for note in tune)
        return [
            replace(place, pitch=note.pitch, start=note.start, duration=note.duration)
            for place, note in zip(places, tune, strict=True)
        ]
    syllables = [
        LineSyllable(note.syllable, note.sounds, _is_stressed(note, song), note.word)
        for note in own
        if note.syllable
    ]
    lines = {note.word: note.line for note in own if note.syllable}
    notes = fitted(tune, syllables, song, Leeway(max(0.0, tune[0].start - own[0].start), 0))
    joined = [
        replace(note, duration=after.start - note.start) if after.word == note.word else note
        for note, after in pairwise(notes)
    ]
    return [replace(note, line=lines[note.word]) for note in (*joined, notes[-1])]


def _is_stressed(note: Note, song: Song) -> bool:
    """A syllable whose sounds are not known counts as stressed if it was sung on a beat."""
    if note.sounds:
        return "1" in note.sounds and plain_spelling(note.syllable) not in FUNCTION_WORDS
    return beat_strength(to_ticks(note.start), song.meter) >= ON_A_BEAT
