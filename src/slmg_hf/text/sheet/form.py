"""A page's rows as the sections of a song, with each repeat written out."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import islice

from slmg_hf.song import Section
from slmg_hf.text.headings import Heading
from slmg_hf.text.sheet.contents import Sheet, TypedChord
from slmg_hf.text.sheet.page import Page, Row, check_size

# Sections that usually have no words.
_PLAYED = ("intro", "instrumental", "interlude", "solo", "break", "riff", "turnaround", "drop")
_CHORUSES = ("chorus", "refrain", "hook")  # one may be asked for by another's name
_AND_SO_ON = re.compile(r"(?i),? ?(?:\.\.\.|…|\betc\.?|&c\.?)$")


@dataclass(eq=False)
class _Stanza:
    heading: Heading | None = None
    heading_rows: list[Row] = field(default_factory=list)
    rows: list[Row] = field(default_factory=list)  # with words, or with chords alone
    times: int = 1
    is_spaced: bool = False  # an empty row comes between its heading and its words
    is_apart: bool = False  # it cannot be more of the section above it
    more: list["_Stanza"] = field(default_factory=list)  # further stanzas under its heading
    cue: list[Row] = field(default_factory=list)  # the opening words that stand for a repeat
    name: str = ""

    @property
    def number(self) -> str:
        return self.heading.number if self.heading else ""

    @property
    def lines(self) -> tuple[str, ...]:
        return tuple(row.text for row in self.rows if row.text)


class _Earlier:
    """The stanzas so far, for a heading without words to choose from."""

    def __init__(self, first_chorus: _Stanza | None) -> None:
        self.first_chorus = first_chorus  # it may be asked for before it is written
        self.by_family: dict[str, list[_Stanza]] = defaultdict(list)
        self.by_label: dict[tuple[str, str], _Stanza] = {}

    def add(self, stanza: _Stanza) -> None:
        self.by_family[_family(stanza.name)].append(stanza)
        self.by_label[stanza.name, stanza.number] = stanza

    def asked_for(self, heading: Heading, has_chords: bool) -> _Stanza | None:
        """The stanza that a heading without words stands for, if any."""
        labelled = self.by_label.get((heading.name, heading.number))
        if not heading.is_repeat and heading.name in _PLAYED:
            return None
        if not heading.is_repeat and heading.name == "verse":  # it may be one that is yet to be written
            return labelled if heading.number and not has_chords else None
        if labelled:
            return labelled
        family = self.by_family[_family(heading.name)]
        if heading.number.isdigit() and 0 < int(heading.number) <= len(family):
            return family[int(heading.number) - 1]
        if heading.name == "verse" and heading.number.isdigit():
            return None
        return family[-1] if family else self.first_chorus if heading.name in _CHORUSES else None


def written_out(page: Page) -> Sheet:
    stanzas = _under_headings(list(_with_bare_headings_apart(_stanzas(page.rows))))
    _name(stanzas)
    lines: list[str] = []
    sections: list[Section] = []
    chords: list[TypedChord] = []
    firsts: dict[tuple[str, tuple[str, ...]], int] = {}  # the section in which some words are first sung
    size = 0
    for name, rows in _as_sung(page, stanzas):
        start = len(lines)
        for row in rows:
            for _ in range(row.times if row.text else 1):
                chords += [_placed(symbol, place, row.text, len(lines)) for place, symbol in row.chords]
                lines += [row.text] if row.text else []
                size += len(row.text) + len(row.chords)
                check_size(len(lines), size)
        if words := tuple(lines[start:]):
            first = firsts.setdefault((name, words), len(sections))
            sections.append(Section(name, start, repeats=first if first < len(sections) else None))
    is_divided = len(sections) > 1 or any(stanza.heading for stanza in stanzas)
    return Sheet(
        tuple(lines),
        tuple(sections) if is_divided else (),
        page.title,
        credits=tuple(dict.fromkeys(page.credits)),
        chords=tuple(chords),
        unsung=tuple(sorted(page.unsung, key=lambda piece: piece.row)),
        **page.settings,
    )


def _placed(symbol: str, place: int, text: str, line: int) -> TypedChord:
    """A chord over a space belongs to the next word. One past the line's end has the line's length."""
    if not text:
        return TypedChord(symbol, line, None)
    return TypedChord(symbol, line, min(place + (text[place : place + 1] == " "), len(text)))


def _stanzas(rows: list[Row]) -> list[_Stanza]:
    """Part the rows at each heading and each gap."""
    stanzas = [_Stanza()]
    after_gap = has_words = is_enclosed = False
    for row in rows:
        for heading in row.headings:
            stanzas.append(_Stanza(heading, [row]))
            after_gap, has_words, is_enclosed = False, False, heading.is_enclosing or is_enclosed
        current = stanzas[-1]
        if row.ends_section:
            stanzas.append(_Stanza(is_apart=True))
            after_gap = has_words = is_enclosed = False
        elif row.is_gap:
            after_gap = not is_enclosed
        elif row.text or row.chords:
            if after_gap and has_words:
                stanzas.append(current := _Stanza())
                after_gap = has_words = False
            current.rows.append(row)
            if row.text:
                current.is_spaced |= after_gap
                after_gap, has_words = False, True
        elif row.lines_above:
            last_lines = islice((above for above in reversed(current.rows) if above.text), row.lines_above)
            current.rows += list(last_lines)[::-1] * (row.times - 1)
            check_size(lines=len(current.rows))
        elif row.times > 1 and (has_words or (current.heading and not current.rows)):
            current.times, after_gap = row.times, has_words
    return [stanza for stanza in stanzas if stanza.heading or stanza.rows]


def _family(name: str) -> str:
    return "chorus" if name in _CHORUSES else name


def _with_bare_headings_apart(stanzas: list[_Stanza]) -> Iterator[_Stanza]:
    """Part a heading that asks for a repeat, or is only played, from words that merely follow it."""
    labels_verses = any(stanza.heading and stanza.heading.name == "verse" for stanza in stanzas)
    latest: dict[str, _Stanza] = {}
    for stanza in stanzas:
        if not (heading := stanza.heading) or not stanza.lines:
            yield stanza
            continue
        earlier = latest.get(_family(heading.name))
        if earlier and _is_cue(stanza.lines, earlier.lines):
            yield _Stanza(replace(heading, is_repeat=True), stanza.heading_rows, cue=stanza.rows)
        elif _is_bare(stanza, heading, earlier, labels_verses):
            yield _Stanza(heading, stanza.heading_rows)
            yield _Stanza(rows=stanza.rows, times=stanza.times, is_apart=True)
        else:
            latest[_family(heading.name)] = stanza
            yield stanza


def _is_bare(stanza: _Stanza, heading: Heading, earlier: _Stanza | None, labels_verses: bool) -> bool:
    """Whether the words after a heading are not its own. `earlier` is the last stanza of its kind."""
    if earlier and set(stanza.lines) & set(earlier.lines):
        return False
    if heading.is_repeat or (stanza.is_spaced and heading.name in _PLAYED):
        return True
    if not earlier or heading.name == "verse" or heading.number not in ("", earlier.number):
        return False
    spaces_all_headings = earlier.is_spaced and labels_verses
    return stanza.is_spaced and not spaces_all_headings


def _is_cue(lines: tuple[str, ...], earlier: tuple[str, ...]) -> bool:
    """Whether a stanza is only the start of an earlier one, as "Glory, glory, etc." is."""
    start = _AND_SO_ON.sub("", lines[0])
    return len(lines) == 1 < len(earlier) and start != lines[0] and earlier[0].startswith(start)


def _under_headings(stanzas: list[_Stanza]) -> list[_Stanza]:
    """A section runs on past an empty row, unless the sheet has verses without headings."""
    headings = [stanza.heading for stanza in stanzas if stanza.heading]
    worded = [stanza for stanza in stanzas if stanza.lines]
    has_loose_stanzas = any(not each.heading and (each.is_apart or each is worded[0]) for each in worded)
    labels_verses = any(heading.name == "verse" for heading in headings)
    runs_on = labels_verses or (all(heading.is_square for heading in headings) and not has_loose_stanzas)
    seen = Counter(stanza.lines for stanza in worded)
    joined: list[_Stanza] = []
    above: Heading | None = None  # of the last stanza in `joined`, if that has words
    for stanza in stanzas:
        if stanza.heading and joined and _is_labelled_twice(joined[-1], stanza):
            double = joined.pop()
            stanza.heading_rows = double.heading_rows + stanza.heading_rows
        is_loose = not stanza.heading and not stanza.is_apart
        is_chorus = above is not None and above.name == "verse" and seen[stanza.lines] > 1
        if runs_on and is_loose and above and above.name not in _PLAYED and not is_chorus:
            joined[-1].more.append(stanza)
        else:
            joined.append(stanza)
            above = stanza.heading if stanza.lines else None
    return joined


def _is_labelled_twice(first: _Stanza, second: _Stanza) -> bool:
    """As by "{comment: Chorus}" next to "{start_of_chorus}", or by "Verse" over "1."."""
    if not first.heading or not second.heading or first.rows or first.heading.is_repeat or not second.lines:
        return False
    is_next = second.heading_rows[0].number == first.heading_rows[-1].number + 1
    is_same = _family(first.heading.name) == _family(second.heading.name)
    is_enclosed = first.heading.is_enclosing or second.heading.is_enclosing
    return is_next and is_same and (is_enclosed or first.heading.name == "verse")


def _name(stanzas: list[_Stanza]) -> None:
    """One without a heading is named as another with the same words is, or else a chorus if it returns."""
    seen = Counter(stanza.lines for stanza in stanzas)
    labelled = {stanza.lines: stanza.heading.name for stanza in reversed(stanzas) if stanza.heading}
    for stanza in stanzas:
        usual = labelled.get(stanza.lines, "chorus" if seen[stanza.lines] > 1 else "verse")
        stanza.name = stanza.heading.name if stanza.heading else usual


def _as_sung(page: Page, stanzas: list[_Stanza]) -> Iterator[tuple[str, list[Row]]]:
    """The name and rows of each section in turn. Each heading is reported as what it turned out to be."""
    choruses = (stanza for stanza in stanzas if stanza.lines and stanza.name in _CHORUSES)
    earlier = _Earlier(first_chorus=next(choruses, None))
    for stanza in stanzas:
        source, kind = stanza, "section"
        if stanza.lines:
            earlier.add(stanza)
        elif stanza.heading and (repeated := earlier.asked_for(stanza.heading, has_chords=bool(stanza.rows))):
            source, kind = repeated, "repeat"
        elif not stanza.rows:
            kind = "empty"
        for row in stanza.heading_rows:
            page.report(row, kind, row.label)
        for row in stanza.cue:
            page.report(row, kind, row.text)
        times = stanza.heading.times if stanza.heading else 1
        for _ in range(times if stanza.more else max(times, stanza.times)):
            yield from _sections(source)
        if source is not stanza:
            yield stanza.name, stanza.rows  # any chords under the heading are played after the repeat


def _sections(stanza: _Stanza) -> Iterator[tuple[str, list[Row]]]:
    """Each stanza under a verse's heading is a verse. Those under another heading are one section."""
    if not stanza.more:
        yield stanza.name, stanza.rows
    elif stanza.name == "verse":
        yield from ((stanza.name, each.rows) for each in (stanza, *stanza.more) for _ in range(each.times))
    else:
        yield stanza.name, [row for each in (stanza, *stanza.more) for row in each.rows * each.times]
