"""The order in which the stanzas of a pasted lyric are sung."""

import pytest
from pasted_lyrics import HOLD, ONE, STAY, TWO, lines_of

from slmg_hf.text.sheet import read_sheet


@pytest.mark.parametrize(
    ("text", "form"),
    [
        ("[Chorus 1]\n{H}\n\n[Chorus 2]\n{S}\n\n[Chorus 1]", "HSH"),
        ("[Chorus]\n{H}\n\n[Chorus 2]\n{S}\n\n[Chorus]\n\n[Final Chorus]", "HSHS"),
        ("[Verse 1]\n{A}\n\n[Verse 2]\n{B}\n\nRepeat verse 1", "121"),
        ("[Verse 1]\n{A}\n\n[Verse 2]\n{B}\n\n[Verse 1]\n\n[Verse 3]", "121"),
        ("{A}\n\n{B}\n\n(Repeat first verse)", "121"),
        ("1. {A}\n\n2. {B}\n\nRepeat verses 1 and 2", "1212"),
        ("Verse I\n{A}\n\nChorus\n{H}\n\nRepeat verse one, then chorus", "1H1H"),
        ("[Chorus]\n{H}\n\n[Verse]\n{A}\n\n[Chorus again]", "H1H"),
        ("[Chorus]\n{H}\n\n[Verse]\n{A}\n\n[Refrain]", "H1H"),
        ("[Hook]\n{H}\n\n[Verse]\n{A}\n(Back to chorus)", "H1H"),
        ("[Chorus]\n{H}\n\n{S}\n\n[Verse]\n{A}\n\n[Chorus]", "HS1HS"),
        ("[Chorus]\n{H}\n\n{S}\n\n[Chorus]", "HSHS"),
        ("Verse 1\n{A}\n\nChorus\n{H}\n\n{S}\n\nChorus x2", "1HSHSHS"),
        ("{A}\n\n[Chorus]\n{H}\n\n{B}\n\n[Chorus]", "1H2H"),
        ("[Chorus]\n{H}\n\n{A}\n\n[Chorus]\n\n{B}\n\n[Chorus]", "H1H2H"),
        ("[Verse]\n\n{A}\n\n[Chorus]\n\n{H}\n\n[Chorus]\n\n{S}", "1HS"),
        ("[Chorus]\n\n[Verse]\n{A}\n\n[Chorus]\n{H}", "H1H"),
        ("1 {A}\n\nRefrain:\n{H}\n\n2 {B} [Refrain]", "1H2H"),
        ("1. {A}\nChorus:\n{H}\n2. {B}\nChorus: Hold on, etc.", "1H2H"),
        ("Chorus:\n{H}\n\nRepeat chorus\n{A}", "HH1"),
        ("Verse 1\n{A}\n\nChorus\n{H}\n\nSing chorus again\n\n[Verse 3: same as verse 1]", "1HH1"),
        ("[Chorus – Ann & Jo]\n{H}\n[Verse]\n{A}\n[Chorus, softly]", "H1H"),
        ("{A}\n\nMusic by Ann Lee\n\n{B}", "12"),
        ("G  C (play twice)\nD  Em  Riff 1\n{A}\n\n| h  Hammer-on", "1"),
        ("Harbour Light\n\nThe rain came down\n\nWe sailed away\n\nHold on\n\nHold fast", "1H"),
        ("Chorus:\n{H}\n\nRepeat chorus to fade", "HH"),
        ("[Bridge]\n{H}\n[Verse]\n{A}\n[Bridge] x2", "H1HH"),
        ("verse\n{A}\nchorus\n{H}\nverse\n{B}\nchorus", "1H2H"),
        ("[Chorus]\n{H}\n\n[Chorus]\n(repeat)\n\n[Chorus]\n(same as before)", "HHH"),
        ("G\nThe rain came down\nC\nWe sailed away", "1"),
        ("{A}\nRepeat last two lines", "11"),
        ("{A}\n(x3)\n\n{B}", "1112"),
        ("[Part One]\n{A}\n\n[Guitar Solo]\n\n[Part Two]\n{B}\n[Music]", "12"),
        ("ANN: {A}\nBOTH:\n{B}", "12"),
        ("1. The rain came down\n2. We sailed away", "1"),
        ("• The rain came down[1]\n> We sailed away   10", "1"),
        ("<p>The rain came down<br>We sailed&nbsp;away<br/>\n<i>Hold on</i><br>Hold fast</p>", "1H"),
        (
            "WEBVTT\n\nNOTE by Jo\n\na\n00:01.000 --> 00:02.000 line:0\n"
            "<v Ann>♪ The rain came down ♪\nWe sailed away",
            "1",
        ),
    ],
)
def test_the_order_of_what_is_sung(text, form):
    assert read_sheet(text.format(A=ONE, B=TWO, H=HOLD, S=STAY)).lines == lines_of(form)


def test_a_repeated_section_names_the_first():
    sheet = read_sheet(f"[Verse]\n{ONE}\n[Chorus]\n{HOLD}\n[Verse]\n{TWO}\n[Refrain]\n[Chorus]\n{HOLD}")
    assert [(each.name, each.repeats) for each in sheet.sections] == [
        *(("verse", None), ("chorus", None), ("verse", None)),
        *(("chorus", 1), ("chorus", 1)),
    ]
