"""What a song has by default."""

import random
from concurrent.futures import ThreadPoolExecutor
from statistics import fmean

import numpy as np
import pytest
import torch
from made_songs import line_lengths, syllable_count

import slmg_hf
from slmg_hf import SlmgError, SlmgWarning
from slmg_hf.music.key import Key
from slmg_hf.text import parse_lyric, plain_words, read_word
from slmg_hf.text.unwanted import is_unwanted
from slmg_hf.text.word import CLINGING_WORDS


@pytest.fixture(scope="module")
def many(write):
    return {mood: write("the", sentiment=mood, seed=0, count=16) for mood in ("positive", "negative")}


@pytest.mark.parametrize(
    "text",
    [
        "I have a dream",
        "Don’t go, Siobhan!",
        "“Route 66,” she said",
        "ROCK & ROLL",
        "café déjà-vu",
        "[PAD] <b>me</b>",
        "I ❤ NYC",
    ],
)
def test_a_song_starts_with_the_words_as_typed(write, text):
    song = write(text, syllables=25, seed=0)
    assert song.lyrics.startswith(text)
    assert syllable_count(song) == 25
    assert [note.syllable for note in song.notes if note.syllable] == [
        syllable for line in parse_lyric(song.lyrics) for word in line.words for syllable in word.syllables
    ]


@pytest.mark.parametrize("seed", range(12))
def test_any_length_is_met_exactly(write, seed):
    rng = random.Random(seed)
    text = rng.choice(["", "go", "under the old oak tree", "one line.\nand another", "hey!"])
    syllables = rng.randint(max(1, sum(line.syllables for line in parse_lyric(text))), 14 + seed)
    song = write(text, syllables=syllables, seed=seed, b3=2)
    assert syllable_count(song) == syllables
    assert song.lyrics.startswith(text)


def test_lines_and_their_syllables(write):
    assert len(write("rain", lines=3, seed=0).lines) == 3
    assert line_lengths(write("rain", line_syllables=[5, 7, 5], seed=0)) == [5, 7, 5]
    song = write("rain", syllables=20, lines=2, seed=0)
    assert (syllable_count(song), len(song.lines)) == (20, 2)


@pytest.mark.parametrize(
    ("text", "options", "cause"),
    [
        ("こんにちは", {}, "cannot sing"),
        ("🎵🎵", {}, "no words"),
        ("I have a dream", {"syllables": 3}, "more than the 3"),
        ("a\nb\nc", {"lines": 2}, "more than the 2"),
        ("la " * 6000, {}, "limit"),
        (7, {}, "must be text"),
        ("hi", {"sentiment": "happy"}, "positive or negative"),
        ("hi", {"syllables": 10**9}, "syllables must be"),
        ("hi", {"syllables": 2.5}, "whole number"),
        ("hi", {"strength": float("nan")}, "strength must be"),
        ("hi", {"count": 0}, "count must be"),
        ("hi", {"key": "H"}, "key must"),
        ("hi", {"form": "verse solo"}, "a section in form"),
        ("hi", {"about": "trains"}, "needs a lyricist"),
        ("hi", {"sylables": 9}, "no option 'sylables'"),
    ],
    ids=lambda value: str(value)[:24],
)
def test_a_mistake_gets_a_clear_error(write, text, options, cause):
    with pytest.raises(SlmgError, match=cause):
        write(text, **options)


def test_another_language_gets_a_warning(write):
    with pytest.warns(SlmgWarning, match="English"):
        write("je suis dans la maison", lines=1)


def test_the_shipped_weights_follow_the_sentiment(many, hub):
    annotator = slmg_hf.SlmgAnnotator.from_pretrained()
    positive, negative = (
        annotator.positive_probability([song.lyrics for song in each]) for each in many.values()
    )
    assert sum(each > 0.5 for each in positive) >= 14
    assert sum(each < 0.5 for each in negative) >= 14


def test_the_classifier_reads_plain_sentiment(write):
    texts = [
        "what a wonderful happy day",
        "I am so sad and lonely",
        "you make me smile",
        "the pain hurts, I cry",
    ]
    assert [each > 0.5 for each in write.bundle.classifier.positive_probability(texts)] == [
        True,
        False,
    ] * 2


def test_words_are_real_and_do_not_loop_or_dangle(many):
    for song in many["positive"] + many["negative"]:
        words = plain_words(song.lyrics)
        trigrams = list(zip(words, words[1:], words[2:], strict=False))
        assert all(not read_word(word).is_guessed for word in words)
        assert len(set(trigrams)) == len(trigrams)
        assert not {plain_words(line)[-1] for line in song.lyrics.split("\n")} & CLINGING_WORDS


def test_a_rhyme_scheme_holds(write):
    ends = [[read_word(line[-1]) for line in song.words] for song in write(rhyme="ABAB", seed=0, count=8)]
    pairs = [(each[at], each[at + 2]) for each in ends for at in (0, 1)]
    assert fmean(one.rhyme == other.rhyme and one.plain != other.plain for one, other in pairs) > 0.85


def test_a_word_rhymes_with_one_that_holds_its_letters_but_not_with_its_own_compound(write):
    rules = write.bundle.word_rules
    for word, other, is_allowed in (("rain", "train", True), ("night", "tonight", False)):
        scores = rules.ending(int(rules.last_sounds[rules.ids[word]]), word, 60, False)
        assert np.isfinite(scores[rules.ids[other]]) == is_allowed


def test_melodies_keep_mostly_to_their_key_and_always_to_a_singable_range(many):
    songs = many["positive"] + many["negative"]
    assert fmean(note.pitch % 12 in Key.parse(song.key).scale for song in songs for note in song.notes) > 0.9
    assert all(54 <= note.pitch <= 73 for song in songs for note in song.notes)


def test_sentiment_sets_the_mode_and_tempo(many):
    assert {song.key.split()[1] for song in many["positive"]} == {"major"}
    assert {song.key.split()[1] for song in many["negative"]} == {"minor"}
    assert min(song.tempo for song in many["positive"]) > max(song.tempo for song in many["negative"])


def test_profanity_comes_only_when_asked(write, processor):
    lexicon = processor.tokenizer.lexicon
    rude = [
        spelling[0]
        for word, spelling in zip(lexicon.words, lexicon.spellings, strict=True)
        if word in ("damn", "shit")
    ]

    def urge(input_ids, scores):
        return scores.index_add(1, torch.tensor(rude), torch.full((len(scores), len(rude)), 30.0))

    def has_any(**options):
        output = write.model.generate(logits_processor=[urge], lines=1, seed=0, **options)
        return any(map(is_unwanted, plain_words(processor.batch_decode(output)[0].lyrics)))

    assert rude
    assert not has_any()
    assert has_any(explicit=True)
    assert write("damn you", lines=1).lyrics.startswith("damn you")


def test_a_seed_gives_its_song_again_and_others_differ(write, many):
    song = many["positive"][3]
    assert song.origin == {
        "model": "slmg-transformer",
        "sentiment": "positive",
        "seed": 3,
    }
    assert write("the", sentiment="positive", seed=3) == song
    assert len({each.lyrics for each in many["positive"]}) == 16


def test_a_tune_does_not_depend_on_its_batch_or_its_thread(write, monkeypatch):
    lyric = "la la la la la la\n" * 2
    alone = [write.melody(lyric, seed=seed) for seed in range(9)]
    monkeypatch.setattr(torch, "get_num_threads", lambda: 2)
    assert write.melody(lyric, seed=0, count=9) == alone


def test_threads_share_a_pipeline_and_global_randomness_is_left_alone(write):
    states = random.getstate(), np.random.get_state()[1].tolist(), torch.get_rng_state().tolist()
    with ThreadPoolExecutor(4) as pool:
        songs = list(
            pool.map(lambda seed: write("we", sentiment="negative", syllables=10, seed=seed), range(4))
        )
    assert songs == [write("we", sentiment="negative", syllables=10, seed=seed) for seed in range(4)]
    assert states == (random.getstate(), np.random.get_state()[1].tolist(), torch.get_rng_state().tolist())


@pytest.mark.parametrize(("word", "is_sung"), [("tv", False), ("dj", False), ("ok", False), ("hmm", True)])
def test_initials_are_not_sung_as_a_word(model, processor, word, is_sung):
    lexicon = processor.tokenizer.lexicon
    tokens = list(lexicon.spellings[lexicon.word_ids[word]])

    def insist(input_ids, scores):
        scores[:, tokens] += 50
        return scores

    output = model.generate(syllables=5, seed=0, logits_processor=[insist])
    assert (word in processor.batch_decode(output)[0].lyrics.lower().split()) == is_sung


def test_generate_and_the_pipeline_place_an_included_word_alike(write, model, processor):
    options = {"include": "river", "lines": 3, "seed": 3}
    [generated] = processor.batch_decode(model.generate(**processor("hello", return_tensors="pt"), **options))
    assert generated.notes == write("hello", **options).notes
    assert "river" in generated.lyrics.lower()


def test_a_rewrite_keeps_how_the_song_is_sung_and_played(write):
    song = write.melody("The boat is late\nSiobhan is home", say={"Siobhan": "shiv-AWN"}, accompaniment="pad")
    rewritten = write.rewrite(song, 1, seed=0)
    assert (rewritten.say, rewritten.accompaniment) == ({"Siobhan": "shiv-AWN"}, "pad")


def test_sections_know_which_earlier_one_they_repeat_or_take_their_tune_from(write):
    song = write(form="verse chorus verse chorus", lines=1, seed=0)
    links = [(section.repeats, section.tune_from) for section in song.sections]
    assert links == [(None, None), (None, None), (None, 0), (1, None)]
