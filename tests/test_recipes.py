"""From upstream files to a corpus, to models, to tables: all at a tiny size."""

import functools
import http.server
import json
import os
import pickle
import shutil
import threading
from pathlib import Path

import datasets
import numpy as np
import pytest
import transformers
from made_songs import DOES, made_song, make_data, save_upstream

import slmg_hf
from slmg_hf import SlmgError
from slmg_hf.corpus.dataset import build_corpus
from slmg_hf.corpus.upstream import LINE_LEVEL, read_upstream
from slmg_hf.training.recipes import train

SONGS = {seed: made_song(seed, 12) for seed in range(44)}


@pytest.fixture(scope="module")
def upstream(tmp_path_factory):
    folder = tmp_path_factory.mktemp("upstream")
    for seed, song in SONGS.items():
        save_upstream(song, folder / LINE_LEVEL / f"{seed}.npy")
    save_upstream(SONGS[0], folder / LINE_LEVEL / "cover.npy", transpose=2)
    return folder


@pytest.fixture(scope="module")
def corpus(upstream, tmp_path_factory, hub):
    folder = tmp_path_factory.mktemp("corpus") / "corpus"
    build_corpus(str(upstream), folder)
    return folder


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    return make_data(tmp_path_factory.mktemp("data"))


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


def test_an_archive_and_a_url_read_as_the_folder_does(upstream, tmp_path):
    expected = read_upstream(str(upstream))
    assert read_upstream(shutil.make_archive(tmp_path / "songs", "zip", upstream)) == expected
    shutil.make_archive(tmp_path / "songs", "gztar", upstream)
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path)
    with http.server.HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.handle_request, daemon=True).start()
        assert read_upstream(f"http://127.0.0.1:{server.server_port}/songs.tar.gz") == expected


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


def learns(name, output, corpus, data, **changes):
    changes = {"steps": 30, "batch_size": 16, "validate_every": 15} | changes
    progress = train(name, output, corpus, data, {key: str(value) for key, value in changes.items()})
    assert "slmg train " + name in (output / "README.md").read_text()
    return progress.best_loss < 0.9 * progress.losses[0]


def test_a_classifier_and_a_generator_learn_and_then_write(corpus, data, tmp_path):
    assert learns("slmg-classifier", tmp_path / "judge", corpus, data, width=32, steps=60)
    sizes = {"lyric_layers": 1, "lyric_width": 32, "melody_layers": 1, "melody_width": 20}
    assert learns(
        "slmg-transformer", tmp_path / "writer", corpus, data, classifier=tmp_path / "judge", **sizes
    )
    assert (
        len(
            slmg_hf.pipeline(tmp_path / "writer")(
                "my sister", sentiment="positive", syllables=14, seed=0
            ).notes
        )
        == 14
    )


def test_an_annotator_and_a_lyricist_learn_on_any_backbone(corpus, data, tmp_path):
    transformers.set_seed(0)
    sizes = {
        "hidden_size": 48,
        "num_hidden_layers": 1,
        "num_attention_heads": 2,
        "intermediate_size": 48,
        "initializer_range": 0.2,
    }
    for name, source, kind, config in (
        ("encoder", "intfloat/e5-small-v2", transformers.BertModel, transformers.BertConfig(**sizes)),
        (
            "decoder",
            "HuggingFaceTB/SmolLM2-135M",
            transformers.LlamaForCausalLM,
            transformers.LlamaConfig(vocab_size=49152, **sizes),
        ),
    ):
        kind(config).save_pretrained(tmp_path / name)
        transformers.AutoTokenizer.from_pretrained(source).save_pretrained(tmp_path / name)
    assert learns(
        "slmg-annotator",
        tmp_path / "a",
        corpus,
        data,
        backbone=tmp_path / "encoder",
        learning_rate=0.01,
        steps=60,
    )
    assert learns(
        "slmg-lyricist",
        tmp_path / "b",
        corpus,
        data,
        backbone=tmp_path / "decoder",
        learning_rate=0.03,
        batch_size=2,
    )


def test_harmony_is_counted_from_lead_sheets(data, slmg):
    assert slmg("train", "harmony", "--data", data, "-o", "counts")[0] == 0
    from_c = np.array(json.loads(Path("counts/harmony.json").read_text())["changes"])[0, 0, 0]
    assert from_c.argmax() == 3  # in these songs F follows C


def test_evaluate_prints_its_tables(corpus, data, slmg):
    tables = ["guidance", "prediction", "distributions", "classifier", "annotator"]
    code, output, _ = slmg("evaluate", *tables, "--corpus", corpus, "--data", data, "--limit", 4, "--json")
    results = {name: table for line in output.splitlines() for name, table in json.loads(line).items()}
    assert (code, list(results)) == (0, tables)
    assert results["annotator"]["poem_sentiment"]["Balanced accuracy, %"] == 100
    assert 0 < results["distributions"]["Pitch class"]["4 real excerpts"] < 0.3
    assert 3 < results["guidance"]["Bits per word, GPT-2"]["unguided"] < 14
