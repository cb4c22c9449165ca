"""A song as a guitarist reads it: stanzas of lines, with each chord over the syllable where it falls."""

import math
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from difflib import SequenceMatcher
from itertools import groupby, pairwise

from slmg_hf.errors import SlmgError
from slmg_hf.files import one_line
from slmg_hf.music.chords import ChordSymbol
from slmg_hf.music.key import Key
from slmg_hf.music.lines import line_texts
from slmg_hf.song import TIME_TOLERANCE, Note, Song

_PUSH, _DELAY = 0.5, 1.0  # quarter notes by which a syllable may come before or after its chord
_CHORDS_IN_ROW = 8  # where there are no words
_LONGEST_MATCHED = 1000  # characters of a line, up to which the typed text is matched with the sung

_Chords = list[tuple[float, ChordSymbol]]  # each with its start


@dataclass
class ChartLine:
    text: str  # "" for chords that are only played
    chords: list[tuple[int, ChordSymbol]] = field(default_factory=list)  # each with its place in the text

    def parts(self) -> Iterator[tuple[ChordSymbol | None, str]]:
        """Each chord with the text up to the next. The first may have no chord."""
        places = [*(place for place, _ in self.chords), len(self.text)]
        if places[0]:
            yield None, self.text[: places[0]]
        for (place, chord), end in zip(self.chords, places[1:], strict=True):
            yield chord, self.text[place:end]


@dataclass
class Stanza:
    name: str  # "" where the song names no section
    label: str  # such as "Verse 2"
    lines: list[ChartLine] = field(default_factory=list)


@dataclass(frozen=True)
class ChordChart:
    key: Key  # of the shapes, which a capo raises to the song's key
    stanzas: list[Stanza]


def chord_chart(song: Song, capo: int = 0) -> ChordChart:
    if not song.chords and not song.lyrics.strip():
        raise SlmgError("the song has neither words nor chords to put on a chord sheet")
    sounding = Key.parse(song.key)
    key = Key.on(sounding.tonic - capo, sounding.mode) if capo % 12 else sounding
    chords = [
        (chord.start, ChordSymbol.parse(chord.symbol).transposed(key.fifths - sounding.fifths))
        for chord in sorted(song.chords, key=lambda chord: chord.start)
    ]
    lines, headings = song.lines, _headings(song)
    intro, *by_line = _chords_by_line(chords, lines, song.bar_length)
    stanzas = [Stanza("", "", _played(intro))]
    for notes, text, its_chords in zip(lines, _texts(song), by_line, strict=True):
        if notes[0].line in headings:
            stanzas.append(Stanza(*headings[notes[0].line]))
        stanzas[-1].lines += [_sung(text, notes, its_chords)] if text else _played(its_chords)
    return ChordChart(key, [stanza for stanza in stanzas if stanza.lines])


def _chords_by_line(chords: _Chords, lines: Sequence[Sequence[Note]], bar: float) -> list[_Chords]:
    """Those of the intro, and then each line's. One in the rest just before a line is its first."""
    openings = [lines[0][0].start // bar * bar - TIME_TOLERANCE]
    for before, line in pairwise(lines):
        after_last_syllable = min(before[-1].start + _PUSH + 2 * TIME_TOLERANCE, line[0].start)
        openings.append(max(line[0].start - _DELAY, after_last_syllable))
    by_line: list[_Chords] = [[] for _ in range(len(lines) + 1)]
    for start, chord in chords:
        by_line[bisect_right(openings, start + TIME_TOLERANCE)].append((start, chord))
    return by_line


def _headings(song: Song) -> dict[int, tuple[str, str]]:
    """The name and label of the section at each line. Verses are numbered if there are several."""
    totals, counts, headings = Counter(section.name for section in song.sections), Counter[str](), {}
    for section in song.sections:
        name = " ".join(one_line(section.name).split())
        counts[name] += 1
        number = f" {counts[name]}" if name == "verse" and totals[name] > 1 else ""
        headings[section.line] = name, name[:1].upper() + name[1:] + number
    return headings


def _texts(song: Song) -> list[str]:
    """Each line as it was typed, so with "21" for "twenty-one", or failing that as it is sung."""
    texts = zip(line_texts(song), song.words, strict=True)
    return [
        " ".join(one_line(typed.strip() or " ".join(sung)).split()) if sung else "" for typed, sung in texts
    ]


def _played(chords: _Chords) -> list[ChartLine]:
    rows = (chords[at : at + _CHORDS_IN_ROW] for at in range(0, len(chords), _CHORDS_IN_ROW))
    return [ChartLine("", [(0, chord) for _, chord in row]) for row in rows]


def _sung(text: str, notes: Sequence[Note], chords: _Chords) -> ChartLine:
    """A chord stands over the syllable that starts with it, or nearly, and otherwise over the next."""
    onsets = [note.start for note in notes if note.syllable]
    places = [*_syllable_places(text, notes), len(text)]
    line = ChartLine(text)
    for start, chord in chords:
        following = bisect_right(onsets, start + TIME_TOLERANCE)
        late = start - onsets[following - 1] if following else math.inf
        early = onsets[following] - start if following < len(onsets) else math.inf
        is_under_way = late <= _PUSH + TIME_TOLERANCE and late <= early + TIME_TOLERANCE
        line.chords.append((places[following - is_under_way], chord))
    return line


def _syllable_places(text: str, notes: Sequence[Note]) -> list[int]:
    """Where each syllable starts in the line's text. Those of a spelt-out number share its first digit."""
    sung, starts = "", []
    for _, word in groupby(notes, lambda note: note.word):
        for syllable in filter(None, (note.syllable for note in word)):
            starts.append(len(sung))
            sung += syllable
        sung += " " * (not sung.endswith(" ") and bool(sung))
    sung = sung.rstrip()
    if sung == text or len(sung) > _LONGEST_MATCHED:
        return [min(start, len(text)) for start in starts]
    places = [len(text)] * (len(sung) + 1)
    for kind, first, end, typed_first, _ in SequenceMatcher(None, sung, text, autojunk=False).get_opcodes():
        for at in range(first, end):
            places[at] = typed_first + (at - first if kind == "equal" else 0)
    return [places[min(start, len(sung))] for start in starts]
