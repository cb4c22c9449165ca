import json
import os
import resource
import subprocess
import sys
from dataclasses import astuple, replace
from pathlib import Path

import pytest

from slmg_hf import formats
from slmg_hf.cli import main
from slmg_hf.song import Chord, Note, Section, Song
from slmg_hf.text.sounds import with_sounds

SONG = Song([Note("pa", 60, 0, 1), Note("per", 62, 1, 1), Note("boat", 64, 2, 2, word=1)], title="Paper Boat")


@pytest.fixture(autouse=True)
def in_a_folder_with_a_song(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    chords = [Chord(symbol, at) for at, symbol in enumerate(["C", "Bm", "Bb"])]
    replace(SONG, chords=chords, accompaniment="pad").save("boat.mid")


def files():
    return sorted(path.name for path in Path().iterdir())


def test_each_output_is_written_and_the_choice_is_reported(capsys):
    assert main(["convert", "boat.mid", "-o", "a.kar", "-o", "a.musicxml", "-o", "a.abc"]) == 0
    for name in ("a.kar", "a.musicxml", "a.abc"):
        assert formats.read_songs(name)[0].notes == SONG.notes
    out, err = capsys.readouterr()
    assert out == ""
    assert err.startswith("boat.mid: took the melody from track 1 (Melody), and left out 2 (")


def test_a_line_without_words_moves_no_heading(capsys):
    notes = [Note(text, 60, 4 * at, 1, at, at) for at, text in enumerate(["", "rain", "sun"])]
    Song(notes, sections=[Section("intro", 0), Section("verse", 1), Section("chorus", 2)]).save("a.json")
    assert main(["convert", "a.json"]) == 0
    assert capsys.readouterr().out == "[Intro]\n\n[Verse]\nrain\n\n[Chorus]\nsun\n"


def test_a_new_title_leaves_the_old_one_nowhere_in_the_file():
    replace(SONG, title="For Mary", origin={"title": "For Mary"}).save("a.json")
    assert main(["convert", "a.json", "--title", "Adrift", "-o", "b.json"]) == 0
    assert "Mary" not in Path("b.json").read_text()


def test_json_is_alone_on_standard_output(capsys):
    assert main(["convert", "boat.mid", "--track", "bass", "--json"]) == 0
    out, err = capsys.readouterr()
    assert [note["pitch"] for note in json.loads(out)["notes"]] == [36, 35, 34]
    assert files() == ["boat.mid"]
    assert "track 3 (Bass)" in err


def test_with_no_output_it_prints_the_lyric_and_takes_a_free_name(capsys):
    assert main(["convert", "boat.mid"]) == 0
    assert capsys.readouterr().out == "paper boat\n"
    assert files() == ["boat.mid", "paper-boat.mid"]


def test_several_songs_get_numbered_files():
    Path("book.json").write_bytes(SONG.to_bytes("json") + replace(SONG, title="Two").to_bytes("json"))
    assert main(["convert", "book.json", "-o", "tune.mid"]) == 0
    assert [formats.read_songs(f"tune-{n}.mid")[0].title for n in (1, 2)] == ["Paper Boat", "Two"]


def test_only_force_replaces_a_file():
    Path("mine.json").write_text("edited")
    assert main(["convert", "boat.mid", "-o", "mine.json"]) == 1
    assert Path("mine.json").read_text() == "edited"
    assert main(["convert", "boat.mid", "-o", "mine.json", "--force"]) == 0
    assert [*map(astuple, formats.read_songs("mine.json")[0].notes)] == [
        *map(astuple, with_sounds(SONG).notes)
    ]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("gone.mid -o a.abc", "gone.mid: no such file"),
        ("boat.mid -o a.abc -o a.doc", "a.doc: cannot write this format"),
        ("boat.mid -o a.abc --track=", "boat.mid: has no track ''"),
        ("boat.mid -o boat.mid --force", "boat.mid: is the file that is being read"),
        (f"boat.mid -o {'a' * 300}.abc", f"{'a' * 300}.abc: file name too long"),
        ("boat.mid -o a.abc --track 9", "boat.mid: has no track '9': choose from 1 (Melody), 2 ("),
    ],
)
def test_a_mistake_gets_one_line_and_no_file(capsys, arguments, message):
    assert main(["convert", *arguments.split()]) == 1
    [line] = capsys.readouterr().err.splitlines()
    assert line.startswith(f"slmg: {message}")
    assert files() == ["boat.mid"]


@pytest.mark.parametrize("link", [os.link, os.symlink])
def test_the_input_is_not_replaced_through_a_link(capsys, link):
    before = Path("boat.mid").read_bytes()
    link("boat.mid", "other.abc")
    assert main(["convert", "boat.mid", "-o", "other.abc", "--force"]) == 1
    assert "is the file that is being read" in capsys.readouterr().err
    assert Path("boat.mid").read_bytes() == before


def test_a_file_that_appears_during_the_work_is_kept(monkeypatch):
    monkeypatch.setattr(Song, "to_bytes", lambda *_, **__: Path("a.abc").write_text("mine") * b"x")
    assert main(["convert", "boat.mid", "-o", "a.abc"]) == 1
    assert Path("a.abc").read_text() == "mine"


def test_if_one_format_refuses_the_song_none_is_written():
    replace(SONG, chords=[Chord("J7", 0)]).save("odd.json")
    assert main(["convert", "odd.json", "-o", "a.mid", "-o", "a.abc"]) == 1
    assert files() == ["boat.mid", "odd.json"]


def test_a_file_cannot_command_the_terminal(capsys):
    replace(SONG, lyrics="paper\x1b]0;boat\x07").save("odd.json")
    assert main(["convert", "odd.json"]) == 0
    assert capsys.readouterr().out == "paper ]0;boat\n"


def convert(*arguments, **options):
    command = [sys.executable, "-B", "-m", "slmg_hf", "convert", "boat.mid", *arguments]
    return subprocess.run(command, stderr=subprocess.PIPE, text=True, **options)


def test_a_full_disk_leaves_the_old_file():
    Path("a.musicxml").write_text("old")
    done = convert(
        "-o", "a.musicxml", "--force", preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (99, 99))
    )
    assert (done.returncode, done.stderr.splitlines()[-1]) == (1, "slmg: a.musicxml: file too large")
    assert (files(), Path("a.musicxml").read_text()) == (["a.musicxml", "boat.mid"], "old")


def test_a_closed_pipe_does_not_lose_the_file():
    reader, writer = os.pipe()
    os.close(reader)
    done = convert("--json", "-o", "a.abc", stdout=writer)
    os.close(writer)
    assert (done.returncode, done.stderr.splitlines()[-1]) == (141, "Wrote a.abc")


def test_torch_is_not_loaded():
    code = "import sys, slmg_hf.cli as cli; sys.exit(cli.main() or 'torch' in sys.modules)"
    command = [sys.executable, "-c", code, "convert", "boat.mid", "-o", "a.mxl"]
    assert subprocess.run(command, capture_output=True).returncode == 0
    assert files() == ["a.mxl", "boat.mid"]
