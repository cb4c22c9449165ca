"""The models write some lines of a song again. editing/revising.py settles which, and where else they go."""

from bisect import bisect_right
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import compress

import numpy as np

from slmg_hf.composing.assembly import written_lines
from slmg_hf.editing.revising import Choice, with_new_tunes, with_new_words
from slmg_hf.lyrics.outline import Outline, OutlinedLine, Stanza, including, rhymed
from slmg_hf.lyrics.writer import LyricWriter
from slmg_hf.models.modeling import SlmgForSongGeneration
from slmg_hf.music.lines import line_texts, syllable_starts
from slmg_hf.music.rhythm import SIXTEENTH, beat_strength, to_ticks
from slmg_hf.request import Request, SearchSettings
from slmg_hf.song import Note, Song
from slmg_hf.songwriting import retuning
from slmg_hf.text import Line, plain_words, read_words
from slmg_hf.text.title import title_of

_SEEDS_APART = 1_000_003  # for each further try at a line, so that it takes no other song's seed


@dataclass
class Rewriter:
    """It serves one request."""

    model: SlmgForSongGeneration
    writer: LyricWriter | None
    request: Request
    settings: SearchSettings
    title: str = ""  # that the lyricist has found
    sentiment: str | None = None  # that it has heard in the subject

    def rewritten(self, song: Song, choice: Choice, part: str) -> Song:
        if part != "tune":
            song = with_new_words(song, choice, self._write_words)
            song = replace(song, title=song.title or self.title, sentiment=self.sentiment or song.sentiment)
        return song if part == "words" else with_new_tunes(song, choice, self._write_tunes)

    def words_for(self, song: Song, lines: Iterable[int]) -> list[Line]:
        """New words for each of these lines, whatever other lines it is like."""
        return list(self._write_words(song, dict.fromkeys(lines, ()), 0).values())

    def _request_for(self, attempt: int) -> Request:
        seed = self.request.seed
        return replace(self.request, seed=(seed + attempt * _SEEDS_APART) % 2**63 if attempt else seed)

    def _write_words(self, song: Song, lines: Mapping[int, Sequence[int]], attempt: int) -> dict[int, Line]:
        request = self._request_for(attempt)
        if self.writer:
            request = replace(request, about=request.about or song.brief or None)
        outline = _outline(song, lines, request, repeats=set().union(*lines.values()))
        is_open = [not line.given for line in outline.lines]
        outline = outline.with_lines(including(outline.lines, request))
        if self.writer:
            outline, request = self.writer.write(outline, request, self.settings)
            self.title, self.sentiment = self.title or outline.title, request.sentiment
            written = [line.given or Line("", ()) for line in outline.lines]
        else:
            output = self.model.compose([outline], [request], self.settings)
            written = written_lines(output.plans[0], output.drafts[0], self.model.bundle.lexicon)
        return dict(zip(sorted(lines), compress(written, is_open), strict=True))

    def _write_tunes(self, song: Song, lines: Collection[int], attempt: int) -> Song:
        plan = retuning.plan_tune(song, lines, self._request_for(attempt), self.model.bundle.lexicon)
        return retuning.with_new_tune(song, lines, plan, self.model.search([plan], self.settings).drafts[0])


def _accents(notes: Sequence[Note], meter: tuple[int, int]) -> tuple[float, ...]:
    """A note is accented if it is on a stronger beat than its neighbours, and weak if on a weaker one."""
    strengths = np.array([beat_strength(to_ticks(note.start), meter) for note in notes])
    around = np.pad(strengths, 1, "edge")
    return tuple((np.sign(strengths - around[:-2]) + np.sign(strengths - around[2:])).clip(-1, 1).tolist())


def _rests_after(line: Sequence[Note]) -> tuple[bool, ...]:
    """For each syllable but the last: whether the singer stops for a sixteenth or more before the next."""
    return tuple(to_ticks(line[at].start - line[at - 1].end) >= SIXTEENTH for at in syllable_starts(line)[1:])


def _with_rhymes(lines: Sequence[OutlinedLine], scheme: str | None) -> tuple[OutlinedLine, ...]:
    """A line that a kept one answers must rhyme with that."""
    lines = list(rhymed(lines, scheme))
    for kept in list(lines):
        if kept.given and kept.rhymes_with is not None:
            lines[kept.rhymes_with] = replace(lines[kept.rhymes_with], rhyme=kept.given.words[-1].plain)
    return tuple(lines)


def _outline(song: Song, chosen: Collection[int], request: Request, repeats: Collection[int]) -> Outline:
    """An outline with the chosen lines open. It leaves out their `repeats`, and kept lines with no words."""
    names = {0: ""} | {section.line: section.name for section in song.sections}
    starts, texts = sorted(names), line_texts(song)
    sections: dict[int, list[OutlinedLine]] = {}  # by their first lines
    for at, (notes, text) in enumerate(zip(song.lines, texts, strict=True)):
        old = Line(text, read_words(plain_words(text), song.say))
        sung = [notes[place] for place in syllable_starts(notes)]
        if at in chosen:
            accents = _accents(sung, song.meter)
            line = OutlinedLine(len(sung), accents=accents, rests_after=_rests_after(notes), replaces=old)
        elif old.words and at not in repeats:
            line = OutlinedLine(old.syllables, old)
        else:
            continue
        sections.setdefault(starts[bisect_right(starts, notes[0].line) - 1], []).append(line)
    scheme = request.rhyme or song.rhyme
    stanzas = tuple(Stanza(names[start], _with_rhymes(lines, scheme)) for start, lines in sections.items())
    # A lyricist sings the title again, which a title that is only the old line must not make it do.
    is_an_old_line = any(song.title == title_of(texts[at]) for at in chosen)
    return Outline(stanzas, tuple(range(len(stanzas))), "" if is_an_old_line else song.title)
