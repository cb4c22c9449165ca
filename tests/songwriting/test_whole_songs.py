"""Form, metre, cadence and chords; setting a lyric; and rewriting."""

from dataclasses import replace
from operator import eq
from statistics import fmean
from unittest.mock import Mock

import pytest
from made_songs import line_lengths, syllable_count

from slmg_hf import SlmgError, SlmgWarning, pipeline, read_songs
from slmg_hf.music.key import Key
from slmg_hf.research.evaluation import melody_measures
from slmg_hf.text import parse_lyric

POEM = """Harbour Lights

Verse 1:
Am        F
The ferry leaves at 9 o'clock,
And Siobhán's on the pier;

[Chorus]
Carry me over the water (x2)

Verse 2:
The gulls are turning, one by one, above the empty rusting cranes and over the salt-white harbour wall
Till morning finds us here.

[Chorus]
"""
WALTZ = """Lanterns are swinging above the canal
Music is drifting away
Nobody hurries and nobody calls
Evening is ending the day"""


def tune(lines):
    return [(note.pitch, note.start - lines[0][0].start) for line in lines for note in line]


@pytest.fixture(scope="module")
def songs(write):
    return write(
        "city lights", sentiment="negative", form="verse chorus verse chorus bridge", seed=0, count=4
    )


@pytest.fixture(scope="module")
def short(write):
    return write("hold the door", sentiment="positive", seed=1)


def test_a_chorus_returns_and_lifts_and_verses_share_a_tune(songs):
    lifts, shared = [], []
    for song in songs:
        assert [section.name for section in song.sections] == ["verse", "chorus", "verse", "chorus", "bridge"]
        assert (song.sections[2].tune_from, song.sections[3].repeats) == (0, 1)
        first, chorus, second, again = (song.lines[at : at + 4] for at in range(0, 16, 4))
        assert (tune(chorus), song.words[4:8]) == (tune(again), song.words[12:16])
        assert song.words[:4] != song.words[8:12]
        lifts.append(fmean(pitch for pitch, _ in tune(chorus)) - fmean(pitch for pitch, _ in tune(first)))
        pitches = ([n.pitch for line in verse for n in line if n.syllable] for verse in (first, second))
        shared += map(eq, *pitches)
    assert min(lifts) > 0
    assert fmean(lifts) > 2
    assert fmean(shared) > 0.9


def test_a_short_line_keeps_the_bars_of_the_long_one_whose_tune_it_shares(write):
    lyric = "[Verse]\nGo home\nIt is late\n[Verse]\nAnd the road is winding away from the town\nIt is dark"
    for song in write.melody(lyric, style="hymn", seed=0, count=6, b3=1):
        bars = [int(line[0].start / 4 + 0.5) for line in song.lines]
        assert bars[1] - bars[0] == bars[3] - bars[2] >= 2


def test_the_song_ends_at_home_on_a_bar_line(songs):
    for song in songs:
        assert melody_measures.ends_on_tonic(song)
        assert song.chords[-1].symbol.startswith(Key.parse(song.key).tonic_name + "m")
        assert song.notes[-1].end % song.bar_length == 0


def test_a_lyric_is_set_as_typed(write):
    song = write.melody(POEM, seed=0)
    chorus = ["Carry me over the water"] * 2
    rows = POEM.split("\n")
    assert song.lyrics.split("\n") == [*rows[4:6], *chorus, *rows[11:13], *chorus]
    assert song.words == [[word.text for word in line.words] for line in parse_lyric(song.lyrics)]
    assert (song.title, [each.name for each in song.sections]) == ("Harbour Lights", ["verse", "chorus"] * 2)


def test_the_mood_is_read_from_the_words(write):
    assert write.melody("I cry alone, so sad and cold").key.endswith("minor")
    assert write.melody("Happy, happy, lovely day").key.endswith("major")


def test_the_melody_follows_given_chords(write):
    songs = write.melody(WALTZ, chords="Am F C E7", seed=0, count=3)
    assert {song.key for song in songs} == {"A minor"}
    assert [(chord.symbol, chord.start) for chord in songs[0].chords[1:4]] == [
        (symbol, songs[0].chords[0].start + 4 * bar) for bar, symbol in enumerate(["F", "C", "E7"], start=1)
    ]
    assert fmean(each for song in songs for each in melody_measures.chord_tones(song)) > 0.62


def test_options_override_the_mood(write):
    song = write("hello", sentiment="negative", key="Eb", tempo=140, voice="bass", seed=0)
    assert (song.key, song.tempo) == ("Eb major", 140)
    assert all(44 <= note.pitch <= 60 for note in song.notes)


@pytest.mark.parametrize(("style", "tracks"), [("pop", 3), ("ballad", 3), ("pad", 3), ("none", 1)])
def test_the_accompaniment_has_tracks_of_its_own(write, style, tracks):
    song = write("hello", lines=1, accompaniment=style, seed=0)
    instruments = song.to_pretty_midi().instruments
    assert (len(instruments), len(instruments[0].notes)) == (tracks, len(song.notes))


@pytest.mark.parametrize("extension", ["mid", "kar", "musicxml", "mxl", "abc", "json"])
def test_a_written_song_survives_every_format(songs, tmp_path, extension):
    songs[0].save(tmp_path / f"song.{extension}")
    [again] = read_songs(tmp_path / f"song.{extension}")
    assert (again.notes, again.chords, again.key) == (songs[0].notes, songs[0].chords, songs[0].key)


def test_new_words_leave_the_notes_alone(write, short):
    sung = [note for note in short.notes if note.syllable]
    held = [replace(note, syllable="") if note is sung[1] else note for note in short.notes]
    wordless = [replace(note, syllable="", word=0) for note in short.notes]
    for notes, syllables in ((held, len(sung) - 1), (wordless, len(held))):
        song = write.lyrics(replace(short, notes=notes, lyrics=""), seed=2)
        assert tune(song.lines) == tune(short.lines)
        assert syllable_count(song) == syllables
        assert song.words == [line.split() for line in song.lyrics.split("\n")] != short.words


@pytest.mark.parametrize("part", ["words", "tune", "both"])
def test_rewriting_keeps_the_other_lines(write, short, part):
    song = write.rewrite(short, [2, 3], part, seed=7)
    for at, (old, new) in enumerate(zip(short.lines, song.lines, strict=True)):
        assert (short.words[at] != song.words[at]) == (at in (1, 2) and part != "tune")
        assert (tune([old]) != tune([new])) == (at in (1, 2) and part != "words")
    assert song.chords == short.chords


def test_a_rewritten_line_never_has_its_old_tune(write):
    song = write.melody("Go home\nIt is late", seed=0)
    for new in write.rewrite(song, [1, 2], "tune", seed=0, count=20, b3=1):
        for lines in zip(song.lines, new.lines, strict=True):
            assert len({tuple(note.pitch for note in line) for line in lines}) == 2


def test_a_rewritten_chorus_is_the_same_each_time(write, songs):
    song = write.lyrics(songs[0], seed=0, b3=2)
    assert song.words[4:8] == song.words[12:16] != songs[0].words[4:8]


def test_rewriting_can_change_the_key(write):
    song = write.rewrite(write("hello", key="C", chords="C G/B Am F", seed=0), [1], key="D")
    assert [chord.symbol for chord in song.chords[:4]] == ["D", "A/C#", "Bm", "G"]
    assert melody_measures.ends_on_tonic(song)


def test_an_included_word_stands_anywhere_in_its_line(write):
    songs = write("we walk", include=["tonight", "the river"], line_syllables=[8, 7], seed=0, count=12)
    lines = [f" {line} " for song in songs for line in song.lyrics.split("\n")]
    for wanted in (" tonight ", " the river "):
        assert all(wanted in f" {' '.join(song.lyrics.split())} " for song in songs)
        assert sum(line.find(wanted) > 0 for line in lines) >= 6
    assert {tuple(line_lengths(song)) for song in songs} == {(8, 7, 8, 7)}


def test_a_list_is_one_search_and_gives_the_songs_that_single_calls_do(write, monkeypatch):
    texts, options = ["rain", "", "under the old oak tree we wait\nand"], {"lines": 2, "seed": 3}
    singly = [write(text, sentiment="negative", count=2, **options) for text in texts]
    search = Mock(wraps=write.model.search)
    monkeypatch.setattr(write.model, "search", search)
    assert write(texts, sentiment="negative", count=2, **options) == singly
    assert search.call_count == 1
    assert len({song.origin["seed"] for song in write(["hi"] * 3, syllables=2)}) > 1
    assert write([]) == []


def test_a_pipelines_defaults_reach_every_task(short):
    write = pipeline("slmg-transformer", tempo=50, b3=1)
    songs = write(lines=1), write.melody("hello"), write.rewrite(short, 1), write(lines=1, tempo=60)
    assert [song.tempo for song in songs] == [50, 50, 50, 60]


def test_an_option_for_words_is_not_silently_lost_on_a_tune(write, short):
    with pytest.warns(SlmgWarning, match="include is for new words"):
        write.rewrite(short, [1], "tune", include="moon")


def test_a_line_that_is_not_there_is_an_error(write, short):
    with pytest.raises(SlmgError, match="from 1 to 4, not 5"):
        write.rewrite(short, [5])
