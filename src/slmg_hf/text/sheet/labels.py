"""Headings, singers' names and directions, told from lines by their place and their marks."""

import re
from dataclasses import dataclass, replace
from enum import Enum, auto

from slmg_hf.text.headings import MULTIPLIER, Heading, read_labels, times_in
from slmg_hf.text.sheet import verse_numbers
from slmg_hf.text.sheet.page import Page, Row, has_words
from slmg_hf.text.sheet.repeats import times_alone
from slmg_hf.text.word import FUNCTION_WORDS

_DECORATION = "#*_=~<>-–—{} "
_BRACKETED = re.compile(r"[#*_ ]*(?:\[(?P<square>[^\[\]]*)\]|\((?P<round>[^()]*)\))[*_:]* ?")
_WITH_COLON = re.compile(r"[#*_ ]{0,6}([^:]{1,40}):[*_]* ?")
_CUE = re.compile(r" (?:\[([^\[\]]*)\]|\(([^()]*)\))$")
_LABEL_REMARK = re.compile(r" ?\([^()]*\)$| [-–—](?: [A-Z]\w*){1,2}$")
_GO_TO = re.compile(r"(?i)^(?:(?:go |back |go back |return )?to|sing|same as) (?:the )?")
_AFTER_LABEL = re.compile(r" ?[–—,/(].*| - .*")  # in square brackets
_SHORT_LABELS = {"Ch": "chorus", "Cho": "chorus", "CHO": "chorus", "Ref": "refrain", "REF": "refrain"}
# Labels that are also everyday words, and so may be lines.
_EVERYDAY = re.compile(
    r"(?i)(?:first |last |final )?"
    r"(?:break|solo|ending|tag|hook|drop|build(?:[- ]?up)?|breakdown|vamp|riff|turnaround)(?: again)?\.?"
)
_LONGEST_OWN_NAME = 4  # words, of a section such as "[Part Two]"
_DIRECTION = re.compile(
    r"(?i)[(\[*](?:spoken(?: word)?|whispered|laugh(?:s|ing|ter)|applause|inaudible|unintelligible"
    r"|ad[- ]?libs?|a ca?p+ella|fades? out|key change|rit\.|\d+ bars|instrumental|music playing):?[)\]*]"
    # In round brackets, these may be for the backing singers.
    r"|\[(?:\?+|(?:\w+ )?music|pause|silence|end|fade|softly|slowly|humming|whistling|cheering|singing)\]"
)
_SINGER = re.compile(
    r"(?:All|Both|Leader|Choir|Men|Women|Congregation|Everyone|[A-Z]{2,}(?: [A-Z&\d]+){0,3}):(?: |$)"
)


class _Sure(Enum):
    """Where a label is a heading beyond doubt."""

    ANYWHERE = auto()  # "[Chorus]", "Verse 2"
    OPENING_A_STANZA = auto()  # "Bridge", "chorus"
    AMONG_OTHERS = auto()  # "[Part Two]", opening a stanza in a sheet with other labels
    NOWHERE = auto()  # "Break", "(Solo)"


@dataclass(frozen=True)
class _Label:
    """What may be a heading at the start of a row."""

    headings: list[Heading]
    end: int  # in the row
    sure: _Sure = _Sure.ANYWHERE


def read(page: Page) -> None:
    for row in page.rows:
        row.tidy()
    verse_numbers.read(page)
    _read_headings(page)
    _read_singers(page)
    page.rows = [part for row in page.rows for part in _with_cue_apart(row)]
    for row in page.worded:
        page.take_all(row, "remark", _DIRECTION)
        row.tidy()


def headings_of(text: str) -> list[Heading]:
    """Those of a label that may have a remark, as "Verse 1: Ann" and "Chorus (softly)" do."""
    text = re.sub(r"^(?:V|Vs\.? ?)(?=\d$)", "verse ", text.strip(" .:"))
    name, _, remark = text.partition(":")
    headings = read_labels(_SHORT_LABELS.get(text, text)) or read_labels(_LABEL_REMARK.sub("", name.strip()))
    if headings and (remark := remark.strip()).lower().startswith(("repeat", "same as")):
        return read_labels(_GO_TO.sub("repeat ", remark)) or [replace(headings[0], is_repeat=True)]
    if len(headings) == 1 and re.search(rf"(?ai)(?<!\w)(?:{MULTIPLIER})\W?$", remark):
        return [replace(headings[0], times=times_in(remark))]
    return headings


def is_bracketed_label(text: str) -> bool:
    bracketed = _BRACKETED.fullmatch(text.strip())
    return bool(bracketed and headings_of(bracketed["square"] or ""))


def _label(text: str) -> _Label | None:
    label = _bracketed_label(text) or _bare_label(text) or _label_before_colon(text)
    if label and (times := times_alone(text[label.end :])):
        *others, last = label.headings
        return _Label([*others, replace(last, times=times)], len(text))
    return label


def _bracketed_label(text: str) -> _Label | None:
    if not (bracketed := _BRACKETED.match(text)):
        return None
    inside, rest = bracketed["square"] or bracketed["round"] or "", text[bracketed.end() :]
    headings = headings_of(_GO_TO.sub("repeat ", inside))
    if not bracketed["square"]:
        sure = _Sure.NOWHERE if _EVERYDAY.fullmatch(inside) else _Sure.ANYWHERE
        return _Label(headings, bracketed.end(), sure) if headings else None
    if headings := headings or headings_of(_AFTER_LABEL.sub("", inside)):
        has_remark = re.fullmatch(r"\([^()]*\)", rest) and not times_alone(rest)
        squared = [replace(heading, is_square=True) for heading in headings]
        return _Label(squared, len(text) if has_remark else bracketed.end())
    name = inside.partition(":")[0].strip()
    if has_words(rest) or not _is_own_name(name) or _DIRECTION.match(text) or times_alone(text):
        return None
    return _Label([Heading(name.lower(), is_square=True)], len(text), _Sure.AMONG_OTHERS)


def _is_own_name(text: str) -> bool:
    """Whether "[Part Two]" or "[Ann and Jo]" may name a section. "[And meant it]" is a line."""
    words = [word for word in text.split() if word not in ("and", "&", "of", "the", "-", "/")]
    if not 0 < len(words) <= _LONGEST_OWN_NAME or text[0].isdigit() or text.endswith(("!", "?")):
        return False
    is_phrase = any(word.lower() in FUNCTION_WORDS for word in words if len(word) > 1)
    return not is_phrase and all(word[0].isupper() or word[0].isdigit() for word in words)


def _bare_label(text: str) -> _Label | None:
    bare = text.strip(_DECORATION)
    if (go_to := _GO_TO.match(bare)) and "the" not in go_to[0].lower():  # "Back to the bridge" is a line
        headings = headings_of(f"repeat {bare[go_to.end() :]}")
        return _Label(headings, len(text)) if headings and headings[0].name in ("verse", "chorus") else None
    has_words_after_colon = ":" in bare.rstrip(":")
    if not (headings := read_labels(bare) if has_words_after_colon else headings_of(bare)):
        return None
    if bare != text or bare.endswith(":"):
        return _Label(headings, len(text))
    if _EVERYDAY.fullmatch(bare):
        return _Label(headings, len(text), _Sure.NOWHERE)
    word = bare.rstrip(".")
    is_word = word in ("Bridge", "Coda", "Interlude") or (word.islower() and word.isalpha())
    return _Label(headings, len(text), _Sure.OPENING_A_STANZA if is_word else _Sure.ANYWHERE)


def _label_before_colon(text: str) -> _Label | None:
    if not (colon := _WITH_COLON.match(text)) or not (headings := headings_of(colon[1].strip("* "))):
        return None
    if _EVERYDAY.fullmatch(colon[1]):
        return _Label(headings, colon.end(), _Sure.NOWHERE)
    is_sentence = colon[1] in ("Bridge", "Refrain") and text[colon.end() :][:1].islower()
    return _Label(headings, colon.end(), _Sure.OPENING_A_STANZA if is_sentence else _Sure.ANYWHERE)


def _read_headings(page: Page) -> None:
    """A label that may be a line is a heading only where the sheet's sure headings stand like it."""
    labels = {row: label for row in page.worded if not row.headings and (label := _label(row.text))}
    inside = _rows_inside_stanzas(page)
    sure_outside = [_Sure.OPENING_A_STANZA, *[_Sure.AMONG_OTHERS] * (len(labels) > 1)]
    sure = {
        row
        for row, label in labels.items()
        if label.sure is _Sure.ANYWHERE or (label.sure in sure_outside and row not in inside)
    }
    brackets_inside = {labels[row].headings[0].is_square for row in sure & inside}
    has_small_letters = any(row.text.islower() for row in sure)
    for row, label in labels.items():
        if has_small_letters and row.text in ("verse", "chorus"):
            is_like_the_sure = True
        elif row in inside:
            stands_alone = not has_words(row.text[label.end :]) and not row.text.islower()
            is_like_the_sure = stands_alone and label.headings[0].is_square in brackets_inside
        else:
            is_like_the_sure = bool(sure)
        if row in sure or is_like_the_sure:
            row.headings, row.label = label.headings, row.text[: label.end]
            row.cut([(0, label.end)])
            row.tidy()


def _rows_inside_stanzas(page: Page) -> set[Row]:
    """Those that follow another row's words with no gap between."""
    inside, follows_words = set(), False
    for row in page.rows:
        if follows_words:
            inside.add(row)
        if row.is_gap or row.text:
            follows_words = not row.is_gap
    return inside


def _read_singers(page: Page) -> None:
    """Who sings, as in "ANN: Come home". One such name alone may be a word of the lyric."""
    singers = {row: singer for row in page.worded if (singer := _SINGER.match(row.text))}
    is_all_capitals = all(row.text.isupper() for row in page.worded)
    if len({singer[0].strip() for singer in singers.values()}) > 1 and not is_all_capitals:
        for row, singer in singers.items():
            page.take(row, "remark", singer.span())
            row.tidy()


def _with_cue_apart(row: Row) -> list[Row]:
    """A hymnal ends a verse's last line with "[Refrain]"."""
    cue = _CUE.search(row.text)
    headings = headings_of(cue[1] or cue[2] or "") if cue else []
    if not cue or not headings or not (headings[0].name in ("chorus", "refrain") or headings[0].is_repeat):
        return [row]
    row.cut([cue.span()])
    row.tidy()
    repeats = [replace(heading, is_repeat=True) for heading in headings]
    return [row, Row(row.number, "", headings=repeats, label=cue[0])]
