"""Whatever a user gets wrong, the answer is one line, and nothing is lost or left half written."""

import argparse
import json
import os
import resource
import shlex
import shutil
import signal
import socket
import subprocess
import sys
from contextlib import contextmanager
from dataclasses import fields
from importlib import import_module
from pathlib import Path

import numpy as np
import pytest
import torch
from huggingface_hub import constants
from made_songs import made_song

import slmg_hf
from slmg_hf import SlmgError, finetune, pipeline
from slmg_hf.request import Request, SearchSettings
from slmg_hf.research.recipes import ALL_RECIPES
from slmg_hf.training import loop

SONG = made_song(0, 1)
FINETUNE = "finetune songs -o mine --max-steps 1 --batch-size 1 --model slmg-transformer"
COMMANDS = [  # each would succeed as it stands
    "compose hi --model slmg-transformer",
    "melody poem.txt",
    "lyrics tune.json --model slmg-transformer",
    "rewrite tune.json --lines 1 --model slmg-transformer",
    "classify hi",
    FINETUNE,
    "evaluate 5.4",
    "demo",
    "study",
]
NUMBERS = ["", "nan", "inf", "-1", "9" * 30, "🎵", "a\x1b[31m\nb"]
NAMES = ["🎵", "привет", "\x1b\x07", "x" * 5000]
WRONG_VALUES = [float("nan"), -2, 10**5000, "🎵", b"x", [None], {1: 2}, object(), "x" * 2_000_000]
AT_ONCE = {  # these need no model, and so no torch
    "compose привет": "cannot sing",
    "compose --about 🎵": "about: cannot sing",
    "compose a b c --syllables 2": "more than the 2",
    "compose --lines 500 --line-syllables 24": "number of syllables",
    "compose --say 'Siobhan=shiv AWN'": "say must respell",
    "compose --model songs/0.mid/x": "is not a folder",
    "compose -o ''": "must not be empty",
    "compose -o songs.mid/": "is a folder",
    "compose poem.txt": "poem.txt: is a file: `slmg melody`",
    "classify poem.txt": "poem.txt: is a file: give it with --file",
    "melody ''": "must not be empty",
    "publish ''": "must not be empty",
    "melody songs": "songs: is a directory",
    "melody empty.txt": "empty.txt: there are no words",
    "rewrite tune.json --lines 9": "from 1 to 1, not 9",
    "rewrite tune.json --lines 1 --key Am": "must be a major one",
    "rewrite tune.json --lines 1 -o tune.json --force": "the file that is being read",
    "classify 🎵": "no words",
    "finetune nowhere -o mine": "nowhere: no such file",
    "finetune songs -o poem.txt": "poem.txt: not a directory",
    "finetune songs -o songs --force": "has other files",
    "finetune songs -o mine --accumulation 9": "at most the batch_size",
    "corpus nowhere.tar -o out": "nowhere.tar: no such file",
    "corpus old/upstream -o old --force": "would be lost",
    "train slmg-grue": "no recipe 'slmg-grue'",
    "train slmg-gru": "needs --corpus",
    "train slmg-gru --set widht=8": "no setting 'widht'",
    "train slmg-gru --set steps": "steps must be like",
    "train slmg-gru --set lyric_heads=7": "cannot be shared",
    "train slmg-gru --set architecture=lstm": "transformer or gru",
    "train slmg-gru --set lyric_width=4096 --set lyric_layers=64": "weights",
    "train thesis-annotator --set stages=goemotions,": "goemotions or edmonds",
    "evaluate 5.4 --model nothing": "nothing: is not a folder",
    "study --songs nowhere": "nowhere: no such file",
    "publish --dry-run poem.txt/hub": "poem.txt is not a folder",
    "demo --model nothing": "nothing: is not a folder",
}


def contents():
    return {path: path.is_file() and path.read_bytes() for path in Path().rglob("*")}


@pytest.fixture(autouse=True)
def folder(slmg):
    for name in ("songs", "songs.mid", "old/upstream"):
        Path(name).mkdir(parents=True)
    for seed in range(2):
        made_song(seed, 1).save(f"songs/{seed}.mid")
    SONG.save("tune.json")
    for name, text in (("poem.txt", "hello rain"), ("empty.txt", "\n"), ("old/labels.csv.gz", "")):
        Path(name).write_text(text)


@pytest.fixture
def refusal(slmg):
    """Run a command that must fail and change nothing, and return its last line."""

    def run(command, *more, alone=True):
        before = contents()
        code, output, messages = slmg(*shlex.split(command), *more)
        *earlier, last = messages.splitlines() or [""]
        assert (code in (1, 2), output, (alone and earlier) or []) == (True, "", []), (command, more)
        assert last.startswith("slmg") and last.isprintable() and len(last) < 700
        assert contents() == before
        return last

    return run


def wrong_options(command):
    """Every option that takes a number or one of some choices, and those that name a model or music."""
    parser = argparse.ArgumentParser()
    import_module(f"slmg_hf.cli.{command.split()[0]}").add_arguments(parser)
    named = (
        "model lyricist classifier annotator key chords rhyme form say line_syllables about include".split()
    )
    for action in parser._actions:
        is_number = action.type in (int, float) or action.choices or action.dest == "chosen"
        values = NUMBERS if is_number else NAMES if action.dest in named else []
        yield from (f"{action.option_strings[-1]}={value}" for value in values)


@pytest.mark.parametrize("command", COMMANDS, ids=lambda command: command.split()[0])
def test_every_option_refuses_what_is_wrong_empty_huge_or_odd(refusal, command):
    options = list(wrong_options(command))
    assert options
    for option in options:
        refusal(command, option)


@pytest.mark.parametrize("name", ALL_RECIPES)
def test_every_setting_refuses_them_too(name):
    recipe = ALL_RECIPES[name]
    assert recipe.changed({}) == (recipe.schedule, recipe.settings)
    for setting in (*vars(recipe.schedule), *recipe.settings):
        for value in NUMBERS:
            with pytest.raises(SlmgError):
                recipe.changed({setting: value})


@pytest.mark.parametrize(("command", "cause"), AT_ONCE.items(), ids=AT_ONCE)
def test_a_mistake_is_named(refusal, command, cause):
    assert cause in refusal(command)


def test_those_and_the_list_of_recipes_need_no_torch():
    code = """import shlex, sys, contextlib, slmg_hf.cli as cli
for command in sys.argv[1:]:
    with contextlib.suppress(SystemExit):
        cli.main(shlex.split(command))
    assert "torch" not in sys.modules, command"""
    done = subprocess.run(
        [sys.executable, "-c", code, *AT_ONCE, "train --list"], capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    assert [line.split()[0] for line in done.stdout.splitlines()] == list(ALL_RECIPES)


def python_calls(write):
    options = [each.name for kind in (Request, SearchSettings) for each in fields(kind)]
    options.remove("title")  # any short text is one
    yield from (lambda value, name=name: write(**{name: value}) for name in [*options, "count"])
    yield from (write, write.melody, write.lyrics, write.bundle.classifier.positive_probability)
    yield from (lambda value: write.rewrite(SONG, value), lambda value: write.rewrite(SONG, 1, value))
    processor = write.bundle.processor
    yield from (processor, processor.collate, processor.batch_decode, lambda value: processor(songs=value))
    yield from (slmg_hf.SlmgForSongGeneration.from_pretrained, slmg_hf.SlmgProcessor.from_pretrained)
    for name in ("model", "lyricist", "device", "dtype"):
        yield lambda value, name=name: pipeline(**{name: value})
    for (
        name
    ) in "songs model labels max_steps batch_size accumulation learning_rate seed resume force".split():
        yield lambda value, name=name: finetune(**{"songs": [SONG], "output_dir": "mine", name: value})


def test_python_refuses_the_wrong_kinds_of_value(write):
    for call in python_calls(write):
        for value in WRONG_VALUES:
            with pytest.raises(SlmgError) as caught:
                call(value)
            assert str(caught.value).isprintable() and len(str(caught.value)) < 400
    with pytest.raises(SlmgError, match="explicit must be True or False"):
        write(explicit="no")
    with pytest.raises(SlmgError, match="lyrics has no option 'lines'"):
        write.lyrics(SONG, lines=1)
    with pytest.raises(SlmgError, match="number of songs"):
        write(["hi"] * 11, count=100)


def test_numpys_numbers_count_as_numbers(write):
    plain = {"line_syllables": [2, 3], "lines": 2, "tempo": 90.5, "seed": 1, "b3": 2}
    song = write(**{name: np.array(value)[()] for name, value in plain.items()})
    assert song.to_bytes("json") == write(**plain).to_bytes("json")


def test_a_damaged_model_is_refused(refusal, model):
    model.save_pretrained("mine")
    config = json.loads(Path("mine/config.json").read_text())
    for change in ({"lyric_layers": 10**9}, {"window": 0}, {"window": None}, {"melody_heads": "x"}):
        Path("mine/config.json").write_text(json.dumps(config | change))
        with pytest.raises(SlmgError, match=f"config.json: {min(change)} must be"):
            pipeline("mine")
    Path("mine/config.json").write_text(json.dumps(config))
    os.truncate("mine/model.safetensors", 1000)
    assert "mine: cannot be loaded" in refusal("compose --model mine")


def test_damaged_data_is_refused(refusal, data):
    shutil.copytree(data / "goemotions", "data/goemotions")
    Path("corpus/songs").mkdir(parents=True)
    Path("corpus/tunes").mkdir()
    Path("corpus/songs/train.parquet").write_text("PAR1")
    command = "train slmg-classifier --corpus corpus --data data"
    assert "train.parquet: is damaged" in refusal(command)
    for text in (b"", b"\xff", b"no tabs", b"text\t99\tid"):
        Path("data/goemotions/train.tsv").write_bytes(text)
        assert "train.tsv: is damaged" in refusal(command)


@pytest.mark.parametrize("option", ["--model", "--lyricist"])
def test_without_a_network_a_hub_id_is_refused_without_retries(refusal, option, monkeypatch, tmp_path):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        address = f"http://127.0.0.1:{closed.getsockname()[1]}"
        monkeypatch.setattr(
            constants, "HUGGINGFACE_CO_URL_TEMPLATE", address + "/{repo_id}/{revision}/{filename}"
        )
        monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
        assert "the Hub cannot be reached" in refusal(f"compose {option} nobody/nothing")


def test_force_does_not_take_a_users_files_with_the_model(refusal):
    Path("mine").mkdir()
    Path("mine/config.json").write_text("{}")
    shutil.copytree("songs", "mine/songs")
    assert "has songs/0.mid, which would be lost" in refusal(
        "finetune mine/songs -o mine --force", alone=False
    )


def test_a_full_disk_a_signal_and_a_damaged_checkpoint_lose_nothing(slmg, refusal, monkeypatch):
    Path("mine.checkpoints").mkdir()
    Path("mine.checkpoints/notes.txt").write_text("mine")
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (5 * 10**6, limits[1]))
    try:
        assert "is the disk full?" in refusal(FINETUNE, alone=False)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)

    def terminated(model, folder):
        (folder / "config.json").write_text("half")
        signal.raise_signal(signal.SIGTERM)

    with monkeypatch.context() as patch:
        patch.setattr(slmg_hf.SlmgForSongGeneration, "save_pretrained", terminated)
        assert slmg(*FINETUNE.split())[0] == 143
    assert not [*Path().glob("mine"), *Path().rglob(".slmg-*")]
    checkpoint = Path("mine.checkpoints/checkpoint.pt")
    checkpoint.rename("whole.pt")
    torch.save({"best": torch.ones(1000)}, checkpoint)
    other = checkpoint.read_bytes()
    flipped = other.replace(torch.ones(9).numpy().tobytes(), bytes(36), 1)
    for data, cause in (
        (other, "other songs"),
        (b"", "damaged"),
        (other[:-9], "damaged"),
        (flipped, "damaged"),
    ):
        checkpoint.write_bytes(data)
        assert cause in slmg(*FINETUNE.split(), "--resume")[2].splitlines()[-1]
    Path("whole.pt").replace(checkpoint)
    assert "Resuming at step 1" in slmg(*FINETUNE.split(), "--resume")[2]
    assert [path.name for path in Path("mine.checkpoints").iterdir()] == ["notes.txt"]


# Writes the folder "result", and stops before its nth rename until it is killed or its input ends.
WRITER = """
import itertools, pathlib, sys
from slmg_hf.files import replacing

def stop(event, _, renames=itertools.count(1)):
    if event == "os.rename" and next(renames) == int(sys.argv[1]):
        print(flush=True)
        sys.stdin.read()

sys.addaudithook(stop)
with replacing(pathlib.Path("result")) as draft:
    draft.mkdir()
    (draft / "mark").write_text("new")
"""


@contextmanager
def stopped_writer(rename):
    Path("result").mkdir()
    Path("result/mark").write_text("old")
    command = [sys.executable, "-c", WRITER, str(rename)]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as writer:
        assert writer.stdout.readline()
        yield writer


@pytest.mark.parametrize("rename", [1, 2])
@pytest.mark.parametrize("is_killed", [True, False])
def test_the_next_write_undoes_a_killed_one_and_leaves_a_live_one(rename, is_killed):
    with stopped_writer(rename) as writer:
        if is_killed:
            writer.kill()
            writer.wait()
        SONG.save("next.mid")
    assert Path("result/mark").read_text() == ("old" if is_killed else "new")
    assert not list(Path().glob(".*"))


def test_an_empty_scratch_folder_goes_once_its_writer_cannot_be_starting():
    for name in (".slmg-draft-old", ".slmg-draft-new"):
        Path(name).mkdir()
    os.utime(".slmg-draft-old", (0, 0))
    SONG.save("next.mid")
    assert [path.name for path in Path().glob(".*")] == [".slmg-draft-new"]


def test_a_folder_that_a_killed_write_moved_aside_is_not_lost_to_another(slmg):
    with stopped_writer(2) as writer:
        writer.kill()
    Path("result").write_text("another")
    SONG.save("next.mid")
    Path("result").unlink()
    assert "result: has other files" in slmg("finetune", "songs", "-o", "result")[2]
    assert Path("result/mark").read_text() == "old"


def test_running_out_of_memory_is_one_line(refusal, monkeypatch):
    monkeypatch.setattr(loop._Run, "validate", lambda run: torch.empty(2**60, dtype=torch.uint8))
    assert "not enough memory" in refusal(FINETUNE, alone=False)


@pytest.mark.parametrize(
    ("redirection", "code", "last"),
    [
        (">&-", 1, "slmg: standard output: bad file descriptor"),
        ("2>&-", 0, '{"format"'),
        ("<&- >&- 2>&-", 1, ""),
        *[(">/dev/full", 1, "slmg: "), ("2>/dev/full", 0, '{"format"')] * Path("/dev/full").exists(),
    ],
)
def test_a_closed_or_full_stream_does_not_lose_the_song(redirection, code, last):
    command = f"{shlex.quote(sys.executable)} -m slmg_hf convert tune.json --json -o a.abc {redirection}"
    done = subprocess.run(command, shell=True, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    assert done.returncode == code
    assert (done.stdout.splitlines() or [""])[-1].startswith(last)
    assert slmg_hf.read_songs("a.abc") == [SONG]


@pytest.mark.parametrize("wrong", [{"title": None}, {"tempo": "fast"}, {"chords": ["Am"]}, {"notes": [60]}])
def test_a_song_of_the_wrong_types_is_refused_when_it_is_made(wrong):
    with pytest.raises(slmg_hf.SlmgError, match=next(iter(wrong))):
        slmg_hf.Song(**{"notes": [slmg_hf.Note("la", 60, 0, 1)]} | wrong)


@pytest.mark.parametrize("wrong", [{"input_ids": "hi"}, {"generation_config": {}}, {"logits_processor": [1]}])
def test_generate_names_an_argument_of_the_wrong_type(model, wrong):
    with pytest.raises(slmg_hf.SlmgError, match=next(iter(wrong))):
        model.generate(**wrong)
