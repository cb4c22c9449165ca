"""A row that may be a line is sung, and each word that is not sung is reported."""

import re
from collections import Counter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pasted_lyrics import CHORDPRO, HOLD, ONE, TWO

from slmg_hf.text.sheet import read_sheet

LOOKALIKES = """Music by moonlight|Written by candlelight|Words by themselves are nothing
    |[and meant it]|5:15|G, G|B-A-D|A (little)|To: Mary|Song: of the sea
    |To break|Sing solo|A stop
    |A|Am|Go|Do do do
    |Go Go Go|Ho Ho Ho|Ebb|Halt|A B C|E|Hm|Go, Go|[And I meant it]|(Go) on|(A) little more|[Go]
    |Composed by the sea|Lyrics by heart|Time: it never waits|Words: they fail me|Source: my own heart
    |Key of my heart|Written by God|Copyright my heart|You might also like|Repeat|Repeat after me|break|Drop
    |1999|24/7|My old 4 x 4|3, 2, 1|9:05 and late again|#1 in my heart|Sing the chorus|Back to the bridge
    |Title of my book|By the river|Verse after verse|Chorus of birds|(ooh)|(softly)|{my secret}|I|&|Listen:
    |(Break) my heart|Hook: line and sinker|Break again|Solo|- and then -|From: the bottom of my heart
    |Add|Bad Dad|Last call|A Cab|Album of my days|Embed it in stone|Tempo of the rain
    |I wrote these lyrics|[5:15]|B"""
LOOKALIKES = [line.strip() for line in LOOKALIKES.split("|")]


@pytest.mark.parametrize("line", LOOKALIKES)
@pytest.mark.parametrize(
    "place",
    [
        "{one}\n{line}\n{two}",
        "{line}\n{one}",
        "{one}\n{line}",
        "Verse 1:\n{one}\n{line}\n{two}\n\nChorus:\nhey",
    ],
)
def test_a_row_that_may_be_a_line_is_sung(line, place):
    sheet = read_sheet(place.format(one=ONE, line=line, two=TWO))
    assert line in sheet.lines
    assert {piece.kind for piece in sheet.unsung} <= {"section"}


@pytest.mark.parametrize(
    "text",
    [
        f"{ONE}\nMusic by Ann Lee\n{TWO}",
        f"{ONE}\nKey of G\n{TWO}",
        f"{ONE}\nRefrain: from loving me\nInterlude\nTuning: in to you\nE E E\n{TWO}",
        "A\nis for apple\nB\nis for bed",
        f"I Wrote These Lyrics\n{ONE}",
        f"A song\nfor Mary\n\n{ONE}",
        f"Over the\nBridge\n{TWO}",
        f"Silent Night\nHoly Night\n\n{ONE}",
        f"I miss you\nMary Jane\n\n{ONE}",
        f"We met\nby Lake Geneva\n{ONE}",
        f"Come to me\n\n{ONE}",
        f"Oh\n\n{ONE}",
        f"Music by moonlight\n\n{ONE}\n\nWritten by candlelight",
        f"[and meant it]\n\n{ONE}",
        f"1\n2\n3\n4\n{ONE}",
        f"1 For the money\n2 For the show\n{ONE}",
        "9:05 and I am late\n9:10 and so are you\n9:15 the train is gone",
        "L\nO\nV\nE\nis all",
        "The Rain Came Down\n\nWe Sailed Away\nThe Wind Got Up",
        f"{ONE}\n\n- and that was all",
    ],
)
def test_a_lyric_that_looks_like_more_is_all_sung(text):
    sheet = read_sheet(text)
    assert (sheet.text, sheet.unsung) == (text.replace("\n\n", "\n"), ())


def test_the_report():
    sheet = read_sheet(f"Paper Boat\nby Ann Lee\n\n[Chorus]\nG  C\n{HOLD} (x2)\n\n[Solo]\n\nwww.example.com")
    assert sheet.notices == [
        "took 'Paper Boat' as the title",
        "kept as credits: 'by Ann Lee'",
        "read as headings: '[Chorus]'",
        "wrote out the repeats: '(x2)'",
        "found no words to sing for '[Solo]'",
        "did not sing 'www.example.com'",
    ]
    assert sheet.unused_music == ["did not use the typed chords: 'G', 'C'"]


PIECES = [
    *LOOKALIKES,
    *CHORDPRO.split("\n"),
    *"[Chorus]|Chorus:|[Verse 1: Jo]|Repeat chorus|(x2)|x3|1.|2|II|[Refrain]|Repeat last line|etc.".split(
        "|"
    ),
    *"G  C|Bm x24432|[G]|(D)|[ch]D[/ch]|Capo 2|Key: G|Intro:|ANN:|<br>|&amp;|---|**|#|{|}|[|]|(|)".split("|"),
    *"Paper Boat|Paper Boat Lyrics|by Ann Lee|© Jo|7Embed|[ti:Boat]|[00:01.10]|<00:02.00>|v1:".split("|"),
    *("0:05", "00:00:01,000 --> 00:00:02,000", "WEBVTT"),
]
ROWS = st.lists(st.sampled_from(PIECES) | st.text(max_size=6), max_size=3)
TEXTS = st.lists(st.builds(str.join, st.sampled_from(["", " ", "\t"]), ROWS), max_size=12).map("\n".join)


def letters(text):
    return Counter(filter(str.isalnum, text))


@settings(max_examples=300, derandomize=True, deadline=None, database=None)
@given(TEXTS)
def test_every_word_is_sung_or_reported(text):
    sheet = read_sheet(text)
    reported = " ".join(piece.text for piece in sheet.unsung)
    assert not letters(re.sub(r"\x1b\[[0-9;]*[mK]", "", text)) - letters(sheet.text) - letters(reported)
    assert len(sheet.notices + sheet.unused_music) == len({piece.kind for piece in sheet.unsung})
    assert all(
        chord.character is None or chord.character <= len(sheet.lines[chord.line]) for chord in sheet.chords
    )


@settings(max_examples=150, derandomize=True, deadline=None, database=None)
@given(TEXTS, st.data())
def test_a_word_put_anywhere_is_sung_or_named_in_a_notice(text, data):
    pieces = re.split(r"(?<=\s)", text)
    pieces.insert(data.draw(st.integers(0, len(pieces))), " marigold ")
    sheet = read_sheet("".join(pieces))
    kinds = {piece.kind for piece in sheet.unsung if "marigold" in piece.text}
    is_named_by_its_row = kinds & {"tablature", "time", "other song", "title"}
    assert "marigold" in sheet.text + "".join(sheet.notices) or is_named_by_its_row
