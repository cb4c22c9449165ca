"""How words are divided, stressed and said, and how a song keeps that."""

import json
import re
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from slmg_hf import Note, SlmgError, Song
from slmg_hf.cli import main
from slmg_hf.text import continued, looks_foreign, parse_lyric, read_word
from slmg_hf.text.dictionary import listed_words
from slmg_hf.text.homographs import _homograph, in_context, is_homograph
from slmg_hf.text.lexicon import SPECIAL_TOKENS, STRONG, WEAK, Lexicon
from slmg_hf.text.phones import is_syllable
from slmg_hf.text.sounds import with_sounds


def words_of(text, say=None):
    return [word for line in parse_lyric(text, say) for word in line.words]


def bare(sounds):
    return re.sub(r"\d", "", " - ".join(sounds))


def song_of(text, **fields):
    """From words whose syllables have a · between them."""
    written = [(each, at) for at, word in enumerate(text.split()) for each in word.split("·")]
    return Song([Note(each, 60, start, 1, word) for start, (each, word) in enumerate(written)], **fields)


def sounds_of(song):
    return [note.sounds for note in with_sounds(song).notes]


@pytest.mark.parametrize(
    ("line", "word", "sounds"),
    [
        ("close your eyes", "close", "K L OW1 Z"),
        ("close to you", "close", "K L OW1 S"),
        ("hold you close", "close", "K L OW1 S"),
        ("when you close the door", "close", "K L OW1 Z"),
        ("so close no matter how", "close", "K L OW1 S"),
        ("it brings her to tears", "tears", "T IH1 R Z"),
        ("I should've read the signs", "read", "R EH1 D"),
        ("she can wound you", "wound", "W UW1 N D"),
        ("use it well", "use", "Y UW1 Z"),
        ("it's no use", "use", "Y UW1 S"),
        ("wind the clock", "wind", "W AY1 N D"),
        ("gone with the wind", "wind", "W IH1 N D"),
        ("live on stage", "live", "L AY1 V"),
        ("we live on love", "live", "L IH1 V"),
        ("the bass is loud", "bass", "B EY1 S"),
        ("a perfect day", "perfect", "P ER1 F IH2 K T"),
        ("an old record", "record", "R EH1 K ER0 D"),
        ("I will record it", "record", "R AH0 K AO1 R D"),
        ("I have read it", "read", "R EH1 D"),
        ("love will tear us apart", "tear", "T EH1 R"),
        ("the end", "the", "DH IY0"),
        ("plan A", "a", "EY1"),
        ("Am I A Fool", "a", "AH0"),
    ],
)
def test_a_word_is_said_as_its_line_calls_for(line, word, sounds):
    assert [" ".join(each.phones) for each in words_of(line) if each.plain == word] == [sounds]


@pytest.mark.parametrize(
    ("text", "sounds"),
    [
        ("blessèd", "B L EH - S IH D"),
        ("banishèd", "B AE - N IH - SH IH D"),
        ("heav'n", "HH EH V N"),
        ("wand'ring", "W AA N - D R IH NG"),
        ("pow'r", "P AW R"),
        ("e'en", "IY N"),
        ("lov'd", "L AH V D"),
        ("possest", "P AH - Z EH S T"),
        ("leadeth", "L IY - D AH TH"),
        ("nothin", "N AH - TH IH N"),
        ("didnt", "D IH - D AH N T"),
        ("looove", "L AH V"),
        ("goood", "G UH D"),
        ("nooooo", "N OW"),
        ("babyyy", "B EY - B IY"),
        ("lo-o-ove", "L AH - AH - AH V"),
        ("sha-la-la", "SH AA - L AA - L AA"),
        ("lalala", "L AA - L AA - L AA"),
        ("b-b-baby", "B AH - B AH - B EY - B IY"),
        ("fi-re", "F AY - ER"),
        ("ev-er-y", "EH - V ER - IY"),
        ("to-night", "T AH - N AY T"),
        ("L-O-V-E", "EH L - OW - V IY - IY"),
        ("U.S.A.", "Y UW - EH S - EY"),
        ("3am", "TH R IY - EY - EH M"),
        ("colour", "K AH - L ER"),
        ("snorflake", "S N AO R - F L EY K"),
        ("c\u0430m\u0435", "K EY M"),
    ],
)
def test_spellings_of_poets_and_singers(text, sounds):
    assert bare(each for word in words_of(text) for each in word.sounds) == sounds


@pytest.mark.parametrize(
    ("typed", "sung"),
    [
        ("$4.50", "four fifty"),
        ("$1 or £0.05", "one dollar or five pence"),
        ("$2.5m", "two point five million dollars"),
        ("5€", "five euros"),
        ("9:05", "nine oh five"),
        ("3:30, then 9:00", "three thirty, then nine o'clock"),
        ("11:15 p.m.", "eleven fifteen P M"),
        ("½", "half"),
        ("2½ or 3/4", "two and a half or three quarters"),
        ("24/7", "twenty four seven"),
        ("#1", "number one"),
        ("the 80s", "the eighties"),
        ("-5°", "minus five degrees"),
        ("World War II", "World War two"),
        ("Henry VIII", "Henry the eighth"),
        ("MIX it, I did", "MIX it, I did"),
        ("Henry V", "Henry the fifth"),
        ("7-Eleven", "seven Eleven"),
        ("Jr.", "Junior"),
        ("call the dr to Elm Dr", "call the doctor to Elm Drive"),
        ("main st in st louis", "main street in saint louis"),
        ("six ft under, ft. Ann", "six feet under, featuring Ann"),
        ("I miss you, Jan. You left on Jan. 5th", "I miss you, Jan. You left on January fifth"),
        ("Dr. Lee of Elm St.", "Doctor Lee of Elm Street"),
        ("St. Louis", "Saint Louis"),
        ("Ave Maria", "Ave Maria"),
        ("back to LA", "back to L A"),
        ("LA LA LA", "LA LA LA"),
    ],
)
def test_what_is_not_written_in_words_is_sung_in_words(typed, sung):
    [line] = parse_lyric(typed)
    assert (line.text, " ".join(word.text for word in line.words)) == (typed, sung)


@pytest.mark.parametrize(
    "divided",
    """ket·tle's gar·den·ing dark·ness fish·er·man dif·ferent·ly should·'ve could·n't some·one run·ning
    dream·ing heav·en to·mor·row lone·ly de·sire""".split(),
)
def test_hyphens_are_where_a_dictionary_has_them(divided):
    assert "·".join(read_word(divided.replace("·", "")).syllables) == divided


def test_a_homograph_is_divided_as_it_is_said():
    assert [word.syllables for word in words_of("I record a record")][1::2] == [
        ("re", "cord"),
        ("rec", "ord"),
    ]


def test_a_letter_of_another_alphabet_is_named():
    with pytest.raises(SlmgError, match="cyrillic small letter zhe"):
        parse_lyric("the rain caжe down")


def test_a_guessed_word_has_sounds_and_a_rhyme_but_is_not_taken_for_english():
    word = read_word("zorblight")
    assert (word.is_guessed, word.rhyme, word.stress[0]) == (True, read_word("night").rhyme, 1)
    assert looks_foreign(parse_lyric("quando scende notte sul mare"))


def test_say_decides_before_context_and_abbreviations():
    words = words_of("Dr Siobhan's, wind the clock", {"dr": "DRYV", "Siobhan": "shiv-AWN", "wind": "wihnd"})
    assert [" ".join(word.phones) for word in words[:3]] == ["D R AY1 V", "SH IH0 V AO1 N Z", "W IH1 N D"]


def test_words_that_a_model_adds_are_context_for_those_typed():
    line = continued(parse_lyric("Close")[0], ["the", "family", "door"], [1, 2, 1])
    assert (line.words[0].sounds, line.syllables) == (("K L OW1 Z",), 5)


@pytest.mark.parametrize(
    ("written", "sounds"),
    [
        ("Riv·er,", "R IH - V ER"),
        ("ev·ery", "EH V - R IY"),
        ("ev·er·y", "EH - V ER - IY"),
        ("flower", "F L AW R"),
        ("de·si·re", "D IH - Z AY - ER"),
        ("bless·ed", "B L EH - S IH D"),
        ("heav·'n", "HH EH - V AH N"),
        ("lo·ve", "L AH - AH V"),
        ("wind the clock", "W AY N D - DH AH - K L AA K"),
        ("T·V & 2", "T IY - V IY - AE N D - T UW"),
        ("歌", "L AA"),
    ],
)
def test_a_song_from_elsewhere_gets_sounds_for_its_own_syllables(written, sounds):
    song = song_of(written)
    assert bare(sounds_of(song)) == sounds
    assert with_sounds(song).words == song.words


def test_stored_sounds_stay_unless_their_word_is_changed_or_respelt():
    def edited(song, **changes):
        return replace(song, notes=[replace(song.notes[0], **changes), *song.notes[1:]], lyrics="")

    song = with_sounds(song_of("close to you"))
    assert sounds_of(edited(song, sounds="K L OW1 Z"))[0] == "K L OW1 Z"
    assert sounds_of(edited(song, sounds="K L UW1 SH"))[0] == "K L UW1 SH"
    assert sounds_of(edited(song, syllable="near"))[0] == "N IH1 R"
    assert sounds_of(replace(song, say={"you": "yoh"}))[2] == "Y OW1"
    with pytest.raises(SlmgError, match="note 1 has the sounds 'kloze'"):
        with_sounds(edited(song, sounds="kloze"))


def test_convert_shows_the_sounds(tmp_path):
    (tmp_path / "in.abc").write_text("X:1\nM:4/4\nL:1/4\nK:C\nC D E F|\nw:close your eyes_\n")
    main(["convert", str(tmp_path / "in.abc"), "-o", str(tmp_path / "out.json")])
    notes = json.loads((tmp_path / "out.json").read_text())["notes"]
    assert [note.get("sounds", "") for note in notes] == ["K L OW1 Z", "Y AO1 R", "AY1 Z", ""]


def test_a_checkpoint_keeps_the_tokens_that_it_learnt():
    lexicon = Lexicon([*SPECIAL_TOKENS, "ˈdar-", "kness"], {"darkness": ["AH S", "ˈdar-", "kness"]})
    spelt = lexicon.spell(read_word("Darkness,"))
    assert [(lexicon.tokens[each.token], each.stress) for each in spelt] == [
        ("ˈdar-", STRONG),
        ("kness", WEAK),
    ]


def test_every_homograph_has_two_ways():
    for word in filter(is_homograph, listed_words()):
        assert in_context(word, [], [], []) == read_word(word).phones
        assert len({_homograph(word).usual, _homograph(word).other}) == 2


def test_every_short_word_of_the_dictionary_can_be_sung():
    for word in (read_word(text) for text in listed_words() if len(text) <= 3):  # some have no vowel there
        assert all(is_syllable(tuple(each.split())) for each in word.sounds)


LETTERS = "abcdeghilmnoqrstuwxyAIVX'èé-.<1$:/"


@settings(max_examples=200, derandomize=True, database=None, deadline=None)
@given(st.lists(st.text(LETTERS, min_size=1, max_size=7), min_size=1, max_size=4))
def test_any_written_syllable_gets_one_vowel(written):
    assert all(is_syllable(tuple(each.split())) for each in sounds_of(song_of("·".join(written))))


@settings(max_examples=300, derandomize=True, database=None, deadline=None)
@given(st.text(LETTERS, min_size=1, max_size=12), st.none() | st.integers(1, 5))
def test_any_word_has_one_vowel_in_each_syllable_and_no_more_than_asked(text, count):
    word = read_word(text, count)
    assert "".join(word.syllables) == text
    assert len(word.syllables) == len(word.sounds) == len(word.stress) <= (count or len(text))
    assert all(is_syllable(tuple(each.split())) for each in word.sounds)
