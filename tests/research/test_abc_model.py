import json
import random
from dataclasses import asdict, replace

import numpy as np
import pyarrow as pa
import pytest
import torch
from made_songs import made_song
from pyarrow import parquet
from recipe_runs import train
from transformers import AutoModel

import slmg_hf
from slmg_hf import SlmgAbcConfig, SlmgError, SlmgForAbcGeneration
from slmg_hf.copy_filter import NOTE_RUN, CopyFilter, distinctive_runs
from slmg_hf.formats.abc import read
from slmg_hf.music.key import Key
from slmg_hf.music.transposition import transposed
from slmg_hf.research.abc.stanzas import stanzas_of
from slmg_hf.research.abc.text import Words, sung
from slmg_hf.research.evaluation.abc_tunes import abc, soundness
from slmg_hf.research.evaluation.bench import Bench
from slmg_hf.text import parse_lyric
from slmg_hf.training.examples import TrainingSong

MODEL = "slmg-abc"
GLAD = "The sun is shining on the hill\nI love to see you smile\nWe laugh and dance, a happy day"
SAD = "I cry alone, my heart is broken\nThe pain and tears won't go away\nI am so lonely and afraid"
HEADER = "M:4/4\nL:1/8\nK:C\n"
PAIRS = [("Over the hill", HEADER + "C2 D2 E2 G2 |]"), ("Sing\nto me now", HEADER + "c8 |\nG2 (ED) C4 |]")]


@pytest.fixture(scope="module")
def write():
    return slmg_hf.pipeline(MODEL)


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    """Songs that are all in a major key, though half of them are negative."""
    folder = tmp_path_factory.mktemp("corpus")
    for split, seeds in {"train": range(80), "validation": range(80, 84), "test": range(84, 100)}.items():
        rows = [
            {"song": str(seed), "notes": list(map(asdict, made_song(seed, 1).notes)), "first_note": 0}
            | {"key": "C major", "tempo": 100, "has_melody": True, "broken_lines": []}
            | {"positive": 1.0 - seed % 2, "sentiment": None}
            for seed in seeds
        ]
        for name in ("songs", "segments-20"):
            (folder / name).mkdir(exist_ok=True)
            parquet.write_table(pa.Table.from_pylist(rows), folder / name / f"{split}.parquet")
    return folder


def tiny(cell):
    with torch.random.fork_rng():
        torch.manual_seed(0)
        config = SlmgAbcConfig(cell=cell, width=16, hint_size=8, word_count=4)
        return SlmgForAbcGeneration(config, ["", "<unknown>", "hill", "sing"]).eval()


def words_of(text):
    return Words([sung(line) for line in parse_lyric(text)])


@pytest.mark.parametrize("cell", ["lstm", "gru"])
def test_a_padded_batch_and_single_steps_give_what_one_row_gives(cell):
    model = tiny(cell)
    rows = [model.encode(*pair) for pair in PAIRS]
    together, alone = model(**model.batch(rows)), [model(**model.batch([row])) for row in rows]
    writing = model.begin([words_of(text) for text, _ in PAIRS])
    writing.write([tune for _, tune in PAIRS])
    for at, (_, tune) in enumerate(PAIRS):
        torch.testing.assert_close(together.logits[at, : len(tune)], alone[at].logits[0])
        last = alone[at].logits[0, -1].log_softmax(-1).detach()
        assert np.allclose(writing.log_probabilities[at], last, atol=1e-5)
    mean = np.average([each.loss.item() for each in alone], weights=[len(tune) - 1 for _, tune in PAIRS])
    assert together.loss.item() == pytest.approx(mean, abs=1e-5)


def test_a_character_is_read_with_the_word_of_the_next_syllable():
    row = tiny("lstm").encode("Sing hill", HEADER + "(CD) z2 E4- | E8 |]")
    assert row["word_ids"].tolist() == [0] * (len(HEADER) - 1) + [3] * 2 + [2] * 7 + [0] * 11


def test_a_saved_model_is_complete(tmp_path):
    model = tiny("gru")
    model.save_pretrained(tmp_path)
    loaded = AutoModel.from_pretrained(tmp_path)
    assert loaded.vocabulary == model.vocabulary
    assert loaded.generate("Sing hill", seed=3) == model.generate("Sing hill", seed=3)
    (tmp_path / "words.json").write_text('["", "<unknown>"]')
    with pytest.raises(SlmgError, match=r"words\.json does not go with the weights"):
        slmg_hf.pipeline(tmp_path)


def test_stanzas_are_the_song_in_c_with_full_bars():
    song = made_song(0, 8)
    stanzas = list(stanzas_of([TrainingSong(transposed(song, Key.parse("E")))]))
    assert [each.words.closes for each in stanzas] == [False, True]
    notes = [note for each in stanzas for note in read(f"X:1\n{each.tune}".encode())[0].song.notes]
    assert [(n.pitch % 12, n.start % 4, n.duration) for n in notes] == [
        (n.pitch % 12, n.start % 4, n.duration) for n in song.notes
    ]
    assert all(all(soundness(each.words, each.tune)) for each in stanzas)


def test_a_line_without_bars_has_its_long_notes_put_on_strong_beats():
    times = [(0, 0.5), (0.5, 2), (2.5, 1.5), (4, 0.5), (4.5, 4)]
    words = ["the", "night", "falls", "on", "earth"]
    notes = [slmg_hf.Note(word, 60, *times[at], at) for at, word in enumerate(words)]
    [stanza] = stanzas_of([TrainingSong(slmg_hf.Song(notes), has_bars=False)])
    starts = [note.start for note in read(f"X:1\n{stanza.tune}".encode())[0].song.notes]
    assert starts == [3.5, 4, 6, 7.5, 8]


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("C2 (DE) F4- | F4 G4 |]", (True, True, True)),
        ("C2 D2 E2 G4 |]", (True, False, True)),
        ("C2 D2 E2 z2 |]", (True, True, False)),
        ("C2 D2 E2 (G2 |]", (False, True, True)),
        ("C2 D2 E2 G2", (False, False, True)),
    ],
)
def test_raw_tunes_are_judged(body, expected):
    assert soundness(words_of("Over the hill"), HEADER + body) == expected


@pytest.mark.parametrize("recipe", ["abc-lstm", "abc-gru"])
def test_the_papers_recipes_learn(recipe, corpus, data, tmp_path):
    changes = {"steps": "40", "width": "24", "learning_rate": "0.02"}
    progress = train(recipe, tmp_path / "model", corpus, data, changes)
    assert progress.best_loss < 0.6 * progress.losses[0]
    assert SlmgForAbcGeneration.from_pretrained(tmp_path / "model").config.cell == recipe[4:]


def test_the_shipped_recipe_learns_the_mode_from_the_mood(corpus, data, tmp_path):
    changes = {"steps": "200", "width": "24", "hint_size": "8", "batch_size": "16", "learning_rate": "0.03"}
    progress = train("slmg-abc", tmp_path / "mine", corpus, data, changes)
    assert progress.best_loss < 0.4 * progress.losses[0]
    table = abc(Bench([str(tmp_path / "mine")], corpus=corpus, data=data))
    assert table["Raw: all three, %"]["Real songs"].value == 100
    assert table["Bits per character"]["mine"].value < 2
    assert table["Raw: minor for negative words, %"]["Real songs"].value == 0
    assert table["melody: minor for negative words, %"]["mine"].value > 70
    assert table["melody: minor for positive words, %"]["mine"].value < 30


@pytest.mark.parametrize(
    "lyric", ["oh", "Zzyzx qwghlm, 21 cafés!", "la " * 70, "\n".join(["Far away"] * 11), f"{GLAD}\n\n{SAD}"]
)
@pytest.mark.parametrize("meter", ["4/4", "3/4"])
def test_any_lyric_gets_a_whole_song(write, lyric, meter):
    song, lines = write.melody(lyric, meter=meter, seed=1), parse_lyric(lyric)
    assert song.lyrics.splitlines() == [line.text for line in lines]
    assert [len(notes) for notes in song.lines] == [line.syllables for line in lines]
    assert song.chords and song.meter == (int(meter[0]), 4)
    assert song.notes[-1].pitch % 12 == Key.parse(song.key).tonic
    assert song.notes[-1].end % song.bar_length == 0
    assert read(song.to_bytes("abc"))[0].song.notes == song.notes


def test_the_song_is_what_even_an_untrained_model_wrote(tmp_path, monkeypatch):
    tiny("lstm").save_pretrained(tmp_path)
    write, writings = slmg_hf.pipeline(tmp_path), []
    begin = write.model.begin
    monkeypatch.setattr(write.model, "begin", lambda words: writings.append(begin(words)) or writings[-1])
    song = write.melody(GLAD, seed=0, key="C", sentiment="positive", temperature=2)
    written = read(f"X:1\n{writings[0].cursors[0].text}".encode())[0].song.notes
    assert [(n.pitch % 12, n.start % 4, n.duration) for n in written[:-1]] == [
        (n.pitch % 12, n.start % 4, n.duration) for n in song.notes[:-1]
    ]


def test_the_mode_follows_the_words_unless_a_sentiment_is_given(write):
    songs = write.melody(GLAD), write.melody(SAD), write.melody(SAD, sentiment="positive")
    assert [song.key.split()[1] for song in songs] == ["major", "minor", "major"]


def test_a_seed_gives_one_song_and_leaves_global_state_alone(write):
    before = random.getstate(), np.random.get_state()[1].tolist(), torch.get_rng_state().tolist()
    first, second = write.melody(GLAD, seed=5, count=2)
    assert first.notes != second.notes and write.melody(GLAD, seed=6) == second
    assert before == (random.getstate(), np.random.get_state()[1].tolist(), torch.get_rng_state().tolist())


def test_a_known_tune_is_not_written_again(write, monkeypatch):
    known = write.melody(GLAD, seed=2)
    runs = set(map(tuple, distinctive_runs(known, NOTE_RUN)))
    monkeypatch.setattr(write, "copy_filter", CopyFilter().covering([replace(known, lyrics="")]))
    assert runs and not runs & set(map(tuple, distinctive_runs(write.melody(GLAD, seed=2), NOTE_RUN)))


def test_the_command_honours_its_options(slmg, tmp_path):
    (tmp_path / "poem.txt").write_text(f"[Chorus]\n{GLAD}\n\n[Verse]\n{SAD}\n\n[Chorus]\n{GLAD}")
    options = "--key F#m --tempo 77 --voice bass --accompaniment none --chords F#m,D --json".split()
    code, output, _ = slmg("melody", "poem.txt", "--model", MODEL, "--seed", 1, *options)
    song = json.loads(output)
    assert (code, song["key"], song["tempo"], song["origin"]["accompaniment"]) == (0, "F# minor", 77, "none")
    assert {chord["symbol"] for chord in song["chords"]} == {"F#m", "D"}
    assert max(note["pitch"] for note in song["notes"]) <= 60
    tunes = [[note["pitch"] for note in song["notes"] if note["line"] == line] for line in (0, 6)]
    assert tunes[0] == tunes[1]


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("compose hello", "only sets given words to music"),
        ("lyrics song.json", "only sets given words to music"),
        ("rewrite song.json --lines 1", "only sets given words to music"),
        ("finetune song.json -o mine", "only sets given words to music"),
        ("melody poem.txt --b3 2", "has no option 'b3'"),
    ],
)
def test_what_it_cannot_do_is_refused_in_one_line(slmg, tmp_path, command, cause):
    made_song(0).save(tmp_path / "song.json")
    (tmp_path / "poem.txt").write_text(GLAD)
    code, output, error = slmg(*command.split(), "--model", MODEL)
    assert code and not output and cause in error and error.count("\n") == 1
    assert sorted(path.name for path in tmp_path.iterdir()) == ["poem.txt", "song.json"]
