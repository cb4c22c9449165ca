"""`w:` lines: dividing them into syllables, and putting those under notes."""

import re
from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from slmg_hf.formats.abc.text import ESCAPE, unescape
from slmg_hf.formats.notation.score import WrittenNote, WrittenSyllable

_TOKEN = re.compile(rf"(?P<text>(?:{ESCAPE}|[^ \t_*|-])+)|(?P<joins>(?:(?<=[^ \t|-])|(?<=\\-))-)|[-_*|]")
_IN_COMPOUND = re.compile(r"\w\\-[ *_]+[a-z]")
_NEXT_BAR = WrittenSyllable("|")
_HELD = WrittenSyllable("")
_HYPHENS = str.maketrans({"‐": "-", "‑": "-", "–": "-", "—": "--"})
_NOTES_FOR_A_SYLLABLE = 3  # a syllable without a note is as unlikely as this many notes without syllables


@dataclass
class WordLines:
    """`w:` lines that follow one another, a verse each, and the indices of the notes above them."""

    unsung: range  # all since the words before
    row_starts: list[int]  # the first on each line of music among them
    verses: list[str] = field(default_factory=list)


def align(words: WordLines, notes: Sequence[WrittenNote], bar_of: Sequence[int], is_ours: bool) -> int:
    """Put each verse under the notes, and return how many syllables had no note."""
    span = _span(words, notes, is_ours)
    verses = [_as_meant(verse, len(span), is_ours) for verse in words.verses]
    if span:
        notes[span[0]].starts_row = True
    places = list(span)
    struck = [at for at in span if not _is_tied_back(notes, at)]
    left_over = 0
    for row, tokens in enumerate(verses, start=1):
        count = _places(tokens)
        if count != len(span) and tokens and tokens[0] and re.fullmatch(r"\d+[.)]", tokens[0].text):
            tokens, count = tokens[1:], count - 1  # a verse number that lacks its "~"
        # Some writers give a tied note no place of its own, though the standard does.
        skips_ties = count == len(struck) and None not in tokens and _HELD not in tokens
        left_over += _place(tokens, row, struck if skips_ties else places, notes, bar_of)
    return left_over


def _is_tied_back(notes: Sequence[WrittenNote], at: int) -> bool:
    return bool(at) and notes[at - 1].tied and notes[at - 1].pitch == notes[at].pitch


def _span(words: WordLines, notes: Sequence[WrittenNote], is_ours: bool) -> range:
    """The lines of music that the words fit best. By the standard it is all, but an intro may come first."""
    end = words.unsung.stop
    starts = sorted({words.unsung.start, *words.row_starts})
    longest = max(words.verses, key=lambda verse: _places(_tokens(verse, is_ours)))
    counts = [_places(tokens) for tokens in _readings(longest, is_ours)]
    ties = [at for at in words.unsung if _is_tied_back(notes, at)]

    def misfit(start: int) -> int:
        heads = end - start
        if heads in counts or heads - (len(ties) - bisect_left(ties, start)) == counts[0]:
            return 0
        return max(heads - counts[0], _NOTES_FOR_A_SYLLABLE * (counts[0] - heads))

    return range(starts[-1] if is_ours and not misfit(starts[-1]) else min(starts, key=misfit), end)


def _places(tokens: list[WrittenSyllable | None]) -> int:
    return sum(token is not _NEXT_BAR for token in tokens)


def _as_meant(verse: str, notes: int, is_ours: bool) -> list[WrittenSyllable | None]:
    """By the standard, unless only another reading fits the notes."""
    readings = _readings(verse, is_ours)
    return next((tokens for tokens in readings if _places(tokens) == notes), readings[0])


def _readings(verse: str, is_ours: bool) -> list[list[WrittenSyllable | None]]:
    """The standard's, and then what else may be meant.

    A word processor turns hyphens into dashes, and people type "ear - ly" for two notes, not three.
    """
    plain = verse.translate(_HYPHENS)
    return [_tokens(each, is_ours) for each in dict.fromkeys([verse, plain, plain.replace(" - ", "-")])]


def _tokens(verse: str, is_ours: bool) -> list[WrittenSyllable | None]:
    """A syllable or None for each note, and _NEXT_BAR for each bar line.

    An escaped hyphen that stands alone or first only shows that the word goes on. One that ends a syllable
    is printed, and joins it to a small letter, as in "life-giving".
    """
    tokens: list[WrittenSyllable | None] = []
    last = None
    for match in _TOKEN.finditer(verse):
        text = match["text"] or ""
        before = not is_ours and text.startswith("\\-")
        if (match[0] == "-" or before) and last is not None and (syllable := tokens[last]):
            tokens[last] = replace(syllable, continues=True)
        if text := text.removeprefix("\\-" * before):
            last = len(tokens)
            after = not is_ours and bool(_IN_COMPOUND.match(verse, max(0, match.end() - len("e\\-"))))
            tokens.append(WrittenSyllable(unescape(re.sub(r"(?<!\\)~", " ", text)), continues=after))
        elif not match["joins"]:
            tokens.append(_NEXT_BAR if match[0] == "|" else None if match[0] == "*" else _HELD)
    return tokens


def _place(
    tokens: list[WrittenSyllable | None],
    row: int,
    places: list[int],
    notes: Sequence[WrittenNote],
    bar_of: Sequence[int],
) -> int:
    at, left_over = 0, 0
    bar = bar_of[places[0]] - 1 if places else 0  # the last that has been given its words
    for token in tokens:
        if token is _NEXT_BAR:
            if at or token is not tokens[0]:
                at = bisect_left(places, bar + 1, lo=at, key=bar_of.__getitem__)
                bar += 1
        elif at < len(places):
            if token:
                notes[places[at]].lyrics[row] = token
            bar = bar_of[places[at]]
            at += 1
        else:
            left_over += bool(token and token.text)
    return left_over
