import pytest

from slmg_hf.errors import SlmgError
from slmg_hf.text.sheet import read_sheet

VERSE, CHORUS = "A kettle on the stove\nAm I home at last?", "Stay, stay\nBe here"
LINES = (*VERSE.split("\n"), *CHORUS.split("\n"))


def form(sheet):
    return [(section.name, section.line) for section in sheet.sections]


@pytest.mark.parametrize(
    "text",
    [
        f"[Verse 1]\n{VERSE}\n\n[Chorus]\n{CHORUS}",
        f"[Verse 1: Ann]\n\n{VERSE}\n[Chorus: Both]\n\n{CHORUS}\n",
        f"Verse 1:\n{VERSE}\nCHORUS\n{CHORUS}".replace("\n", "\r\n"),
        f"\ufeff## Verse one\n{VERSE}\n\n**Chorus:**\n{CHORUS}",
        f"1. {VERSE}\n\nChorus: {CHORUS}",
        f"{VERSE}\n\n(Chorus)\n{CHORUS}",
        f"{{key: G}}\n{VERSE}\n{{soc}}\n{CHORUS}\n{{eoc}}",
        f"Capo 2\n[Intro]\n| G | D/F# | x2\ne|--0--|\n\n[Verse]\nEm7  Cadd9\n{VERSE}\n[Chorus]\nA\n{CHORUS}",
        f"{VERSE}\n---\n[Chorus]\n{CHORUS}\n\n© 2020 Ann".replace("kettle", "[G]ket[D7]tle"),
    ],
)
def test_ways_to_type_a_sheet(text):
    sheet = read_sheet(text)
    assert (sheet.lines, form(sheet), sheet.title) == (LINES, [("verse", 0), ("chorus", 2)], "")


@pytest.mark.parametrize(
    "top", ["The Kettle\n", "Title: The Kettle", "# The Kettle", "The Kettle\nby Ann\n", "{t: The Kettle}"]
)
def test_titles(top):
    sheet = read_sheet(f"{top}\n{VERSE}\n{CHORUS}")
    assert (sheet.title, sheet.lines, sheet.sections) == ("The Kettle", LINES, ())


def test_a_lone_first_line_in_lower_case_is_sung():
    assert read_sheet(f"Come in from the rain\n\n{VERSE}").lines[0] == "Come in from the rain"


def test_a_stanza_that_comes_again_is_a_chorus():
    sheet = read_sheet(f"{VERSE}\n\n{CHORUS}\n\nmore words\nand more\n\n{CHORUS}")
    assert form(sheet) == [("verse", 0), ("chorus", 2), ("verse", 4), ("chorus", 6)]


def test_repeats_are_written_out():
    sheet = read_sheet("[Chorus]\nstay (x2)\n\n[Verse]\ngo\n\nRepeat chorus\n\ncome\n\n[Chorus x2]")
    assert sheet.text.split() == ["stay", "stay", "go", "stay", "stay", "come", *["stay"] * 4]


def test_double_spacing_makes_no_stanzas():
    sheet = read_sheet("\n\n".join(LINES))
    assert (sheet.lines, sheet.sections) == (LINES, ())


def test_nothing_to_sing():
    assert read_sheet("").lines == read_sheet("[Chorus]\nG C D\n").lines == ()


def test_limit():
    with pytest.raises(SlmgError, match="limit"):
        read_sheet("[Chorus]\n" + "la\n" * 3000 + "[Chorus x9]")
