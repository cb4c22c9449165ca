"""The title, credits and clutter that stand over and under a pasted lyric."""

import pytest
from pasted_lyrics import ANN, ONE, TWO, lines_of

from slmg_hf.song import Credit
from slmg_hf.text.sheet import read_sheet


@pytest.mark.parametrize(
    ("head", "title", "credits"),
    [
        ("The long way home\n\n[Verse 1]", "The long way home", []),
        ("the long way home\nVerse 1:", "the long way home", []),
        ("Harbour Light\n[Chorus 1]", "Harbour Light", []),
        ("Harbour light\n\n[Chorus]", "Harbour light", []),
        ("Music by Moonlight\n", "Music by Moonlight", []),
        ("Harbour Light\nAnn Lee\n", "Harbour Light", ANN),
        ("Harbour Light\n\nAnn Lee\n", "Harbour Light", ANN),
        ("The long way home\nAnn Lee\n\n[Verse 1]", "The long way home", ANN),
        ("The long way home\nby Ann Lee\n", "The long way home", ANN),
        ("Harbour Light\nby Ann Lee", "Harbour Light", ANN),
        ("Harbour Light\nby ann lee\n", "Harbour Light", [Credit("words", "ann lee")]),
        ("HARBOUR LIGHT\nBY ANN LEE\n", "HARBOUR LIGHT", [Credit("words", "ANN LEE")]),
        ("Harbour Light\n— Ann Lee\n", "Harbour Light", ANN),
        ("Harbour Light\n(by Ann Lee)\n", "Harbour Light", ANN),
        ("Harbour Light\nAnn Lee (1900–1980)\n", "Harbour Light", [Credit("words", "Ann Lee (1900–1980)")]),
        ("The long way home\nAnn Lee\n", "The long way home", ANN),
        ("Harbour Light\n(Ann Lee)\n", "Harbour Light", ANN),
        ("Harbour Light\nAnonymous\n", "Harbour Light", [Credit("words", "Anonymous")]),
        ("Words by Ann\nMusic by Jo\n", "", [Credit("words", "Ann"), Credit("music", "Jo")]),
        ("Lyrics: Ann Lee\nMusic: Jo", "", [*ANN, Credit("music", "Jo")]),
        ("[ti:Boat]\n[00:00.00]Ann Lee - Boat\n[00:01.00]Lyrics by: Ann Lee", "Boat", ANN),
        ("Harbour Light\nAnn Lee\n1920\n", "Harbour Light", ANN),
        ("Harbour Light\nJo\n\n[Verse 1]", "Harbour Light", [Credit("words", "Jo")]),
        ("Harbour Light lyrics\n", "Harbour Light", []),
        ("Harbour Light by Ann Lee\n", "Harbour Light", ANN),
        ("Harbour Light\nfor Jo\n", "Harbour Light", []),
        ("Harbour light\n=============", "Harbour light", []),
        ('"Harbour light"\n', "Harbour light", []),
        ("# Harbour light\n*by Ann Lee*\n", "Harbour light", ANN),
        ("Sure! Here's a song about the sea:\n\n**Harbour light**\n\n**Verse 1**", "Harbour light", []),
        ("Title: Harbour Light\nAuthor: Ann Lee\nMarch 3, 2020\n", "Harbour Light", ANN),
        ("412\nHarbour Light\nWords: Ann Lee\nTune: DUNDEE\n8.6.8.6\n", "Harbour Light", ANN),
        ("Harbour Light\nWords by Ann Lee, music by Jo\n", "Harbour Light", [*ANN, Credit("music", "Jo")]),
        ("Words and music by Ann Lee\n", "", [Credit("words and music", "Ann Lee")]),
        (
            "Harbour Light\nMusic: Trad.\n© 2020 Jo",
            "Harbour Light",
            [Credit("copyright", "2020 Jo"), Credit("music", "Trad.")],
        ),
        ("Harbour Light Lyrics", "Harbour Light", []),
        ('"Harbour Light" lyrics\nAnn Lee Lyrics\n\n"Harbour Light"\n', "Harbour Light", []),
        ("3 ContributorsHarbour Light Lyrics[Verse 1]", "Harbour Light", []),
        (
            "3 Contributors\nTranslations\nEspañol\nHarbour Light Lyrics\nA song of the sea… Read More\n",
            "Harbour Light",
            [],
        ),
        (
            "Harbour Light Chords by Ann Lee\nDifficulty: novice\nTuning: E A D G B E\nCapo: no capo\n",
            "Harbour Light",
            ANN,
        ),
    ],
)
def test_what_stands_over_a_lyric(head, title, credits):
    sheet = read_sheet(f"{head}\n{ONE}\n{TWO}")
    assert (sheet.title, list(sheet.credits), sheet.lines) == (title, credits, lines_of("12"))


@pytest.mark.parametrize(
    ("foot", "credits"),
    [
        ("7Embed", []),
        ("You might also like1.2KEmbed", []),
        ("\n\n— Ann Lee", ANN),
        ("\n- Ann Lee", ANN),
        ("\n\nAnn Lee, 1920", [Credit("words", "Ann Lee, 1920")]),
        ("\nWords by Ann Lee", ANN),
        ("\n\nSource: Musixmatch\nSongwriters: Ann Lee / Jo", [Credit("words and music", "Ann Lee / Jo")]),
        (
            "\n\nCCLI Song # 12\nAnn Lee | Jo\n© 2020 Jo\nFor use solely with it",
            [Credit("copyright", "2020 Jo")],
        ),
        ("\n\nSubmit Corrections\nThanks to Jo for adding these lyrics.\nhttps://example.com/a", []),
        (
            "\n\nCopyright 1999 Ann Lee\nAll rights reserved.\n\fPage 1 of 1",
            [Credit("copyright", "1999 Ann Lee")],
        ),
    ],
)
def test_what_stands_under_a_lyric(foot, credits):
    sheet = read_sheet(f"{ONE}\n{TWO}{foot}")
    assert (list(sheet.credits), sheet.lines) == (credits, lines_of("12"))
