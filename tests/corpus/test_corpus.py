"""From upstream files to a corpus."""

import http.server
import json
import os
import pickle
import shutil
import socket
import subprocess
import sys
import threading
from collections import Counter
from itertools import groupby
from pathlib import Path

import datasets
import numpy as np
import pytest
from made_songs import DOES, SONGS, made_song, save_upstream, write_ratings
from pyarrow import parquet
from recipe_runs import train
from scipy.special import logit

from slmg_hf import SlmgAnnotator, SlmgError
from slmg_hf.corpus import upstream as upstream_module
from slmg_hf.corpus.cleaning import song_id
from slmg_hf.corpus.dataset import CONFIGS, SPLITS, build_corpus, read_rows, song_of
from slmg_hf.corpus.ratings import rated_lyrics
from slmg_hf.corpus.release import write_dataset
from slmg_hf.corpus.upstream import FOLDER, LINE_LEVEL, WORD_LEVEL, read_files, read_upstream
from slmg_hf.text import plain_words


def all_rows(folder, name):
    return [
        row | {"split": split}
        for split in SPLITS
        if (folder / name / f"{split}.parquet").exists()
        for row in read_rows(folder, name, split)
    ]


def contents(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def opened(folder, configs, name, cache, **options):
    (folder / "README.md").write_text(f"---\nconfigs: {json.dumps(configs)}\n---\n")
    return datasets.load_dataset(str(folder), name, cache_dir=cache, **options)


def test_the_corpus_has_each_song_once_with_its_words_and_label(corpus, tmp_path):
    splits = datasets.load_dataset(str(corpus), cache_dir=tmp_path)
    rows = [row for split in splits.values() for row in split]
    assert len(rows) == len(SONGS)
    assert sum(len(row["notes"]) for row in rows) >= 0.99 * sum(len(song.notes) for song in SONGS.values())
    assert all(
        (row["positive"] > 0.5) == any(verb in row["lyrics"] for verb in DOES["positive"]) for row in rows
    )
    assert np.mean([row["key"] in ("C major", "A minor") for row in rows]) > 0.8
    assert {note["duration"] for row in rows for note in row["notes"]} == {0.5, 1.0}


@pytest.mark.parametrize("size", [20, 50, 100])
def test_segments_stay_in_their_song_s_split(corpus, tmp_path, size):
    songs = datasets.load_dataset(str(corpus), cache_dir=tmp_path)
    for name, split in datasets.load_dataset(str(corpus), f"segments-{size}", cache_dir=tmp_path).items():
        assert set(split["song"]) <= set(songs[name]["song"])
        for row in split:
            assert len(row["notes"]) == size
            assert row["sentiment"] == (
                "positive" if row["positive"] > 0.95 else "negative" if row["positive"] < 0.05 else None
            )


def test_every_row_is_labelled_from_its_own_words(corpus):
    rows = [row for name in CONFIGS for row in read_rows(corpus, name, "test")[:3]]
    said = SlmgAnnotator.from_pretrained().positive_probability([row["lyrics"] for row in rows])
    assert logit([row["positive"] for row in rows]) == pytest.approx(logit(said), abs=0.3)


def test_the_annotator_learns_from_no_test_song_and_is_checked_on_no_training_text(
    corpus, tmp_path, monkeypatch
):
    monkeypatch.setattr("slmg_hf.corpus.ratings.RATINGS", write_ratings(corpus, tmp_path / "ratings.tsv"))
    train, held_out = ({each.text: each.positive for each in part} for part in rated_lyrics(corpus))
    texts = {
        split: {" ".join(plain_words(row["lyrics"])) for row in read_rows(corpus, "segments-20", split)}
        for split in SPLITS
    }
    assert train.keys() == texts["train"]
    assert held_out.keys() == texts["validation"] - texts["train"]
    assert all(label == any(verb in text for verb in DOES["positive"]) for text, label in train.items())


def test_an_archive_reads_as_the_folder_does(upstream, tmp_path):
    def read(source):
        return {name: track.tolist() for name, track in read_upstream(str(source))[LINE_LEVEL].items()}

    for kind in ("zip", "gztar"):
        assert read(shutil.make_archive(tmp_path / "songs", kind, upstream)) == read(upstream)


def test_pickled_code_is_not_run(tmp_path):
    class Trap:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "ran"),)

    (tmp_path / LINE_LEVEL).mkdir()
    with (tmp_path / LINE_LEVEL / "trap.npy").open("wb") as file:
        np.lib.format.write_array_header_1_0(file, {"descr": "|O", "fortran_order": False, "shape": (1,)})
        pickle.dump(Trap(), file)
    with pytest.raises(SlmgError, match="no readable"):
        read_upstream(str(tmp_path))
    assert not (tmp_path / "ran").exists()


def test_a_file_that_is_damaged_anywhere_is_read_or_skipped(tmp_path, caplog):
    """Flags of the array's type that are wrong by a byte would crash NumPy."""
    save_upstream(made_song(0, 1), path := tmp_path / LINE_LEVEL / "whole.npy")
    whole = path.read_bytes()
    for at in range(330):
        path.with_stem(str(at)).write_bytes(whole[:at] + b"\3" + whole[at + 1 :])
    save_upstream(made_song(0, 1), path.with_stem("too high"), transpose=100)
    read = read_upstream(str(tmp_path))[LINE_LEVEL]
    assert "whole" in read
    assert "too high.npy: it has an impossible pitch" in caplog.text
    assert len(read) + len(caplog.records) == 332


def test_force_replaces_a_corpus_but_nothing_beside_it(upstream, slmg):
    command = "corpus", upstream, "--no-labels", "-o", "mine", "--force"
    assert [slmg(*command)[0] for _ in range(2)] == [0, 0]
    Path("mine/songs/notes.txt").write_text("mine")
    assert "mine: has songs/notes.txt, which would be lost" in slmg(*command)[2]
    assert Path("mine/songs/notes.txt").exists()


# Downloading


@pytest.fixture
def github(upstream, tmp_path_factory, monkeypatch):
    """Stands in for the pinned archive: a whole repository, behind a redirect. A test may spoil the reply."""
    root = tmp_path_factory.mktemp("archive")
    shutil.copytree(upstream, root / "repository-7971979" / FOLDER)
    save_upstream(made_song(99, 12), root / "repository-7971979/other_dataset" / LINE_LEVEL / "0.npy")
    archive = Path(shutil.make_archive(root / "archive", "gztar", root, "repository-7971979")).read_bytes()
    reply = {"status": 200, "headers": {}, "body": archive}

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            moved = {"status": 302, "headers": {"Location": "/made"}, "body": b""}
            status, headers, body = (reply if self.path == "/made" else moved).values()
            self.send_response_only(status)
            for header in headers.items():
                self.send_header(*header)
            self.end_headers()
            self.wfile.write(body)

    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        monkeypatch.setattr(upstream_module, "PINNED_URL", f"http://127.0.0.1:{server.server_port}/a.tar.gz")
        monkeypatch.setattr(upstream_module, "PINNED_FINGERPRINT", read_files(upstream)[1])
        yield reply
        server.shutdown()


def test_without_a_source_it_downloads_and_joins_the_stored_labels_without_torch(github, corpus, tmp_path):
    program = """
import pathlib, sys
from slmg_hf.cli import main
from slmg_hf.corpus import labels, upstream

upstream.PINNED_URL, upstream.PINNED_FINGERPRINT = sys.argv[1:3]
labels.PRETRAINED = pathlib.Path(sys.argv[3])
assert main(["corpus", "-o", "again"]) == 0
assert not {"torch", "transformers"} & set(sys.modules)
"""
    pinned = [upstream_module.PINNED_URL, upstream_module.PINNED_FINGERPRINT, corpus]
    subprocess.run([sys.executable, "-c", program, *pinned], cwd=tmp_path, check=True)
    assert contents(tmp_path / "again") == contents(corpus)


def chunk_of(body):
    return b"%x\r\n%b\r\n" % (len(body), body)


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda body: {"status": 404}, "the download failed (the server answered 404 Not Found)"),
        (lambda body: {"headers": {"Content-Length": len(body)}, "body": body[:999]}, "connection dropped"),
        (lambda body: {"headers": {"Transfer-Encoding": "chunked"}, "body": chunk_of(body[:999])}, "dropped"),
        (lambda body: {"body": body[: len(body) // 2]}, "a whole tar or zip archive"),
        (lambda body: {"body": body[:2000] + bytes(500) + body[2500:]}, ""),
        (lambda body: {"body": b"<html>Sign in to this network</html>"}, "a whole tar or zip archive"),
    ],
)
def test_a_failed_download_is_one_line_and_keeps_the_old_corpus(github, slmg, spoil, cause):
    Path("old").mkdir()
    Path("old/labels.csv.gz").write_bytes(b"old")
    github |= spoil(github["body"])
    code, output, messages = slmg("corpus", "-o", "old", "--force")
    assert (code, output) == (1, "")
    assert messages.splitlines()[-1].startswith(f"slmg: {upstream_module.PINNED_URL}: ")
    assert cause in messages.splitlines()[-1]
    assert contents(Path()) == {Path("old/labels.csv.gz"): b"old"}


def test_a_server_that_cannot_be_reached_is_named(slmg):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{deaf.getsockname()[1]}/a.tar.gz"
        code, _, messages = slmg("corpus", url, "-o", "new")
    assert code == 1
    assert f"slmg: {url}: the download failed (connection refused)" in messages


def test_other_files_than_the_pinned_ones_are_used_only_if_named(github, upstream, slmg, tmp_path):
    changed = shutil.copytree(upstream, tmp_path / "changed")
    save_upstream(SONGS[1], changed / LINE_LEVEL / "1.npy", transpose=1)
    github["body"] = Path(shutil.make_archive("changed", "gztar", changed)).read_bytes()
    code, _, messages = slmg("corpus", "-o", "new", "--no-labels")
    assert code == 1
    assert "does not hold the files that the shipped labels are for" in messages
    assert not Path("new").exists()
    assert slmg("corpus", upstream_module.PINNED_URL, "-o", "new", "--no-labels")[0] == 0


# The thesis's corpus


def by_word(seed, words):
    """A file's words, each a list of (syllable, pitch, duration, rest)."""
    rng, notes = np.random.default_rng(seed), made_song(seed, 30).notes
    return [
        [
            (note.syllable, note.pitch, rng.choice([0.25, 1, 32.5]), rng.choice([0, 0, 0.5, 8]))
            for note in word
        ]
        for _, word in groupby(notes, lambda note: note.word)
    ][:words]


def save_word_level(words, path):
    array = np.empty((1, 4), object)
    array[0, 0] = [[[0.3, 0.25, 440.0, 100.0] for _ in word] for word in words]
    array[0, 1] = [[list(map(float, note[1:])) for note in word] for word in words]
    array[0, 3] = [[note[0] for note in word] for word in words]
    array[0, 2] = [["".join(word)] * len(word) for word in array[0, 3]]
    path.parent.mkdir(exist_ok=True)
    np.save(path, array)


def thesis_notes(row):
    notes = song_of(row).notes
    ends = [0, *(note.end for note in notes)]
    return [
        (note.syllable, note.pitch, note.duration, note.start - end)
        for note, end in zip(notes, ends, strict=False)
    ]


WORD_FILES = {str(seed): by_word(seed, 45) for seed in SONGS} | {
    "cover": by_word(0, 60),
    "long": by_word(50, 100),
    "one word": [[("la", 3, 1, 0)] * 16],
}


@pytest.fixture(scope="module")
def word_upstream(upstream, tmp_path_factory):
    folder = shutil.copytree(upstream, tmp_path_factory.mktemp("words") / "upstream")
    for name, words in WORD_FILES.items():
        save_word_level(words, folder / WORD_LEVEL / f"{name}.npy")
    return folder


@pytest.fixture(scope="module")
def word_corpus(word_upstream, hub):
    build_corpus(str(word_upstream), word_upstream.with_name("corpus"), word_level=True)
    return word_upstream.with_name("corpus")


def test_the_word_level_corpus_keeps_every_file_s_own_notes(word_corpus, tmp_path):
    splits = datasets.load_dataset(str(word_corpus), cache_dir=tmp_path)
    assert {row["song"]: thesis_notes(row) for split in splits.values() for row in split} == {
        song_id(name): [note for word in words for note in word] for name, words in WORD_FILES.items()
    }


@pytest.mark.parametrize(
    ("size", "lengths"), [(20, {20: 44 * 2 + 3 + 5, 5: 44}), (50, {50: 3, 10: 1}), (100, {100: 1})]
)
def test_its_segments_count_words_and_keep_the_remainder(word_corpus, size, lengths):
    songs = {row["song"]: thesis_notes(row) for row in all_rows(word_corpus, "songs")}
    rows = all_rows(word_corpus, f"segments-{size}")
    assert Counter(len(row["lyrics"].split()) for row in rows) == lengths
    for row in rows:
        assert thesis_notes(row) == songs[row["song"]][row["first_note"] :][: len(row["notes"])]
    agree = [
        (row["positive"] > 0.5) == any(verb in row["lyrics"] for verb in DOES["positive"]) for row in rows
    ]
    assert np.mean(agree) > 0.9


def test_its_versions_share_a_group_and_the_clean_corpus_s_split(word_corpus, corpus):
    songs = {row["song"]: row for row in all_rows(word_corpus, "songs")}
    assert songs[song_id("cover")]["group"] == songs[song_id("0")]["group"]
    assert len({(row["group"], row["split"]) for row in songs.values()}) == len(WORD_FILES) - 1
    clean = all_rows(corpus, "songs")
    assert {row["split"] for row in clean} == set(SPLITS)
    assert [songs[row["song"]]["split"] for row in clean] == [row["split"] for row in clean]


def test_a_shipped_split_decides_for_all_versions(word_upstream, tmp_path, monkeypatch):
    shipped = {"cover": "test", "1": "validation"}
    rows = [{"song": song_id(name), "split": split} for name, split in shipped.items()]
    monkeypatch.setattr("slmg_hf.corpus.word_level.shipped_rows", lambda: rows)
    songs = build_corpus(str(word_upstream), tmp_path / "corpus", word_level=True, labelled=False)
    splits = {song.id: song.split for song in songs}
    assert [splits[song_id(name)] for name in ("0", "cover", "1")] == ["test", "test", "validation"]


def test_a_generator_learns_from_it_even_without_labels(word_upstream, data, slmg):
    assert slmg("corpus", word_upstream, "--word-level", "--no-labels", "-o", "words")[0] == 0
    assert {(row["positive"], row["sentiment"]) for row in all_rows(Path("words"), "songs")} == {(0.5, None)}
    sizes = {"lyric_layers": 1, "lyric_width": 32, "melody_layers": 1, "melody_width": 20, "steps": 10}
    changes = {name: str(value) for name, value in sizes.items()}
    progress = train("slmg-transformer", Path("model"), Path("words"), data, changes)
    assert progress.best_loss < progress.losses[0]


def test_it_needs_the_word_level_files(upstream, slmg):
    code, _, messages = slmg("corpus", upstream, "--word-level", "-o", "words")
    assert (code, messages) == (1, f"slmg: {upstream}: has no readable {WORD_LEVEL}/*.npy files\n")


# The published data set


def test_the_published_corpus_is_its_data_files_alone(corpus, tmp_path):
    mine = shutil.copytree(corpus, tmp_path / "mine")
    (mine / "songs/private.parquet").write_text("not for the Hub")
    configs = write_dataset(tmp_path / "tree", mine)
    assert contents(tmp_path / "tree") == {
        path: data for path, data in contents(corpus).items() if path.parts[0] in CONFIGS
    }
    streamed = opened(tmp_path / "tree", configs, None, tmp_path / "cache", streaming=True)
    assert list(streamed["train"]) == read_rows(corpus, "songs", "train")


def test_what_is_no_corpus_is_not_published(corpus, tmp_path):
    with pytest.raises(SlmgError, match="is not a corpus"):
        write_dataset(tmp_path / "tree", tmp_path)
    (shutil.copytree(corpus, tmp_path / "cut") / "segments-50/train.parquet").write_bytes(b"PAR1")
    with pytest.raises(SlmgError, match=r"train\.parquet: is damaged"):
        write_dataset(tmp_path / "tree", tmp_path / "cut")
    assert not (tmp_path / "tree").exists()


def test_without_a_corpus_it_has_the_same_rows_without_words(corpus, tmp_path, monkeypatch):
    for module in ("labels", "release"):
        monkeypatch.setattr(f"slmg_hf.corpus.{module}.PRETRAINED", corpus)
    write_dataset(tmp_path, None)
    for name in CONFIGS:
        rows = [
            row | {"split": split}
            for split in SPLITS
            for row in parquet.read_table(tmp_path / name / f"{split}.parquet").to_pylist()
        ]
        for bare, whole in zip(rows, all_rows(corpus, name), strict=True):
            assert bare.pop("length") == len(whole["notes"])
            assert {"song", "first_note", "positive", "sentiment"} <= bare.keys() <= {*whole, "digest"}
            assert bare | whole == whole | bare
            assert not {"lyrics", "notes"} & bare.keys()
    with pytest.raises(SlmgError, match="has no words or notes"):
        read_rows(tmp_path, "songs", "train")


def test_the_shipped_labels_open_as_a_data_set(tmp_path):
    tree, cache = tmp_path / "tree", tmp_path / "cache"
    configs = write_dataset(tree, None)
    songs = opened(tree, configs, None, cache)
    assert {name: len(split) for name, split in songs.items()} == {
        "train": 3517,
        "validation": 177,
        "test": 179,
    }
    assert {"key", "tempo", "has_melody", "positive"} <= set(songs["test"].column_names)
    for name in list(CONFIGS)[1:]:
        rows = list(opened(tree, configs, name, cache, streaming=True)["test"])
        assert {row["song"] for row in rows} <= set(songs["test"]["song"])
        assert {row["length"] for row in rows} == {CONFIGS[name]}
    for name in CONFIGS:
        labels = parquet.read_table(tree / name)["sentiment"].to_pylist()
        assert min(map(labels.count, ("negative", "positive"))) >= 0.08 * len(labels)
