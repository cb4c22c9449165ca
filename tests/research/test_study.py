"""`slmg study`: how a study is made, and its results."""

import csv
import json
import socket
import sqlite3
import subprocess
import sys
from collections import Counter
from contextlib import closing
from dataclasses import astuple, replace
from random import Random

import pytest
from made_songs import made_song
from study_visits import ANYTHING, free_port, send, take, visitor
from transformers import set_seed

from slmg_hf import Note, SlmgAbcConfig, SlmgForAbcGeneration, Song
from slmg_hf.research.evaluation.intervals import crossed_mean, crossed_percentage
from slmg_hf.research.study import server
from slmg_hf.research.study.design import Candidate, Design, deal
from slmg_hf.research.study.store import Study
from slmg_hf.research.study.systems import make_pieces


@pytest.fixture
def make(slmg, monkeypatch):
    """Run the command up to where it would serve."""
    monkeypatch.setattr(server, "serve", lambda study, listening: None)
    return lambda *arguments: slmg("study", "--port", free_port(), *arguments)


def query(folder, sql):
    with closing(sqlite3.connect(folder / "study.sqlite")) as database:
        return database.execute(sql).fetchall()


def test_odd_shares_even_out_within_a_listener_and_over_listeners():
    kinds = [(system, mood) for system in "ab" for mood in ("positive", "negative", None) for _ in range(5)]
    dealt = Counter()
    for seed in range(10):
        hand = deal([Candidate(at, *kind, dealt[at]) for at, kind in enumerate(kinds)], 7, Random(seed))
        assert Counter(kinds[at][0] for at in hand) == {"a": 3, "b": 3}
        assert Counter(kinds[at][1] for at in hand) == {"positive": 3, "negative": 3}
        dealt.update(hand)
    assert list(dealt.values()) == [3] * 20


def test_the_results_are_the_thesis_tables(study, pieces, slmg):
    assert slmg("study", "--results")[0] == 0  # before anyone has answered
    for rating, melody in (("1", "positive"), ("3", "positive"), ("5", "negative")):

        def answer(piece, rating=rating, melody=melody):
            return {
                "words": piece.song.sentiment,
                "melody": melody,
                "fit": rating if piece.system == "alpha" else "5",
            }

        take(visitor(study), pieces, answer)
    client = visitor(study)
    send(client, client.get("/"), musicianship="1")
    light = "import sys, slmg_hf.cli as c; c.main(['study', '--json']); assert 'torch' not in sys.modules"
    lines = subprocess.run(
        [sys.executable, "-c", light], stdout=subprocess.PIPE, check=True
    ).stdout.splitlines()
    tables = {each["name"]: each["table"] for each in map(json.loads, lines)}
    assert [row["Listeners"] for row in tables["Listeners"].values()] == [4, 3]
    assert tables["Listeners"]["Began"]["Average musicianship"] == 2.5
    accuracy = [round(row["beta"]["value"]) for row in tables["Table 5.5"].values()]
    assert accuracy == [100, 100, 67, 33]
    fit = tables["Table 5.6"]["How well does the melody fit the words?"]
    # Resampling the six answers, and not the three listeners, would give a narrower interval.
    assert fit == {"1": 2, "2": 0, "3": 2, "4": 0, "5": 2, "Average": {"value": 3, "low": 1, "high": 5}}
    page = slmg("study", "--results")[1]
    assert "| How well does the melody fit the words? | 0 | 0 | 0 | 0 | 6 | 5 |" in page
    assert "| Positive lyrics | 100 (34.2 to 100) | 100 (34.2 to 100) |" in page  # of only two songs each
    # The first two listeners had different songs, so the third disagreed with one of them on each: a tie.
    assert [tables["Kaur and Rahurkar"]["alpha"][name] for name in ("Songs", "Matched")] == [4, 1]


def test_an_interval_allows_for_other_listeners_and_for_other_songs():
    """Ten listeners who agree about four songs are evidence of four trials, and so are four about ten."""
    many, few = [at // 4 for at in range(40)], [at % 4 for at in range(40)]
    for listeners, songs in ((many, few), (few, many)):
        found = crossed_mean([2, 3, 3, 4] * 10, listeners, songs, (1, 5))
        assert astuple(found) == pytest.approx((3, 1.701, 4.299), abs=0.001)  # Student's, for 2, 3, 3 and 4
        found = crossed_percentage([True, False] * 20, listeners, songs)
        assert (found.value, found.low < 15, found.high > 85) == (50, True, True)
    alone = crossed_percentage([True] * 80 + [False] * 20, range(100), range(100))
    assert astuple(alone) == pytest.approx((80, 71.1, 86.7), abs=0.3)  # Wilson's, for 80 of 100


def test_the_answers_open_in_a_spreadsheet(tmp_path, study_folders, pieces, slmg):
    study = Study(tmp_path / "my-study")
    study.make(Design(songs=study_folders), [piece._replace(system="=1+1, é") for piece in pieces[:2]])
    take(visitor(study), pieces)
    client = visitor(study)
    send(client, send(client, client.get("/"), musicianship="5"))
    first, second, unfinished = csv.DictReader(slmg("study", "--csv")[1].splitlines())
    assert first.items() >= {"listener": "1", "place": "1", "system": "'=1+1, é", **ANYTHING}.items()
    assert ({first["song"], second["song"]}, second["place"]) == ({"1", "2"}, "2")
    assert [unfinished[name] for name in ("musicianship", "melody", "words")] == ["5", "positive", ""]


def test_a_study_that_is_served_again_keeps_its_songs_and_answers(make, study_folders, tmp_path):
    options = ["--songs", study_folders[0], "--count", 2, "--lines", 1]
    assert make(*options)[0] == 0
    client = visitor(study := Study(tmp_path / "my-study"))
    send(client, send(client, client.get("/")))
    before = study.path.read_bytes()
    assert make(*options)[0] == make()[0] == 0
    assert make("--songs", study_folders[1]) == (
        1,
        "",
        "slmg: my-study: was made with another --songs: leave it out, or name a new folder\n",
    )
    assert study.path.read_bytes() == before
    query(tmp_path / "my-study", "PRAGMA user_version = 2")
    assert "newer version" in make()[2]


def test_models_write_or_set_the_songs_beside_real_ones(make, corpus, tmp_path):
    assert (
        make("written", "--model", "slmg-transformer", "--corpus", corpus, "--count", 2, "--lines", 1)[0] == 0
    )
    kinds = query(tmp_path / "written", "SELECT DISTINCT system, sentiment FROM songs")
    assert {("slmg-transformer", "positive"), ("slmg-transformer", "negative")} < set(kinds)
    assert {system for system, sentiment in kinds if sentiment} == {"slmg-transformer", corpus.name}
    lyrics = query(tmp_path / "written", "SELECT json_extract(song, '$.lyrics') FROM songs")
    assert all(text[0].isupper() for (text,) in lyrics)  # the corpus's lower case would give it away
    (tmp_path / "lyrics/negative").mkdir(parents=True)
    (tmp_path / "lyrics/negative/ironic.txt").write_text("Oh, what a lovely day!\nI love you so\nNot sung")
    assert make("set", "--model", "slmg-transformer", "--lyrics", "lyrics", "--lines", 2)[0] == 0
    [(sentiment, song)] = query(tmp_path / "set", "SELECT sentiment, song FROM songs")
    assert (sentiment, json.loads(song)["lyrics"]) == ("negative", "Oh, what a lovely day!\nI love you so")
    assert json.loads(song)["key"].endswith("major")  # the model was not told the label


def test_the_abc_writer_needs_lyrics(make, tmp_path):
    set_seed(0)
    SlmgForAbcGeneration(SlmgAbcConfig()).save_pretrained(tmp_path / "abc")
    assert "abc: only sets given words to music: give it some with --lyrics" in make("--model", "abc")[2]
    (tmp_path / "poem.txt").write_text("The rain is gone")
    assert make("--model", "abc", "--lyrics", "poem.txt")[0] == 0
    assert query(tmp_path / "my-study", "SELECT system, json_extract(song, '$.lyrics') FROM songs") == [
        ("abc", "The rain is gone")
    ]


def test_a_recording_starts_at_the_words_and_is_bare_unless_asked(tmp_path):
    song = made_song(0, 3)
    late = [replace(note, start=note.start + 40, line=note.line + 1) for note in song.notes]
    chords = [replace(chord, start=chord.start + 40) for chord in song.chords]
    for name, each in {
        "plain": song,
        "arranged": Song([Note("", 60, 0, 1), *late], chords=chords, accompaniment="pop"),
    }.items():
        each.save(tmp_path / f"{name}.json")
    bare, accompanied = (
        {piece.mp3 for piece in make_pieces(Design(songs=[str(tmp_path)], lines=1, accompanied=each))}
        for each in (False, True)
    )
    assert (len(bare), len(accompanied)) == (1, 2)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--results", "my-study: has no study"),
        ("--songs absent", "absent: no such file"),
        ("--songs mine", "mine: has no song with both words and a melody"),
        ("--songs mine --songs ./mine/", "mine: is named twice"),
        ("--songs mine --lyrics mine", "--lyrics needs a --model"),
        ("--model absent", "absent: is not a folder"),
        ("--model a --model b --hear 1", "--hear must be at least 2"),
        ("--count 0", "--count must be"),
        ("mine", "mine: has other files in it"),
    ],
)
def test_a_mistake_is_one_line_and_leaves_nothing(make, tmp_path, arguments, message):
    (tmp_path / "mine").mkdir()
    (tmp_path / "mine/poem.txt").write_text("only words")
    code, _, error = make(*arguments.split())
    assert (code, error.count("\n")) == (1, 1)
    assert message in error
    assert sorted(path.name for path in tmp_path.rglob("*")) == ["mine", "poem.txt"]


def test_a_busy_port_is_named(slmg):
    with socket.create_server(("127.0.0.1", 0)) as busy:
        assert "is not free" in slmg("study", "--port", busy.getsockname()[1])[2]
