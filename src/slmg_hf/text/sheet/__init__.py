"""A lyric as people type or paste it, to the lines that are sung and a report of all that is not.

Every row starts as words to sing. A reader takes out of it only what the sheet's form shows to be
something else, and `Page.take` records each piece that it takes.
"""

from slmg_hf.text.sheet import chordpro, lrc, plain, subtitles
from slmg_hf.text.sheet.contents import Sheet, TypedChord, Unsung
from slmg_hf.text.sheet.form import written_out
from slmg_hf.text.sheet.page import Page

__all__ = ["SHEET_SUFFIXES", "Sheet", "TypedChord", "Unsung", "read_sheet"]

SHEET_SUFFIXES = (".txt", ".cho", ".chopro", ".crd", ".pro", ".lrc", ".srt", ".vtt")  # of such files


def read_sheet(text: str) -> Sheet:
    """Read plain text, ChordPro, LRC or subtitles. Repeats are written out."""
    page = Page.of(text)
    if chordpro.is_chordpro(page):
        chordpro.read(page)
    else:
        if lrc.is_lrc(page):
            lrc.read(page)
        else:
            subtitles.read(page)
        plain.read(page)
    return written_out(page)
