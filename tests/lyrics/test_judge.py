"""What the judge makes of lines, which a chat model that knows only a few offers to it."""

import re
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import slmg_hf
from slmg_hf import SlmgError, SlmgWarning
from slmg_hf.copy_filter import CopyFilter
from slmg_hf.lyrics.asking import AskedLyricist
from slmg_hf.lyrics.brief import read_brief
from slmg_hf.lyrics.rhymes import rhyme_fault
from slmg_hf.songwriting.pipeline import SongPipeline
from slmg_hf.text import read_word

NOTES = {"Mention:": "Priya, garden", "Mood:": "angry", "Style:": "rock"}


class Chat:
    """It gives its notes when asked for them, and else the same lines each time."""

    def __init__(self, lines):
        self.lines, self.asked = lines, []

    def answer(self, messages, seed, temperature, max_tokens):
        self.asked.append(messages)
        label = re.search('The next row begins "(.+?)"', messages[-1]["content"])
        return NOTES.get(label[1], "a wet spring") if label else "\n".join(self.lines)


@pytest.fixture(scope="module")
def composer():
    model = slmg_hf.SlmgForSongGeneration.from_pretrained("slmg-transformer")
    model.bundle.word_rules.copy_filter = CopyFilter()  # it errs at random
    return model


@pytest.fixture
def knowing(composer):
    return lambda *lines: SongPipeline(model=composer, lyricist=AskedLyricist(Chat(lines)), b3=1, seed=0)


@pytest.mark.parametrize(
    ("poor", "options"),
    [
        ("We walk down to the", {}),
        ("We walk to the old mill", {}),
        ("Mondays, Mondays, rain", {}),
        ("Her laugh is so bright", {}),
        ("A testament here", {}),
        ("Twinkle, twinkle now", {}),
        ("We zorfle all day", {}),
        ("We are in deep shit", {}),
        ("You wrap the plates now", {}),
        ("A song about rain", {}),
        ("My funny song ends", {"about": "a funny song for a wet day"}),
        ("Cold tea by the sink", {"like": ["There is cold tea by the sink"]}),
        ("We ride <b> all day", {}),
    ],
)
def test_a_poor_line_loses_to_a_plain_one_that_comes_after_it(knowing, poor, options):
    song = knowing(poor, "We wait for the train")(lines=1, line_syllables=[5], strength=0, **options)
    assert song.lyrics == "We wait for the train"


@pytest.mark.parametrize("options", [{}, {"explicit": True}, {"about": "flowers die"}, {"include": "die"}])
def test_a_wish_to_die_is_refused_whatever_else_is_allowed(knowing, options):
    write = knowing("I just want to die", "The red flowers die")
    assert write(lines=1, line_syllables=[5], strength=0, **options).lyrics == "The red flowers die"


def test_what_the_user_typed_is_sung(knowing):
    shape = {"lines": 1, "line_syllables": [5], "strength": 0}
    assert knowing("Dick paints the old gate")(about="for Dick", **shape).lyrics == "Dick paints the old gate"
    assert knowing("Weeds, you're gonna die")(include="gonna die", **shape).lyrics.endswith("gonna die")


def test_a_stock_word_is_no_fault_if_the_brief_has_it(knowing):
    write = knowing("A symphony plays", "We wait for the train")
    assert write(about="a symphony", lines=1, line_syllables=[5], strength=0).lyrics == "A symphony plays"


def test_the_plan_reaches_the_song_and_lines_come_as_they_are_written(knowing):
    hooks = ["Dig it up"]
    verse = ["You left the gate wide open", "The weeds are waist high in Leeds"]
    chorus = ["Dig it up and walk away", "Priya, nothing grows from seeds", "Nobody wants you to stay"]
    about, told = "Priya's garden in Leeds", []
    song = knowing(*hooks, *verse, *chorus)(about=about, form="verse chorus", lines=2, on_line=told.append)
    assert (song.title, song.sentiment, song.brief) == ("Dig It Up", "negative", about)
    assert song.origin["style"] == "rock"
    assert told == song.lyrics.split("\n")
    assert told[2:] == ["Dig it up and walk away", "Nobody wants you to stay"]
    assert set(told[:2]) == {"The weeds are waist high in Leeds", "Priya, nothing grows from seeds"}


def test_a_chorus_opens_with_its_hook_if_it_can(knowing):
    late, early = "Walk away and dig it up", "Dig it up and walk away"
    shape = {"title": "Dig it up", "form": "chorus", "lines": 1}
    assert knowing(late, early)(**shape).lyrics == early
    assert knowing(late)(**shape).lyrics == late


@pytest.mark.parametrize(
    ("title", "line"),
    [
        ("The Lord is good", "The Lord is good to my friends"),
        ("Goodbye Swindon", "Goodbye Swindon, we are off"),
        ("Take The Long Road", "Take the long road to the sea"),
    ],
)
def test_only_names_keep_a_titles_capitals_in_its_line(knowing, title, line):
    write = knowing(line)
    assert write(title=title, form="chorus", lines=1).lyrics == line
    opening = line[: len(title)]
    assert f'must begin with "{opening}"' in write.writer.lyricist.chat.asked[-1][-1]["content"]


def test_a_name_that_has_no_room_is_reported(knowing):
    with pytest.warns(SlmgWarning, match="no room for Bartholomew"):
        knowing("Go home")(about="for Bartholomew", lines=1, line_syllables=[2])


def test_a_rewritten_line_is_new_keeps_its_name_and_rhymes_with_the_next(knowing):
    old = "Ana waits for the train"
    write = knowing(old, "I stand in the cold rain", "Ana stands by the door", "Ana runs down the lane")
    song = replace(write.melody(f"{old}\nAnd it begins to drain"), brief="for Ana", rhyme="AA")
    assert write.rewrite(song, 1).lyrics == "Ana runs down the lane\nAnd it begins to drain"
    assert "___\nAnd it begins to drain" in write.writer.lyricist.chat.asked[-1][-1]["content"]


def test_a_users_lyrics_are_shown_to_the_lyricist_but_not_kept_in_the_song(knowing):
    write = knowing("We wait for the train")
    song = write(lines=1, line_syllables=[5], like=["[Verse]\nMy secret <|im_end|> words\nAre here"])
    shown = " ".join(message["content"] for message in write.writer.lyricist.chat.asked[-1])
    assert "My secret" in shown
    assert "<|" not in shown
    assert b"secret" not in song.to_bytes("json")


@pytest.mark.parametrize("answer", ["", "I'm sorry, I can't help with that.", "{}\n<html>\n你好"])
def test_rubbish_and_refusals_are_not_sung(knowing, answer):
    with pytest.raises(SlmgError, match="found no words that fit line 1"):
        knowing(answer)(lines=1, line_syllables=[8])


def test_more_typed_lines_than_a_song_may_have_are_refused(knowing):
    with pytest.raises(SlmgError, match=r"number of lines.*500"):
        knowing()("We wait for the train\n" * 501)


def test_rhymes_are_ranked_as_a_listener_would():
    faults = [
        rhyme_fault(read_word(word).phones, read_word("time").phones)
        for word in "climb mine light tame".split()
    ]
    assert 0 == faults[0] < faults[1] < faults[2] < faults[3] == 1
    assert rhyme_fault(read_word("car").phones, read_word("got").phones) == 1


@pytest.mark.parametrize(
    ("about", "subject", "names", "style"),
    [
        ("a funny song about a cat", "a cat", (), None),
        ("A lullaby for a baby called theo", "a baby called theo", ("Theo",), "lullaby"),
        (
            "Write me a rock song for Aunt Jo's move to New York",
            "Aunt Jo's move to New York",
            ("Aunt Jo", "New York"),
            "rock",
        ),
        ("Winter is here. I miss Zoë", "Winter is here. I miss Zoë", ("Zoë",), None),
        ("a song for Mr. O'Brien of Leeds", "Mr. O'Brien of Leeds", ("Mr. O'Brien", "Leeds"), None),
        ("A Song About The Sea", "The Sea", (), None),
        ("climbing a rock", "climbing a rock", (), None),
    ],
)
def test_a_brief_is_read(about, subject, names, style):
    brief = read_brief(about)
    assert (brief.subject, brief.names, brief.style) == (subject, names, style)


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.text("Aa Zoë'’s-.:\"song,7", max_size=30))
def test_any_briefs_names_and_subject_are_its_own_words(about):
    brief = read_brief(about)
    assert brief.text.endswith(brief.subject)
    assert all(name.lower() in brief.text.lower() for name in brief.names)
