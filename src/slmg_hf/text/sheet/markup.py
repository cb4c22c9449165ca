"""What a page, an editor or an e-mail puts round the words: tags, entities, bullets and line numbers."""

import html
import re
from collections.abc import Callable

from slmg_hf.text.sheet.page import Page, Row, check_size, has_words

TAG = re.compile(
    r"(?i)</?(?:[bisup]|em|strong|span|font|div|pre|sup|sub|small|big|tt|h\d)(?: [\w-]+=[^<>]*)?/?>"
    r"|\[/?tab\]|\[/?[iu]\]"
)
_LINE_BREAK = re.compile(r"(?i)<br ?/?>")
_ENTITY = re.compile(r"&(?:#\d{2,5}|#x[0-9a-fA-F]{2,4}|amp|quot|apos|nbsp|[lr][sd]quo|[mn]dash|hellip);")
_CODE_FENCE = re.compile(r"^```\w*$")
_BULLET = re.compile(r"^ *(?:(?:> ?)+|[•◦▪‣·] *|\* +(?!.*\*$))|[♪♫🎵🎶]")
_MARGIN_NUMBER = re.compile(r"(?<=[^\s\d]) +\(?\d{0,3}[05]\)?$|^ *\d{0,3}[05] +(?=\D)")  # every fifth line's
_WIDE_MARGIN = re.compile(r"(?:\t|\s{3})\(?\d+\)?\s*$|^\s*\d+(?:\t|\s{3})")
_FOOTNOTE = re.compile(r"(?<=[^\s\d\]])\[\d\d?\](?!\w)|(?<=[^\W\d]{3})[¹²³⁴-⁹]+|(?<=[.,;!?])[¹²³⁴-⁹]+")


def decode(page: Page, row: Row, code: re.Pattern[str], character: Callable[[re.Match[str]], str]) -> None:
    """Write each code in a row as the character that it stands for."""
    for match in code.finditer(row.text):
        page.report(row, "markup", match[0])
    row.text = code.sub(lambda match: re.sub(r"\s", " ", character(match)), row.text)


def read(page: Page) -> None:
    page.rows = [part for row in page.rows for part in _broken(page, row)]
    check_size(lines=len(page.rows))
    for row in page.rows:
        decode(page, row, _ENTITY, lambda entity: html.unescape(entity[0]))
        for pattern in (TAG, _CODE_FENCE):
            page.take_all(row, "markup", pattern)
        row.is_gap = not has_words(row.text)


def read_bullets_and_numbers(page: Page) -> None:
    """The numbers are those of lines and footnotes. Call it after the rows of chords have been read."""
    for row in page.worded:
        page.take_all(row, "markup", _BULLET)
        if _WIDE_MARGIN.search(row.typed):
            page.take_all(row, "number", _MARGIN_NUMBER)
        page.take_all(row, "number", _FOOTNOTE)


def _broken(page: Page, row: Row) -> list[Row]:
    """The rows that a row's <br> tags make of it."""
    for tag in _LINE_BREAK.findall(row.text):
        page.report(row, "markup", tag)
    first, *others = _LINE_BREAK.split(row.text)
    texts = [first, *(others if others and others[-1] else others[:-1])]
    return [Row(row.number, text) for text in texts] if others else [row]
