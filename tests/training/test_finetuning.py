"""Fine-tuning on a user's songs."""

import os
import socket
import subprocess
import sys
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import datasets
import pytest
import torch
from accelerate import Accelerator
from accelerate.state import AcceleratorState
from made_songs import made_song
from safetensors.torch import load_file

import slmg_hf
from slmg_hf import SlmgError, SlmgWarning, finetune
from slmg_hf.copy_filter import code
from slmg_hf.formats.json import to_dict
from slmg_hf.text import plain_words
from slmg_hf.training import loop
from slmg_hf.training.label_table import read_labels
from slmg_hf.training.schedule import Schedule
from slmg_hf.training.user_songs import gather

SONGS = [made_song(seed, 4, "zorbelly") for seed in range(8)]
TUNES = [
    replace(song, notes=[replace(n, syllable="", word=0) for n in song.notes], lyrics="") for song in SONGS
]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("songs")
    for song, extension in zip(
        SONGS, ["mid", "kar", "musicxml", "mxl", "abc", "json", "mid", "abc"], strict=True
    ):
        song.save(folder / f"{song.title}.{extension}")
    (folder / "broken.mid").write_bytes(b"MThd")
    (folder / "cover.jpg").write_bytes(b"\xff\xd8\xff")
    (folder / ".DS_Store").write_bytes(b"\0")
    return folder


@pytest.fixture(scope="module")
def tuned(folder, tmp_path_factory):
    output = tmp_path_factory.mktemp("tuned") / "mine"
    return output, finetune(folder, output, learning_rate=2e-3, batch_size=4)


def weights(folder):
    return load_file(Path(folder, "model.safetensors"))


def test_it_reports_what_it_read_and_learnt(tuned):
    output, report = tuned
    assert (report.songs, report.held_out) == (8, 1)
    assert [Path(message.split(":")[0]).name for message in report.skipped] == ["broken.mid", "cover.jpg"]
    assert report.loss_after < 0.7 * report.loss_before
    card = (output / "README.md").read_text()
    assert "8 songs" in card
    assert [path.name for path in output.parent.iterdir()] == ["mine"]


def test_new_words_appear_but_lyrics_are_not_copied(tuned):
    write = slmg_hf.pipeline(tuned[0])
    lyrics = " ".join(song.lyrics for song in write("yellow harbor", seed=0, count=8))
    assert "zorbelly" in lyrics
    words = plain_words(SONGS[3].lyrics)
    refused = [write.bundle.copy_filter.refused_words(words[:at])[code(w)] for at, w in enumerate(words)]
    assert all(any(refused[end - 3 : end]) for end in range(8, len(words)))


def test_guidance_still_works(tuned):
    write = slmg_hf.pipeline(tuned[0])
    songs = [
        song for mood in ("positive", "negative") for song in write("the", sentiment=mood, seed=0, count=3)
    ]
    judged = write.bundle.classifier.positive_probability(songs)
    assert min(judged[:3]) > max(judged[3:])


def test_a_lyric_or_a_tune_alone_trains_its_half(tmp_path, model):
    lyrics = datasets.Dataset.from_list([{"text": song.lyrics} for song in SONGS[:3]])
    heads = {"lyrics": "encoder.line_end_head.2.bias", "tunes": "decoder.gap_head.bias"}
    for name, songs in (("lyrics", lyrics), ("tunes", TUNES[:3])):
        finetune(songs, tmp_path / name, max_steps=2)
        moved = {
            half
            for half, head in heads.items()
            if not weights(tmp_path / name)[head].equal(model.state_dict()[head])
        }
        assert moved == {name}


def test_a_few_songs_move_the_melody_less_than_the_words(tmp_path, model):
    finetune(SONGS[:3], tmp_path / "mine", max_steps=1, batch_size=2)
    words, melody = (
        (weights(tmp_path / "mine")[name] - model.state_dict()[name]).abs().max()
        for name in ("encoder.widen.weight", "decoder.gap_head.weight")
    )
    assert 0 < 4 * melody < words


def test_a_file_that_came_during_the_run_is_not_lost(tmp_path, monkeypatch):
    def step(run):
        (tmp_path / "mine").mkdir()
        SONGS[0].save(tmp_path / "mine/new.mid")
        run.progress.step += 1
        return 0.0

    monkeypatch.setattr(loop._Run, "step", step)
    with pytest.raises(SlmgError, match=r"has new\.mid, which would be lost"), pytest.warns(SlmgWarning):
        finetune(SONGS[:2], tmp_path / "mine", max_steps=1)
    assert (tmp_path / "mine/new.mid").exists()


def test_lyrics_among_tunes_have_one_of_each_held_out(tmp_path):
    lyrics = [{"text": song.lyrics} for song in SONGS[:2]]
    assert finetune([*lyrics, *TUNES[2:4]], tmp_path / "mine", max_steps=1, batch_size=1).held_out == 2


@pytest.mark.parametrize("songs", [[*SONGS[:2], TUNES[2]], TUNES[:3]], ids=["with words", "tunes alone"])
def test_by_default_the_commands_model_has_a_lyricist(songs, slmg, hub):
    paths = [f"{song.title}.json" for song in songs]
    for song, path in zip(songs, paths, strict=True):
        song.save(path)
    code, output, messages = slmg("finetune", *paths, "-o", "mine", "--max-steps", 1, "--batch-size", 1)
    has_words = bool(songs[0].lyrics)
    assert (code, "The lyricist's" in output, "stays as it is" not in messages) == (0, has_words, has_words)
    assert Path("mine/lyricist/adapter_model.safetensors").exists()


def test_without_the_lyricists_base_the_command_tunes_the_composer(slmg, folder, monkeypatch):
    monkeypatch.setattr("slmg_hf.checkpoints.base_models.can_download_base", lambda name: False)
    code, _, messages = slmg("finetune", folder, "-o", "mine", "--max-steps", 1, "--batch-size", 1)
    assert (code, "so only slmg-transformer is tuned" in messages) == (0, True)
    assert not Path("mine/lyricist").exists()


def test_a_run_that_learnt_nothing_says_so(tmp_path):
    with pytest.warns(SlmgWarning, match="never fell"):
        finetune(SONGS[:2], tmp_path / "mine", max_steps=1, batch_size=1, learning_rate=0)


def test_a_data_set_of_songs_is_read():
    rows = [{key: value for key, value in to_dict(song).items() if key != "origin"} for song in SONGS[:2]]
    found = gather(datasets.Dataset.from_list([*rows, {**rows[0], "key": "H"}]))
    assert [each.song for each in found.songs] == SONGS[:2]
    assert found.skipped[0].startswith("row 3: key")


def test_a_row_keeps_its_swing():
    [found] = gather([to_dict(replace(SONGS[0], swing=True))]).songs
    assert found.song.swing


def test_lyrics_are_read_in_every_form_that_melody_takes(tmp_path):
    (tmp_path / "a.cho").write_text("{title: Rain}\n[Am]The rain came [G]down")
    (tmp_path / "b.lrc").write_text("[00:01.00]We sailed away\n[00:04.00]at dawn")
    for name in ("c.cho", "c.mid"):  # one song, as a chord sheet and as a tune
        SONGS[0].save(tmp_path / name)
    found = gather(tmp_path)
    lyrics = {each.song.lyrics: each.has_melody for each in found.songs}
    assert lyrics == {"The rain came down": False, "We sailed away\nat dawn": False, SONGS[0].lyrics: True}
    assert (len(found.songs), found.skipped) == (3, [])


def test_a_lyric_beside_its_tune_is_one_song(tmp_path):
    TUNES[0].save(tmp_path / "a.mid")
    (tmp_path / "a.txt").write_text(SONGS[0].lyrics)
    (tmp_path / "b.txt").write_text(SONGS[1].lyrics)
    assert (
        str(gather(tmp_path)) == "2 songs: 1 with words and melody, 0 with a tune alone, 1 with a lyric alone"
    )


def test_labels_come_from_a_table_or_from_folders(tmp_path):
    for song, name in zip(SONGS, ["Positive/a.json", "negative/b.json", "c.json", "d.json"], strict=False):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        song.save(tmp_path / name)
    (tmp_path / "labels.csv").write_text("file,sentiment\nc.json,negative\n")
    found = {each.song.title: each.song.sentiment for each in gather(tmp_path).songs}
    assert found == {"Song 0": "positive", "Song 1": "negative", "Song 2": "negative", "Song 3": None}


def test_a_table_labels_its_own_folder_or_given_songs_by_title(tmp_path):
    for song, name in zip(SONGS, ["a/1.json", "b/1.json", "c/1.json"], strict=False):
        (tmp_path / name).parent.mkdir()
        song.save(tmp_path / name)
    (tmp_path / "a/labels.csv").write_text("1.json,positive\n")
    (tmp_path / "b/labels.csv").write_text("1.json,negative\nSong 1,negative\n")
    assert [each.song.sentiment for each in gather(tmp_path).songs] == ["positive", "negative", None]
    given = gather(SONGS[:2], tmp_path / "b/labels.csv").songs
    assert [each.song.sentiment for each in given] == [None, "negative"]


def test_a_licence_is_no_lyric_and_a_linked_folder_is_named(tmp_path, folder):
    SONGS[0].save(tmp_path / "a.json")
    (tmp_path / "LICENSE.txt").write_text("You may copy these songs.")
    (tmp_path / "more").symlink_to(folder)
    found = gather(tmp_path)
    assert len(found.songs) == 1
    assert [Path(message.split(":")[0]).name for message in found.skipped] == ["more", "LICENSE.txt"]


@pytest.mark.parametrize(
    "data",
    [
        "café, live.mid;positive\nb.abc;negative".encode(),
        'file,sentiment\r\n"Café, live.mid", Positive\r\nb.abc,NEGATIVE\r\nc.abc,\r\n\r\n'.encode(
            "utf-8-sig"
        ),
        "sep=;\nYear;Mood;File\n1999;positive;café, live.mid\n2001;negative;./b.abc\n".encode("cp1252"),
        "café, live.mid\tpositive\rb.abc\tnegative\r".encode("utf-16"),
        "My songs\n\nfile;sentiment\ncafé, live.mid;positive\nb.abc;negative".encode(),
        "My songs;2024;\n;File;Mood\n;café, live.mid;positive\n;b.abc;negative".encode(),
        ";café, live.mid;;positive;\n;b.abc;;negative;".encode(),
        "Labels;\npositive;café, live.mid\nnegative;b.abc".encode(),
    ],
)
def test_labels_as_spreadsheets_save_them(tmp_path, data):
    (tmp_path / "labels.csv").write_bytes(data)
    assert read_labels(tmp_path / "labels.csv") == {"café, live.mid": "positive", "b.abc": "negative"}


def test_what_a_sheet_does_not_sing_is_reported(tmp_path, caplog):
    (tmp_path / "a.txt").write_text("[Verse]\nG  C  D7\nThe rain came down")
    with caplog.at_level("INFO", "slmg_hf"):
        gather(tmp_path)
    assert any("a.txt" in message and "[Verse]" in message for message in caplog.messages)


def test_an_unknown_label_is_an_error(tmp_path):
    (tmp_path / "labels.csv").write_text("a.mid,positive\nb.mid,happy\n")
    with pytest.raises(SlmgError, match="row 2 says 'happy'"):
        read_labels(tmp_path / "labels.csv")


def test_nothing_is_overwritten_and_no_song_is_an_error(slmg, folder, tuned):
    assert "already exists" in slmg("finetune", folder, "-o", tuned[0])[2]
    assert "has other files" in slmg("finetune", folder, "-o", folder, "--force")[2]
    assert slmg("finetune", folder / "broken.mid", "-o", "mine")[2].endswith(
        "there is no song to learn from\n"
    )
    assert "no checkpoint" in slmg("finetune", folder, "-o", "mine", "--resume")[2]
    assert not list(Path().iterdir())


@pytest.mark.parametrize(("theirs", "ours"), [("no", "bf16"), ("bf16", "no")])
def test_a_run_keeps_its_precision_apart_from_a_trainers(theirs, ours, tmp_path, monkeypatch):
    class Probe(torch.nn.Linear):
        def forward(self, attention_mask):
            output = super().forward(attention_mask)
            precisions.add("bf16" if output.dtype == torch.bfloat16 else "no")
            return SimpleNamespace(loss=output.float().square().mean())

    precisions, batch = set(), {"attention_mask": torch.ones(2, 3)}
    monkeypatch.setenv("ACCELERATE_MIXED_PRECISION", ours)
    AcceleratorState._reset_state(reset_partial_state=True)  # as TrainingArguments does
    try:
        trainers = Accelerator(mixed_precision=theirs)
        for name in ("first", "second"):
            task = loop.Task(Probe(3, 1), lambda step: batch, [batch])
            loop.fit(task, Schedule(steps=2, batch_size=2, learning_rate=0.1), tmp_path / name)
        assert precisions == {ours}
        assert trainers.mixed_precision == Accelerator(mixed_precision=theirs).mixed_precision == theirs
    finally:
        AcceleratorState._reset_state(reset_partial_state=True)


def test_an_interrupted_run_resumes_to_the_same_weights(slmg, folder, monkeypatch):
    command = ("finetune", folder, "--model", "slmg-transformer", "--max-steps", 4, "--batch-size", 2, "-o")
    step = loop._Run.step
    assert " before, " in slmg(*command, "whole")[1]

    def interrupt(run):
        if run.progress.step == 2:
            raise KeyboardInterrupt
        return step(run)

    with monkeypatch.context() as patch:
        patch.setattr(loop._Run, "step", interrupt)
        assert slmg(*command, "cut")[0] == 130
    assert "--resume" in slmg(*command, "cut")[2]
    assert "other songs or settings" in slmg(*command, "cut", "--resume", "--seed", 1)[2]
    assert "Resuming at step 2" in slmg(*command, "cut", "--resume")[2]
    torch.testing.assert_close(weights("cut"), weights("whole"), atol=1e-6, rtol=0)


def test_two_processes_train_the_weights_that_one_does(folder, tmp_path, model, monkeypatch):
    monkeypatch.setenv("ACCELERATE_MIXED_PRECISION", "no")  # as `accelerate launch` has it, on any CPU
    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        port = free.getsockname()[1]
    launch = (
        f"-m accelerate.commands.launch --multi_gpu --num_processes 2 --main_process_port {port} -m slmg_hf"
    )
    options = ["finetune", folder, "-o", tmp_path / "two", "--max-steps", "3", "--accumulation", "2"]
    options += ["--learning-rate", "0.0005", "--model", "slmg-transformer"]
    environment = os.environ | {"ACCELERATE_USE_CPU": "1", "OMP_NUM_THREADS": "1"}
    subprocess.run([sys.executable, *launch.split(), *options], env=environment, check=True, timeout=300)
    finetune(folder, tmp_path / "one", max_steps=3, learning_rate=0.0005)
    assert "on 2 processes" in (tmp_path / "two/README.md").read_text()
    one, two, name = weights(tmp_path / "one"), weights(tmp_path / "two"), "decoder.gap_head.weight"
    assert (one[name] - model.state_dict()[name]).abs().max() > 5e-4
    torch.testing.assert_close(one, two, atol=5e-5, rtol=0)
