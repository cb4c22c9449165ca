"""The part of a rewrite that needs no model.

It chooses the lines to write, asks for each until it differs from the old one, and takes it to its returns.
"""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from numbers import Integral
from typing import Any

from slmg_hf.checks import as_list, check_flag, check_number
from slmg_hf.editing.carrying import carried_tune, texts_inside_other_lines
from slmg_hf.editing.returns import Returns, overlap, with_true_links
from slmg_hf.editing.wording import reworded, with_written_lines
from slmg_hf.errors import SlmgError
from slmg_hf.music.lines import line_texts
from slmg_hf.request import MAX_SYLLABLES
from slmg_hf.song import Note, Song
from slmg_hf.text import Line, plain_words

_TRIES = 8  # at a line that keeps coming out as it was

# Each is given a song, the lines to write (for words, each with its returns), and which try this is, from 0.
WriteWords = Callable[[Song, Mapping[int, Sequence[int]], int], Mapping[int, Line]]
WriteTunes = Callable[[Song, Collection[int], int], Song]


@dataclass(frozen=True)
class Choice:
    """The lines to rewrite, and those that must stay as they are, with their returns. They count from 0."""

    lines: frozenset[int]
    kept: frozenset[int] = frozenset()
    only_here: bool = False  # returns are then neither reached nor kept

    @classmethod
    def of(cls, song: Song, lines: Any, part: str, keep: Any = None, only_here: bool = False) -> "Choice":
        """From lines that a user counts from 1. With only some to keep, all the others are rewritten."""
        check_flag("only_here", only_here)
        count, kept = len(song.lines), _counted_from_0("keep", () if keep is None else keep, song)
        if lines is None and keep is not None:
            lines = range(1, count + 1)
        choice = cls(_counted_from_0("rewrite", () if lines is None else lines, song), kept, bool(only_here))
        if not choice.lines:
            raise SlmgError("choose a line to rewrite")
        if kept and choice.is_all_kept(song, part):
            raise SlmgError("every line to rewrite is kept, or comes again in one that is")
        return choice

    def is_all_kept(self, song: Song, part: str) -> bool:
        """Whether each line to rewrite is kept, or comes again in one that is."""
        return not (self.tunes if part == "tune" else self.words)(Returns(song))

    def words(self, returns: Returns) -> dict[int, list[int]]:
        """Each line that gets new words, with the other lines that will have them too."""
        places: dict[int, list[int]] = {}
        settled = set(self.kept)
        for line in () if self.only_here else self.kept:
            settled.update(returns.of_words(line), returns.lines_in(returns.inside_other_lines(line)))
        for line in sorted(self.lines):
            if line not in settled:
                others = [at for at in returns.of_words(line) if at != line and at not in settled]
                places[line] = [at for at in others if at in self.lines or not self.only_here]
                settled.update([line, *places[line]])
        return places

    def tunes(self, returns: Returns) -> dict[int, list[range]]:
        """Each line that gets a new tune, with the other passages that will have it too."""
        places: dict[int, list[range]] = {}
        settled = set(self.kept)
        for line in () if self.only_here else self.kept:
            settled |= returns.lines_in(returns.of_tune(line))
        taken = [returns.spans[line] for line in settled]
        chosen = {returns.spans[line] for line in self.lines}
        for line in sorted(self.lines):
            if line not in settled:
                places[line] = [
                    each for each in returns.of_tune(line) if each in chosen or not self.only_here
                ]
                settled |= {line, *returns.lines_in(places[line])}
        taken += [returns.spans[line] for line in places]  # from here on, no note is given two tunes
        for line, passages in places.items():
            places[line] = []
            for passage in passages:
                if passage := _without(passage, taken):
                    places[line].append(passage)
                    taken.append(passage)
        return places


def _counted_from_0(purpose: str, lines: Any, song: Song) -> frozenset[int]:
    numbers, count = as_list("lines", lines, MAX_SYLLABLES, Integral), len(song.lines)
    for number in numbers:
        check_number(f"a line to {purpose}", number, 1, count)
    return frozenset(int(number) - 1 for number in numbers)


def _without(passage: range, taken: Sequence[range]) -> range:
    """The passage, cut so that it overlaps none of `taken`. Of two pieces, the longer is kept."""
    for other in taken:
        if overlap(passage, other):
            passage = max(range(passage.start, other.start), range(other.stop, passage.stop), key=len)
    return passage


def _stuck(part: str, lines: Collection[int]) -> SlmgError:
    return SlmgError(
        f"found no other {part} for line {min(lines) + 1}: ask for less, or raise the temperature"
    )


def with_new_words(song: Song, choice: Choice, write: WriteWords) -> Song:
    returns, old_texts = Returns(song), line_texts(song)
    places, revised = choice.words(returns), song
    texts: dict[int, str] = {}
    for attempt in range(_TRIES):
        waiting = {line: others for line, others in places.items() if line not in texts}
        if not waiting:
            break
        written = write(revised, waiting, attempt)
        fresh = {
            at: new for at, new in written.items() if plain_words(new.text) != plain_words(old_texts[at])
        }
        revised = with_written_lines(
            revised, {at: fresh[line] for line in fresh for at in (line, *places[line])}
        )
        texts |= {at: new.text for at, new in fresh.items()}
    if stuck := places.keys() - texts.keys():
        raise _stuck("words", stuck)
    if not choice.only_here:
        done = {*choice.kept, *places, *(at for others in places.values() for at in others)}
        inside = texts_inside_other_lines(song, returns, texts)
        revised = reworded(revised, {at: text for at, text in inside.items() if at not in done})
    return with_true_links(revised, song)


def with_new_tunes(song: Song, choice: Choice, write: WriteTunes) -> Song:
    returns = Returns(song)
    places, written = choice.tunes(returns), song
    new_notes: dict[range, list[Note]] = {}
    waiting = set(places)
    for attempt in range(_TRIES):
        if not waiting:
            break
        written = write(written, waiting, attempt)
        lines = written.lines
        for line in sorted(waiting):
            span, notes = returns.spans[line], lines[line]
            found = {span: notes} | {each: carried_tune(song, span, notes, each) for each in places[line]}
            asked = [each for each in found if returns.lines_in([each]) & choice.lines]
            if all(_pitches(found[each]) != _pitches(song.notes[each.start : each.stop]) for each in asked):
                new_notes |= found
                waiting.remove(line)
    if waiting:
        raise _stuck("tune", waiting)
    revised = list(song.notes)
    for passage in sorted(new_notes, key=lambda passage: -passage.start):
        revised[passage.start : passage.stop] = new_notes[passage]
    return with_true_links(replace(song, notes=revised), song)


def _pitches(notes: Sequence[Note]) -> list[int]:
    return [note.pitch for note in notes]
