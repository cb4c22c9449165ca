"""Credits and notes on a lyric, which stand above it or below it."""

import re
from itertools import pairwise

from slmg_hf.song import Credit
from slmg_hf.text.sheet.credits import copyright_in, credits_in, name_in
from slmg_hf.text.sheet.page import Page, Row
from slmg_hf.text.sheet.settings import settings_in

DEEPEST_MARGIN = 60  # rows

_NEVER_SUNG = re.compile(
    r"(?i)(?:https?://|www\.)\S+$|[\w.-]+@[\w.-]{1,60}\.[a-z]+$|ccli\b.*\d|page \d+ of \d+$|(?-i:#[A-Z]+:)"
    r"|(?:capo|strumming(?: pattern)?|bpm) ?:|(?:standard|drop \w|open \w) tuning\b"
    r"|tuning ?: ?(?:standard|normal|drop|open|half|[a-g][#b]? ?[a-g][#b]? ?[a-g][#b]? ?[a-g])"
)
_FIELDS = (
    "album|source|genre|style|year|released?|date|difficulty|tune|tempo|meter|metre|scripture|publisher"
    "|subject|from|to|sent|notes?|subtitle|language|label"
)
_NOTE = re.compile(
    rf"(?i)(?:{_FIELDS}) ?: ?(?-i:(?!I\b)[A-Z\d\"“]|\w+$)"
    r"|(?:tabbed|transcribed|submitted|published|administered|lyrics (?:provided|licensed|powered)) by\b"
    r"|(?:all rights reserved|public domain|used by permission|submit corrections|sent from my i\w+)\.?$"
    r"|thanks to .* for (?:adding|correcting) these lyrics|for use solely with|(?:hymn|no\.|page) \d+$"
    r"|lyrics:$"
    r"|(?:\d\d?\.){3,}\d\d?\.?(?: ?d\.?)?(?: with refrain)?$|(?-i:[CLS]\.? ?M\.(?: ?D\.)?)$"  # a hymn's metre
)
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_DATE = rf"(?:\d\d? )?{_MONTH}(?: \d\d?(?:st|nd|rd|th)?)?,? \d{{4}}|\d{{1,4}}[-/.]\d\d?[-/.]\d{{2,4}}"
_DATE_OR_SCRIPTURE = re.compile(rf"(?i)\(?(?:{_DATE}|(?:\d )?\w+\.? \d+:\d+-\d+)\)?")
_BYLINE = re.compile(r"(?i)(?:(?:an? (?:song|poem) )?by:? |[-–—~]{1,2} ?)(.+)")
_WITH_YEARS = re.compile(r"\D+[,(] ?(?:[bc]\. ?)?\d{4}(?: ?[-–] ?\d{2,4})?\)?\.?")


def read_anywhere(page: Page) -> None:
    """Rows that cannot be a lyric wherever they stand: a notice of copyright, an address, "Capo 2"."""
    is_licence = False  # a church licence's block, which names the authors too
    for row in page.rows:
        text = " ".join(row.text.split())
        is_licence = not row.is_gap and (is_licence or text.startswith("CCLI Song"))
        if notice := copyright_in(text):
            page.take_credits(row, [notice])
        elif re.search(r"(?i)capo|bpm|[:=|]", text) and read_settings(page, row):
            continue
        elif is_licence or _NEVER_SUNG.match(text):
            page.take(row, "remark")


def read_between_stanzas(page: Page) -> None:
    """A credit with a full name, on its own."""
    for above, row, below in zip(page.rows, page.rows[1:], page.rows[2:], strict=False):
        if above.is_gap and below.is_gap:
            page.take_credits(row, credits_in(row.text, shortest_name=2))


def read_foot(page: Page) -> None:
    """Read up from the end, to the first row that may be sung."""
    for row, above in pairwise(reversed(page.rows[-DEEPEST_MARGIN:])):
        if row.headings or row.chords or above.headings:
            return
        is_apart = not above.text or is_note(above)
        if row.text and not (read_note(page, row, is_apart) or _read_signature(page, row, is_apart)):
            return


def read_settings(page: Page, row: Row) -> bool:
    if settings := settings_in(" ".join(row.text.split())):
        page.take_settings(row, settings)
    return bool(settings)


def is_note(row: Row) -> bool:
    return bool(credits_in(row.text) or _NOTE.match(row.text))


def read_note(page: Page, row: Row, is_apart: bool) -> bool:
    """Next to the lyric's own lines, a credit needs a full name: "Written by God" is sung."""
    if page.take_credits(row, credits_in(row.text, shortest_name=1 if is_apart else 2)):
        return True
    text = row.text.replace("*", "")
    may_be_a_line = not is_apart and ": " in text  # as "To: Mary" may
    if (_NOTE.match(text) and not may_be_a_line) or (is_apart and _DATE_OR_SCRIPTURE.fullmatch(text)):
        page.take(row, "remark")
        return True
    return False


def signed_name(text: str) -> str:
    """What follows the "by" or the dash of a byline. Any other text has nothing."""
    text = text.strip("*_ ")
    byline = _BYLINE.fullmatch(text[1:-1] if text.startswith("(") and text.endswith(")") else text)
    return byline[1] if byline else ""


def is_sung_of(page: Page, row: Row, words: str) -> bool:
    """Whether some words of a row come in the lyric too, as an author's name would not."""
    phrase = re.compile(rf"(?<!\w){re.escape(words)}(?!\w)", re.IGNORECASE)
    others = (other.text for other in page.rows if other is not row)
    return any(phrase.search(text) and not credits_in(text) for text in others)


def is_author(page: Page, row: Row, text: str, shortest_name: int) -> bool:
    """Whether the text starts with a name of at least so many words, which the lyric does not sing."""
    name = name_in(text)
    return len(name) >= shortest_name and not is_sung_of(page, row, " ".join(name))


def _read_signature(page: Page, row: Row, is_apart: bool) -> bool:
    """Such as "— Ann Lee" or "Ann Lee, 1920" under a poem."""
    if name := signed_name(row.text):
        has_dash = not row.text[0].isalpha()
        is_signed = (is_apart or has_dash) and is_author(page, row, name, 1 if is_apart else 2)
    else:
        name = row.text
        is_signed = (
            is_apart and bool(_WITH_YEARS.fullmatch(name)) and is_author(page, row, name, shortest_name=2)
        )
    return is_signed and page.take_credits(row, [Credit("words", name)])
