"""The head of a plain sheet: its title, and the author's name under that."""

import re

from slmg_hf.song import Credit
from slmg_hf.text.sheet import margins
from slmg_hf.text.sheet.credits import NOBODY, credits_in, name_in
from slmg_hf.text.sheet.page import Page, Row

_NAMED_TITLE = re.compile(
    r"(?i)[#\[*]{0,3} ?(?:(?:song )?title|song(?=: (?-i:[A-Z])))\** ?:\** ?(.+?)[\]*]{0,2}"
)
_MARKDOWN_HEADING, _BOLD = re.compile(r"#{1,3} (.+)"), re.compile(r"\*\*(.+)\*\*")
_QUOTED = re.compile('["“][^"“”]*[^"“”.,!?]["”]')
_WITH_AUTHOR = re.compile(r"(?P<title>.+?),?(?: [-–—])?(?: (?:Chords|Tabs?|Lyrics))? by (?P<name>.+)")
_ROUND_A_TITLE = re.compile(r"^\d+\. | (?:Chords|CHORDS|Tabs?|\(Lyrics\))$")
_WRAPPING = '*_"“” '
_DEDICATION = re.compile(r"\((?:for|to|after|in memory) .*\)|(?:for|in memory of) [A-Z].*|\d{4}")
_INTRODUCTION = re.compile(r"(?i).{0,60}\bhere(?:'s|’s| is| are) .{0,60}\b(?:song|lyrics|poem)\b.{0,200}:")
_NOUN_PHRASE = re.compile(r"(?:The|An?)(?: (?!(?:I|you|we|is|was|are|were)\b)\w+){1,4}")
_CRIES = re.compile(r"(?i)(?:(?:o+h*|a+h+|yeah|hey|whoa|woah|la|na|m+|hm+|uh|huh)\b\W*)+")
_SMALL_WORDS = frozenset("a an the and but or nor of to in on at by for from with as is into upon".split())
_LONGEST_TITLE = 10  # words


def read(page: Page) -> None:
    """Read down from the top, to the first row that may be sung."""
    for at, row in enumerate(page.rows[: margins.DEEPEST_MARGIN]):
        if row.headings or (row.chords and row.text):
            return
        if row.text and not _read_row(page, row, page.rows[at + 1 :]):
            return


def _ends_block(below: list[Row]) -> bool:
    """Whether the row over these is parted from the lyric."""
    return any(not row.text or row.headings or _is_aside(row) for row in below[:1])


def _is_aside(row: Row) -> bool:
    """Whether a row under a title may be a note, a dedication or a year."""
    return margins.is_note(row) or bool(_DEDICATION.fullmatch(row.text))


def _next_with_words(rows: list[Row]) -> int:
    return next((at for at, row in enumerate(rows) if row.text or row.headings), len(rows))


def _read_row(page: Page, row: Row, below: list[Row]) -> bool:
    """Take the row if it belongs to the head, and say whether it does. So do the other readers here."""
    is_apart = _ends_block(below)
    last = page.unsung[-1] if page.unsung else None
    is_among_notes = is_apart or (last is not None and (last.kind, last.row) == ("credit", row.number - 1))
    if not page.title and (named := _NAMED_TITLE.fullmatch(row.text)):
        page.take_title(row, named[1].strip(_WRAPPING))
        return True
    if is_apart and margins.read_settings(page, row):
        return True
    if page.title:
        return margins.read_note(page, row, is_among_notes) or _read_under_title(page, row, below)
    if (is_apart and _INTRODUCTION.fullmatch(row.text)) or _is_hymn_number(page, row, below):
        page.take(row, "remark")
        return True
    # "Music by Moonlight", on its own at the top, is a title.
    is_lone = bool(below) and not below[0].text and not page.credits
    may_be_title = is_lone and _is_capitalised(row.text) and ":" not in row.text
    return margins.read_note(page, row, is_among_notes and not may_be_title) or _read_title(page, row, below)


def _is_hymn_number(page: Page, row: Row, below: list[Row]) -> bool:
    rest = below[_next_with_words(below) :]
    is_number = len(row.text) <= 3 and row.text.isdigit()
    return is_number and bool(rest) and not rest[0].headings and _is_title(page, rest[0], rest[1:])


def _read_title(page: Page, row: Row, below: list[Row]) -> bool:
    marked = _MARKDOWN_HEADING.fullmatch(row.text) or (_ends_block(below) and _BOLD.fullmatch(row.text))
    if not any(other.text for other in below) or not (marked or _is_title(page, row, below)):
        return False
    title = marked[1] if marked else row.text
    if (signed := _WITH_AUTHOR.fullmatch(title)) and margins.is_author(
        page, row, signed["name"], shortest_name=2
    ):
        page.credits.append(Credit("words", signed["name"]))
        page.report(row, "credit", signed["name"])
        title = signed["title"]
    page.take_title(row, _ROUND_A_TITLE.sub("", title).strip(_WRAPPING))
    return True


def _read_under_title(page: Page, row: Row, below: list[Row]) -> bool:
    """The author, a dedication, or the title again."""
    is_apart = _ends_block(below)
    is_close = not page.rows[page.rows.index(row) - 1].is_gap  # to the title
    name = margins.signed_name(row.text)
    if name and (is_apart or is_close) and _is_byline(page, row, name, is_apart):
        return page.take_credits(row, [Credit("words", name)])
    bare = row.text.strip(_WRAPPING)
    if page.title in bare.split(" - ") and bare != page.title:  # with the artist
        page.take(row, "remark")
        return True
    if not is_apart:
        return False
    is_title_again = bare != row.text and bare.lower() == page.title.lower()
    if is_title_again or bare.endswith(" Lyrics") or (is_close and _DEDICATION.fullmatch(bare)):
        page.take(row, "remark")
        return True
    has_author = any(credit.role != "copyright" for credit in page.credits)
    is_author = not has_author and _is_bare_name(page, row, page.title, below)
    return is_author and page.take_credits(row, [Credit("words", _unwrapped(row.text))])


def _is_byline(page: Page, row: Row, name: str, is_apart: bool) -> bool:
    """A name in small letters, as in "by ann lee", has to stand apart from the lyric."""
    if is_apart and re.fullmatch(r"[a-z.]+ [a-z.]+", name):
        return margins.is_author(page, row, name.title(), shortest_name=2)
    return margins.is_author(page, row, name, shortest_name=1)


def _unwrapped(text: str) -> str:
    text = text.strip(_WRAPPING)
    return text[1:-1] if text.startswith("(") and text.endswith(")") else text


def _is_bare_name(page: Page, row: Row, title: str, below: list[Row]) -> bool:
    """With no "by", a name shares no word with the title or the lyric: "Holy Night" is not an author."""
    if NOBODY.fullmatch(_unwrapped(row.text).rstrip(".")):
        return True
    name = name_in(_unwrapped(row.text))
    words = [word for word in name if len(word) > 3]
    shortest = 1 if _opens_song(below) else 2
    if len(name) < shortest or any(word.lower() in title.lower().split() for word in words):
        return False
    return not any(margins.is_sung_of(page, row, word) for word in words)


def _is_capitalised(text: str) -> bool:
    """Whether it is written as titles are: "The Road to the Sea", and not "The road to the sea"."""
    words = re.findall(r"[^\W\d_][\w'’]*", text)
    telling = [word for word in words[:-1] if word not in _SMALL_WORDS] + words[-1:]
    return bool(words) and all(word[0].isupper() for word in telling)


def _stands_out(text: str, lines: list[str]) -> bool:
    """Whether a row is written like a title, and most lines are not."""
    is_alike = str.isupper if text.isupper() else _is_capitalised
    has_own_case = _is_capitalised(text) and sum(map(is_alike, lines)) <= len(lines) / 2
    return has_own_case or bool(_QUOTED.fullmatch(text))


def _is_title(page: Page, row: Row, below: list[Row]) -> bool:
    """Whether the first row stands apart from the lyric in a way that a first line would not."""
    lines = [other.text for other in below if other.text]
    is_phrase = len(row.text.split()) <= _LONGEST_TITLE and not row.text.endswith((",", ";", ":"))
    if not lines or not is_phrase or _CRIES.fullmatch(row.text) or row.text.startswith(("(", "[")):
        return False
    if re.fullmatch("[-=]{3,}", below[0].typed.strip()):
        return True
    stands_out, rest = _stands_out(row.text, lines), below[_next_with_words(below) :]
    second, is_second_apart = rest[0], _ends_block(rest[1:])
    if second.headings:
        return stands_out or _is_title_over_heading(row.text, rest)
    name = margins.signed_name(second.text)
    is_signed = name and _is_byline(page, second, name, is_second_apart and stands_out)
    if len(lines) > 1 and (is_signed or credits_in(second.text, 1 if is_second_apart else 2)):
        return stands_out or is_second_apart
    if is_second_apart and len(lines) > 1:
        is_sure = stands_out or _opens_song(rest[1:])
        if _is_aside(second):
            return is_sure
        if _is_bare_name(page, second, row.text, rest[1:]):
            return is_sure or bool(_NOUN_PHRASE.fullmatch(row.text))
    is_lone = not below[0].text or (page.is_double_spaced and " " in row.text)
    return is_lone and stands_out and len(lines) > 1 and not row.text.endswith(".")


def _opens_song(rows: list[Row]) -> bool:
    """Whether they start with the heading of an intro or a first verse, so that no lyric comes before."""
    headings = [heading for row in rows[_next_with_words(rows) :][:1] for heading in row.headings]
    return any(heading.name in ("verse", "intro") and heading.number in ("", "1") for heading in headings)


def _is_title_over_heading(text: str, rows: list[Row]) -> bool:
    """A lone row before the first heading, unless it may be a verse that has none."""
    if _opens_song(rows):
        return True
    headings = [heading for row in rows for heading in row.headings]
    verses = [heading for heading in headings if heading.name == "verse"]
    labels_every_stanza = verses[0].number in ("", "1") if verses else headings[0].is_square
    return labels_every_stanza and not (text.islower() or text.endswith("."))
