"""Chords over a line or within it, fingerings and tablature."""

import re
from collections.abc import Container, Sequence
from itertools import pairwise
from operator import itemgetter

from slmg_hf.music.chords import find_chord, may_be_text
from slmg_hf.text.headings import TIMES, read_labels
from slmg_hf.text.sheet.page import Page, Row, has_words

_MARK = (  # that may stand among chords
    rf"(?:(?ai:\(?(?:{TIMES})\)?|(?:riff|fill)(?: ?\d)?|repeat|stop)|\([A-Za-z][a-z]{{2}}[a-z\d ,]*\))"
)
_TOKEN = re.compile(rf"{_MARK}(?!\S)|[^\s|]+?(?=[\s|]|$|[-–](?=[A-H]))")
_BESIDE_CHORDS = re.compile(rf"\W+|{_MARK}")
_FINGERING = re.compile(r"[(\[]?(?:[xXo\d]{6}|(?=\d*[x0])[x\d]{4}|[xX\d]\d?(?:-[xX\d]\d?){3,5})[)\]]?,?")
_MISSPELT_CHORD = re.compile(r"[A-H][#b]?(?:m|maj|add|sus|dim)?\d\S*")
_CHORD_TAG = re.compile(r"\[/?ch\]")  # Ultimate Guitar's
_LEAD_IN = re.compile(r"(?i) *(?:\[([^\[\]]{1,30})\]:?|([\w -]{1,30}):)")
_IN_BRACKETS = re.compile(r"\[([^\[\]]{1,40})\]|\(([^() ]{1,12})\)(?= ?[^\W\d])")
_TABLATURE = re.compile(r" *(?:[A-Ha-h][#b]?)? ?[|:]{0,2}[-–\d|hpbrsvx/\\~^()<>.*= ]{6,}(?:\(?x\d\)?)?")
_FOR_THE_PLAYER = re.compile(
    r" *(?:(?:Strumming(?: [Pp]attern)?|Chords(?: [Uu]sed)?):?|D[DUx\-↓↑ ]*U[DUx\-↓↑ ]*|EADGBE|DADGAD"
    r"|(?:\| ?\S{1,2} +|\S{1,2} +[-=] )(?i:bend|release|hammer[- ]on|"
    r"pull[- ]off|slide (?:up|down)|vibrato|palm mute|dead note))"
)
_ALPHABET = "A B C D E F G H"
_LONGEST_STAVE = 400  # characters

_Symbols = list[tuple[int, str]]  # chords as typed, each with its column


def _is_word(symbol: str) -> bool:
    """Whether a chord's symbol is far likelier to be a word, as "Go" and "Do" are."""
    return may_be_text(symbol) and symbol.isalpha() and len(symbol) > 1


def _bare(token: str) -> str:
    """A chord without the signs round it."""
    token = token if find_chord(token) else token.strip("[]*,:;=-–> ")
    return token[1:-1] if token.startswith("(") and token.endswith(")") else token.lstrip("(")


def _symbols(text: str, start: int = 0) -> _Symbols:
    """The chords of a row. A row with any other word has none."""
    symbols, misspelt = [], 0
    for token in _TOKEN.finditer(text, start):
        if find_chord(symbol := _bare(token[0])):
            symbols.append((token.start() + token[0].index(symbol), symbol))
        elif _MISSPELT_CHORD.fullmatch(token[0]):
            misspelt += 1
        elif not (_BESIDE_CHORDS.fullmatch(token[0]) or (symbols and _FINGERING.fullmatch(token[0]))):
            return []
    is_lyric = all(_is_word(symbol.rstrip(",")) for _, symbol in symbols) or misspelt >= len(symbols)
    return [] if is_lyric else symbols


def _may_be_sung(text: str) -> bool:
    """Whether a row of chord names may be a line, as "A", "Am", "A B C" and "B-A-D" may."""
    text = re.sub(_MARK, "", text)
    if "  " in text.strip() or "|" in text:
        return False
    words = re.findall(r"[\w#♯♭/]+", text)
    is_spelt = " ".join(words) in _ALPHABET or re.fullmatch(r" *[A-H](?:(?:-|, |\. ?)[A-H])+\W?", text)
    is_one_letter = len(set(words)) == 1 and len(words[0]) == 1
    return bool(is_spelt) or is_one_letter or all(word in ("A", "Am") or _is_word(word) for word in words)


def _is_tablature(text: str) -> bool:
    is_stave = text.count("-") + text.count("–") >= 4 and ("|" in text or "--" in text)
    return is_stave and len(text) < _LONGEST_STAVE and bool(_TABLATURE.fullmatch(text))


def take_inline(page: Page, row: Row, brackets: Sequence[re.Match[str]]) -> None:
    """Take chords and annotations out of a line. Each chord stands over the character after it."""
    for bracket in brackets:
        chord = find_chord(bracket[0][1:-1])
        page.report(row, "chord" if chord else "remark", bracket[0][1:-1] if chord else bracket[0])
        row.chords += [(bracket.start(), str(chord))] if chord else []
    row.cut([bracket.span() for bracket in brackets])


def read_inline(page: Page) -> None:
    """Take the chords within the lines of plain text, where "[Go]" is a word.

    "(A)" and "(Am)" are chords only if the sheet has other chords in round brackets.
    """
    found = {row: list(filter(_is_inline, _IN_BRACKETS.finditer(row.text))) for row in page.worded}
    round_chords = {bracket[2] for brackets in found.values() for bracket in brackets} - {None, "A", "Am"}
    for row, brackets in found.items():
        if brackets and not _symbols(row.text):
            take_inline(page, row, [bracket for bracket in brackets if bracket[1] or round_chords])


def _is_inline(bracket: re.Match[str]) -> bool:
    text = bracket[0][1:-1]
    return bracket[0].startswith("[*") or (bool(find_chord(text)) and not _is_word(text))


def read(page: Page) -> None:
    """Take the rows of chords and of tablature. A row's chords go to the line under it, if there is one."""
    found: dict[Row, _Symbols] = {}
    is_chord_sheet = False
    for row in page.worded:
        is_chord_sheet |= page.take_all(row, "markup", _CHORD_TAG)
        if _is_tablature(row.text):
            page.take(row, "tablature")
        elif symbols := _symbols(row.text):
            found[row] = symbols
            is_chord_sheet |= not _may_be_sung(row.text)
        else:
            is_chord_sheet |= _read_after_lead_in(page, row)
    lines = {row: under for row, under in pairwise(page.rows) if row in found and _is_line(under, found)}
    if not (is_chord_sheet or _is_progression([row.text.strip() for row in lines])):
        return
    for row, symbols in found.items():
        _take_chords(page, row, symbols, over=lines.get(row, row))
    for row in page.worded:
        if _FOR_THE_PLAYER.fullmatch(row.text):
            page.take(row, "remark")


def _is_progression(names: list[str]) -> bool:
    """Whether lone names over lines are chords. A single one may be a word, and A, B, C an alphabet poem."""
    return len(set(names)) > 1 and set(names) != {"A", "Am"} and not _ALPHABET.startswith(" ".join(names))


def _is_line(row: Row, chord_rows: Container[Row]) -> bool:
    is_label = read_labels(row.text.strip(" []():"))
    return has_words(row.text) and row not in chord_rows and not is_label


def _read_after_lead_in(page: Page, row: Row) -> bool:
    """Such as "Intro: G C D", whose label is left to be read as a heading, or "Chords used: G C D"."""
    if not (lead_in := _LEAD_IN.match(row.text)) or not (symbols := _symbols(row.text, lead_in.end())):
        return False
    label = (lead_in[1] or lead_in[2]).strip()
    if read_labels(label):
        _take_chords(page, row, symbols, over=row, start=lead_in.end())
    elif label.lower().startswith("chords"):
        page.take(row, "remark")
    else:
        return False
    return True


def _take_chords(page: Page, row: Row, symbols: _Symbols, over: Row, start: int = 0) -> None:
    is_diagram = any(map(_FINGERING.fullmatch, row.text.split()))  # it shows how to play them, and not when
    page.take(row, "chord", *((column, column + len(symbol)) for column, symbol in symbols))
    page.take(row, "remark", (start, len(row.text)))
    if not is_diagram:
        over.chords += [(column, str(find_chord(symbol))) for column, symbol in symbols]
        over.chords.sort(key=itemgetter(0))
