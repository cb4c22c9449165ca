"""LRC: ID tags, and lines that each have one time tag or more, with the word times of "enhanced" LRC."""

import re
from operator import itemgetter

from slmg_hf.song import Credit
from slmg_hf.text.sheet.page import Page, Row, check_size, has_words

_TIME = r"(\d{1,3}):([0-5]\d)(?:[.:,](\d{1,3}))?"
_LINE_TIME = re.compile(rf" *\[{_TIME}\]")
_WORD_TIME = re.compile(rf"\[{_TIME}\]|<{_TIME}>")
_ID_TAG = re.compile(r"(?i)\[(ti|ar|al|au|lr|by|re|ve|la|id|tool|length|offset|#):(.*)\]")
_VOICE = re.compile(r"^ *(?:v\d+|[MFD]): ?")  # who sings a duet's line
_BACKING = re.compile(r" *(\[bg: ?).*(\])")
_ROLES = {"ar": "performed", "au": "words and music", "lr": "words"}


def is_lrc(page: Page) -> bool:
    """A lone "[5:15]" may be a line of a lyric, and "[05:15.00]" cannot."""
    times = [time for row in page.rows if (time := _LINE_TIME.match(row.text))]
    return len(times) > 1 or any(time[3] for time in times) or any(_id_tag(row) for row in page.rows[:1])


def _id_tag(row: Row) -> re.Match[str] | None:
    return _ID_TAG.fullmatch(row.text.strip())


def read(page: Page) -> None:
    """Leave the lines in the order of their times. One with several times is sung at each."""
    timed: list[tuple[float, Row]] = []
    times, empty = [0.0], {row.number for row in page.rows if row.is_gap}
    for row in page.rows:
        if tag := _id_tag(row):
            _read_id_tag(page, row, tag[1].lower(), tag[2].strip())
            continue
        times = _line_times(row.text) or times[:1]  # a row without a time stays with the one before it
        page.take_all(row, "time", _WORD_TIME)
        page.take_all(row, "remark", _VOICE)
        if backing := _BACKING.fullmatch(row.text):
            page.take(row, "markup", backing.span(1), backing.span(2))
        row.is_gap = not has_words(row.text)
        timed += [(time, Row(row.number, row.text, is_gap=row.is_gap)) for time in times]
        check_size(lines=len(timed))
    check_size(characters=sum(len(row.text) for _, row in timed))
    in_order = sorted(timed, key=itemgetter(0))
    if in_order != timed:  # then the file's empty rows do not part the stanzas as they are sung
        in_order = [(time, row) for time, row in in_order if row.number not in empty]
    page.rows = [row for _, row in in_order]


def _line_times(text: str) -> list[float]:
    """In seconds."""
    times, at = [], 0
    while time := _LINE_TIME.match(text, at):
        minutes, seconds, fraction = time.groups(default="0")
        times.append(60 * int(minutes) + float(f"{seconds}.{fraction}"))
        at = time.end()
    return times


def _read_id_tag(page: Page, row: Row, name: str, value: str) -> None:
    if name == "ti" and value:
        page.take_title(row, value)
    elif name in _ROLES and value:
        page.take_credits(row, [Credit(_ROLES[name], value)])
    else:
        page.take(row, "remark")
