import random

import pytest
from made_files import LULLABY, midi_file, quarters, texts

from slmg_hf import formats
from slmg_hf.errors import SlmgError
from slmg_hf.formats.reading import MAX_FILE_BYTES

ULTRASTAR = (
    b"#TITLE:Boat\n#BPM:120\n: 0 4 0 Pa\n* 4 4 2 per\n: 8 8 4  boat\n- 18\n: 20 4 -1 sail\n: 24 8 0 ~\nE\n"
)


@pytest.mark.parametrize("extension", formats.WRITABLE)
def test_saving_and_reading(tmp_path, extension):
    path = tmp_path / f"song{extension.upper()}"
    LULLABY.save(path)
    assert [(song.notes, song.key) for song in formats.read_songs(path)] == [(LULLABY.notes, LULLABY.key)]
    assert list(tmp_path.iterdir()) == [path]


@pytest.mark.parametrize("name", ["mid", ".MID", "songs.v2/a.b.mid"])
def test_check_writable(name):
    assert formats.check_writable(name) == ".mid"


@pytest.mark.parametrize("name", ["song.doc", "song.txt", "song", "mid", "missing/song.mid"])
def test_a_file_that_cannot_be_written_leaves_nothing(tmp_path, name):
    with pytest.raises(SlmgError, match=name):
        LULLABY.save(tmp_path / name)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("name", "data", "cause"),
    [
        *((f"a{extension}", b"", "is empty") for extension in formats.READABLE),
        ("a.json", b" \r\n", "is empty"),
        ("a.mid", LULLABY.to_bytes("mid")[:300], "is truncated"),
        ("a.json", LULLABY.to_bytes("mid"), "is a MIDI file, not .json: name it .mid"),
        ("a.txt", LULLABY.to_bytes("json"), "is JSON, not .txt"),
        ("a.kar", ULTRASTAR, "is an UltraStar file"),
        ("a.mid", b"<!DOCTYPE html><p>Not found", "is a web page"),
        ("a.mid", b"ID3\x03\0\0", "is a recording"),
        ("a.doc", b"words", "cannot read this format"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_errors_name_the_file_and_the_cause(tmp_path, name, data, cause):
    (tmp_path / name).write_bytes(data)
    with pytest.raises(SlmgError) as caught:
        formats.read_file(tmp_path / name)
    assert str(caught.value).startswith(f"{tmp_path / name}: {cause}")
    assert type(caught.value) is SlmgError


def test_missing_files_folders_and_huge_files(tmp_path):
    with (tmp_path / "huge.abc").open("wb") as file:
        file.truncate(MAX_FILE_BYTES + 1)
    for name, cause in (("gone.mid", "no such file"), (".", "is a folder"), ("huge.abc", "32 MB")):
        with pytest.raises(SlmgError, match=cause):
            formats.read_file(tmp_path / name)


def test_a_plain_lyric_has_its_own_error(tmp_path):
    (tmp_path / "poem.txt").write_text("Paper boat\nsail on\n")
    with pytest.raises(formats.LyricOnlyError, match=r"poem\.txt: is plain text with no tune"):
        formats.read_file(tmp_path / "poem.txt")


@pytest.mark.parametrize(
    ("extension", "data"),
    [
        (".mid", LULLABY.to_bytes("mid")),
        (".kar", LULLABY.to_bytes("kar")),
        (".mid", midi_file(quarters(60, 62, 64, 65) + texts("sail on home", None, "to me my dear"))),
        (".json", LULLABY.to_bytes("json")),
        (".txt", ULTRASTAR),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_damaged_files_read_or_fail_in_one_line(tmp_path, extension, data):
    chance, path, refused = random.Random(0), tmp_path / f"song{extension}", 0
    for turn in range(120):
        damaged = bytearray(data[: chance.randrange(len(data))] if turn % 4 == 0 else data)
        for _ in range(turn % 4):
            damaged[chance.randrange(len(data))] = chance.choice([chance.randrange(256), *data[::40]])
        path.write_bytes(damaged)
        try:
            assert formats.read_songs(path)[0].to_bytes("mid").startswith(b"MThd")
        except SlmgError as error:
            refused += 1
            assert str(error).startswith(str(path))
            assert len(str(error).splitlines()) == 1
    assert 0 < refused < 120
