"""A chorus stays one chorus when the models rewrite it."""

from dataclasses import replace
from itertools import pairwise

import pytest

from slmg_hf import SlmgError, edit, read_songs
from slmg_hf.cli import main
from slmg_hf.text.sheet import read_sheet

LYRIC = """[Verse 1]
I left my coat beside the door
The rain was on the hill
[Chorus]
Come home to me, Siobhan
The road is long tonight
[Verse 2]
You kept a lantern burning low
The weather went to sleep
[Chorus]
"""


@pytest.fixture(scope="module")
def song(write):
    written = write.melody(read_sheet(LYRIC), seed=0, say={"Siobhan": "shiv-AWN"})
    return edit(written, title="Come home to me, Siobhan")


def changed(before, after):
    def sung(line):
        return [(note.syllable, note.pitch, note.start, note.duration) for note in line]

    return [
        at
        for at, pair in enumerate(zip(before.lines, after.lines, strict=True), 1)
        if sung(pair[0]) != sung(pair[1])
    ]


def pitches(song, number):
    return [note.pitch for note in song.lines[number - 1]]


@pytest.mark.parametrize("part", ["words", "tune", "both"])
def test_a_line_of_the_chorus_changes_in_every_chorus(write, song, part):
    new = write.rewrite(song, 8, part, seed=1)
    assert changed(song, new) == [4, 8]
    assert (new.words[3], pitches(new, 4)) == (new.words[7], pitches(new, 8))
    assert (new.words[3] != song.words[3]) == (part != "tune")
    assert (pitches(new, 4) != pitches(song, 4)) == (part != "words")
    assert changed(song, write.rewrite(song, 8, part, seed=1, only_here=True)) == [8]


def test_a_verses_new_tune_reaches_the_other_verse(write, song):
    new = write.rewrite(song, 1, "tune", seed=1)
    assert changed(song, new) == [1, 5]
    assert (pitches(new, 1), new.lyrics) == (pitches(new, 5), song.lyrics)


def test_keeping_a_line_keeps_its_returns(write, song):
    assert changed(song, write.rewrite(song, keep=[1, 2, 3, 5, 6], seed=1)) == [4, 8]
    with pytest.raises(SlmgError, match="comes again in one that is"):
        write.rewrite(song, 7, keep=3)


def test_a_name_that_is_rewritten_away_is_in_no_file(song, tmp_path, capsys):
    song.save(source := tmp_path / "song.musicxml")
    outputs = [tmp_path / f"new.{extension}" for extension in ("json", "mid", "musicxml", "abc")]
    options = [text for path in outputs for text in ("-o", str(path))]
    assert main(["rewrite", str(source), "--lines", "3", "--model", "slmg-transformer", *options]) == 0
    assert "Changed the words of lines 3, 7" in capsys.readouterr().err
    assert not any(b"siobhan" in path.read_bytes().lower() for path in outputs)
    assert read_songs(outputs[0])[0].title


def test_the_pipeline_edits_too(write, song):
    assert write.edit(song, replace={"coat": "scarf"}) == edit(song, replace={"coat": "scarf"})
    with pytest.raises(SlmgError, match="edit has no option 'seed'"):
        write.edit(song, seed=1)


def test_no_new_word_is_broken_by_a_rest(write, song):
    halting = [
        replace(note, duration=0.25) if at % 2 else note
        for line in song.lines
        for at, note in enumerate(line)
    ]
    written = write.lyrics(replace(song, notes=halting), seed=0, count=4)
    pairs = [pair for new in written for pair in pairwise(new.notes)]
    assert {after.start - one.end for one, after in pairs if one.word == after.word and after.syllable} == {0}


def test_a_new_tune_for_one_line_asks_the_composer_only_about_the_lines_just_before(write):
    long_song = write(lines=24, line_syllables=[8, 7], seed=0, b3=1)
    calls = []
    with write.model.decoder.register_forward_hook(lambda *_: calls.append(1)):
        new = write.rewrite(long_song, [14], "tune", only_here=True, seed=0, b3=1)
    assert changed(long_song, new) == [14]
    assert len(calls) < 80  # of its 180 syllables
