import json
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest

from slmg_hf import formats
from slmg_hf.cli import main
from slmg_hf.song import Chord, Note, Song

SONG = Song([Note("pa", 60, 0, 1), Note("per", 62, 1, 1), Note("boat", 64, 2, 2, word=1)], title="Paper Boat")


@pytest.fixture(autouse=True)
def in_a_folder_with_a_song(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    chords = [Chord(symbol, at) for at, symbol in enumerate(["C", "Bm", "Bb"])]
    replace(SONG, chords=chords, origin={"accompaniment": "pad"}).save("boat.mid")


def files():
    return sorted(path.name for path in Path().iterdir())


def test_each_output_is_written_and_the_choice_is_reported(capsys):
    assert main(["convert", "boat.mid", "-o", "a.kar", "-o", "a.musicxml", "-o", "a.abc"]) == 0
    for name in ("a.kar", "a.musicxml", "a.abc"):
        assert formats.read_songs(name)[0].notes == SONG.notes
    out, err = capsys.readouterr()
    assert out == ""
    assert err.startswith("boat.mid: took the melody from track 1 (Melody), and left out 2 (")


def test_json_is_alone_on_standard_output(capsys):
    assert main(["convert", "boat.mid", "--track", "bass", "--json"]) == 0
    out, err = capsys.readouterr()
    assert [note["pitch"] for note in json.loads(out)["notes"]] == [36, 47, 46]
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
    assert formats.read_songs("mine.json")[0].notes == SONG.notes


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("gone.mid -o a.abc", "gone.mid: no such file"),
        ("boat.mid -o a.abc -o a.doc", "a.doc: cannot write this format"),
        ("boat.mid -o a.abc --track 9", "boat.mid: has no track '9': choose from 1 (Melody), 2 ("),
    ],
)
def test_a_mistake_gets_one_line_and_no_file(capsys, arguments, message):
    assert main(["convert", *arguments.split()]) == 1
    [line] = capsys.readouterr().err.splitlines()
    assert line.startswith(f"slmg: {message}")
    assert files() == ["boat.mid"]


def test_torch_is_not_loaded():
    code = "import sys, slmg_hf.cli as cli; sys.exit(cli.main() or 'torch' in sys.modules)"
    command = [sys.executable, "-c", code, "convert", "boat.mid", "-o", "a.mxl"]
    assert subprocess.run(command, capture_output=True).returncode == 0
    assert files() == ["a.mxl", "boat.mid"]
