"""Chords and settings in a pasted lyric, and the formats ChordPro and LRC."""

import pytest
from pasted_lyrics import ANN, CHORDPRO, HOLD, ONE, STAY, TWO, lines_of

from slmg_hf.text.sheet import TypedChord, read_sheet


@pytest.mark.parametrize(
    "row",
    [
        *(
            "Em H7",
            "Am Am/maj7 Am7",
            "Cmi7 Co7 C7alt",
            "Bm x24432",
            "[ch]D[/ch]",
            "N.C.",
            "Cmaj6/9 F",
            "G C D",
        ),
        *(
            "| G . . . | C / / / | x2",
            "G - D - Em",
            "G-D-Em",
            "[G] [C]",
            "(G)  C (let ring)",
            "G: 3-2-0-0-0-3",
        ),
        *(
            "G Cadd99 D",
            "e|--0--2h3--|",
            "G---3---5---",
            "Go  C7",
            "C7(#9) F(add9)",
            "D/F#*",
            "Chords: G C D",
        ),
    ],
)
def test_rows_of_chords(row):
    sheet = read_sheet(f"{ONE}\n{row}\n{TWO}")
    assert sheet.lines == lines_of("12")
    assert {piece.row for piece in sheet.unsung} == {3}


@pytest.mark.parametrize(
    "text",
    [
        "Em H7\n\n    G        C\n1.  The rain came down\nA\nWe sailed away",
        "[tab][ch]Em[/ch] [ch]B7[/ch]\n\n[ch]G[/ch]        [ch]C[/ch]\n"
        "The rain came down[/tab]\n[ch]A[/ch]\nWe sailed away",
        "Intro: Em B7\n\n[G]The rain [C] came down\n[A]We sailed away",
        "{c: Intro}\n[Em][B7]\n\n[G]The rain [*Rit.][C]came down\n[A]We sailed away",
    ],
)
def test_chords_keep_their_places(text):
    sheet = read_sheet(text)
    assert sheet.lines == lines_of("1")
    places = [("Em", 0, None), ("B7", 0, None), ("G", 0, 0), ("C", 0, 9), ("A", 1, 0)]
    assert sheet.chords == tuple(TypedChord(*place) for place in places)


def test_a_repeat_has_its_chords_again():
    sheet = read_sheet("[Chorus]\nHold [G]on\n\n[Chorus]")
    assert sheet.chords == (TypedChord("G", 0, 5), TypedChord("G", 1, 5))


@pytest.mark.parametrize(
    "head",
    [
        "Key: F#m | Tempo: 90 | Time: 6/8 | Capo 2",
        "Key of F sharp minor\n\n90 BPM\n6/8\nCapo on 2nd fret\n",
        "{key: F#m}\n{tempo 90}\n{meta: time 6/8}\n{capo: 2}",
    ],
)
def test_settings_are_kept_and_reported(head):
    sheet = read_sheet(f"{head}\n{ONE}")
    assert (sheet.key, sheet.tempo, sheet.meter, sheet.capo, sheet.text) == ("F# minor", 90, (6, 8), 2, ONE)
    assert sheet.unused_music[0].startswith("did not use the typed key")


def test_chordpro():
    sheet = read_sheet(CHORDPRO)
    assert (sheet.title, list(sheet.credits)) == ("Paper Boat", ANN)
    assert sheet.text == f"{HOLD}\nMusic by Café Lights\n{STAY}\nStay true\n{HOLD}"
    assert [each.name for each in sheet.sections] == ["chorus", "verse", "bridge", *["chorus"] * 3]
    assert "left out the tablature or notation on rows 13-15" in sheet.notices
    assert "left out the further songs on rows 23-24" in sheet.notices


def test_lrc():
    sheet = read_sheet(
        "[ti:Paper Boat]\n[lr:Ann Lee]\n[00:00.70][Verse 1]\n[00:01.10]v1: The rain came down\n"
        "[00:03.00]F: <00:03.00>We <00:03.50>sailed away\n[00:05.00][00:20.00]Hold on\n[00:09.00]5:15\n\n"
    )
    assert (sheet.title, list(sheet.credits), sheet.sections[0].name) == ("Paper Boat", ANN, "verse")
    assert (sheet.text, len(sheet.sections)) == (f"{ONE}\nHold on\n5:15\nHold on", 1)
