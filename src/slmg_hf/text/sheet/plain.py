"""Plain text, as it is typed or pasted from a page. Only a row's place and marks keep it from being sung."""

import re
from itertools import pairwise

from slmg_hf.text.sheet import chord_rows, head, labels, margins, markup, repeats, sites
from slmg_hf.text.sheet.page import Page

_FEWEST_SPACED_ROWS = 4  # fewer may be short stanzas
_EMPHASIS = re.compile(r"(\*{1,3}|_{1,2})[^*_]+(\1)")


def read(page: Page) -> None:
    markup.read(page)
    _single_space(page)
    sites.read(page)
    margins.read_anywhere(page)
    chord_rows.read_inline(page)
    chord_rows.read(page)
    markup.read_bullets_and_numbers(page)
    labels.read(page)
    repeats.read(page)
    head.read(page)
    margins.read_between_stanzas(page)
    margins.read_foot(page)
    for row in page.worded:
        if emphasis := _EMPHASIS.fullmatch(row.text):
            row.cut([emphasis.span(1), emphasis.span(2)])
            row.tidy()


def _single_space(page: Page) -> None:
    """Text from a page or a word processor can have an empty row after every line."""
    has_neighbours = any(not (row.is_gap or under.is_gap) for row, under in pairwise(page.rows))
    if len(page.worded) >= _FEWEST_SPACED_ROWS and not has_neighbours:
        spacing = {under for row, under in pairwise(page.rows) if not row.is_gap and not under.text.strip()}
        page.rows = [row for row in page.rows if row not in spacing]
        page.is_double_spaced = True
