from dataclasses import replace

import pytest
from made_files import sung

from slmg_hf import formats
from slmg_hf.formats.align import align
from slmg_hf.song import Chord, Note, Section, Song
from slmg_hf.text.sheet import read_sheet

# Two phrases of five notes, each ending on a long one.
TIMES = [(0, 1), (1, 1), (2, 1), (3, 1), (4, 3), (8, 1), (9, 1), (10, 1), (11, 1), (12, 3)]
PITCHES = [60, 62, 64, 65, 67, 69, 67, 64, 62, 60]
TUNE = Song([Note("", pitch, *time) for pitch, time in zip(PITCHES, TIMES, strict=True)])
VERSE = "Yellow river flows\nunder falling snow"


def aligned(text, tune=TUNE):
    return align(tune, read_sheet(text))


def test_a_syllable_a_note():
    alignment = aligned(VERSE)
    assert all(note.syllable for note in alignment.song.notes)
    assert [note.word for note in alignment.song.notes] == [0, 0, 1, 1, 2, 3, 3, 4, 4, 5]
    assert str(alignment) == "fit 100%: 10 syllables on 10 notes"


def test_lines_keep_to_their_phrases():
    alignment = aligned("Rain on the hill\nand the wind is blowing")
    assert [line[0].start for line in alignment.song.lines] == [0, 8]
    assert [note.pitch for note in alignment.song.notes] == PITCHES
    assert (alignment.further, alignment.shared) == (1, 1)
    assert alignment.song.words == [["Rain", "on", "the", "hill"], ["and", "the", "wind", "is", "blowing"]]


def test_a_quick_step_is_the_melisma():
    times = [(0, 1), (1, 1), (2, 0.5), (2.5, 0.5), (3, 1), (4, 4)]
    tune = Song([Note("", pitch, *time) for pitch, time in zip([60, 60, 64, 62, 62, 60], times, strict=True)])
    assert sung(aligned("Sing to me of home", tune).song) == "Sing/60 to/60 me/64 /62 of/62 home/60"


def test_verses_repeat_the_tune_and_its_chords():
    tune = replace(TUNE, chords=[Chord("C", 0), Chord("G", 8)])
    song = aligned(f"{VERSE}\n\nSilver morning light\nover sleeping towns", tune).song
    assert [note.pitch for note in song.notes] == 2 * PITCHES
    assert [(chord.symbol, chord.start) for chord in song.chords] == [
        ("C", 0),
        ("G", 8),
        ("C", 16),
        ("G", 24),
    ]
    assert song.sections == (Section("verse", 0), Section("verse", 2))


def test_an_introduction_is_left_out():
    introduction = [Note("", 72, at / 2, 0.5) for at in range(8)]
    tune = Song(introduction + [replace(note, start=note.start + 8) for note in TUNE.notes])
    alignment = aligned(VERSE, tune)
    assert ([note.pitch for note in alignment.song.notes], alignment.left_out) == (PITCHES, 8)


@pytest.mark.parametrize("extension", [".mid", ".kar", ".json"])
def test_a_lyric_file_beside_a_tune(tmp_path, extension):
    TUNE.save(tmp_path / f"river{extension}")
    (tmp_path / "river.txt").write_text(f"[Verse]\nC    G\n{VERSE}\n", "utf-16")
    reading = formats.read_file(tmp_path / f"river{extension}")[0]
    assert reading.song.lyrics == VERSE
    assert reading.notices[-1].startswith("aligned the words of river.txt, fit 100%")


@pytest.mark.parametrize(
    ("text", "cause"), [("la " * 60, "does not fit"), ("", "is empty"), ("река течёт", "cannot sing")]
)
def test_words_that_cannot_be_used_leave_the_tune_alone(tmp_path, text, cause):
    TUNE.save(tmp_path / "river.mid")
    (tmp_path / "river.txt").write_text(text, "utf-8")
    reading = formats.read_file(tmp_path / "river.mid")[0]
    assert reading.song == TUNE
    assert f"river.txt: {cause}" in reading.notices[-1]


def test_a_song_keeps_its_own_words(tmp_path):
    song = aligned(VERSE).song
    song.save(tmp_path / "river.mid")
    (tmp_path / "river.txt").write_text("other words entirely", "utf-8")
    assert formats.read_songs(tmp_path / "river.mid") == [song]
