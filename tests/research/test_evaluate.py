"""`slmg evaluate`: its tables, its folders and its refusals."""

import json
import math
import shutil
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import pretty_midi
import pyarrow as pa
import pytest
import torch
from made_songs import syllable_count
from pyarrow import parquet

import slmg_hf
from slmg_hf import Note, Song
from slmg_hf.corpus.dataset import song_of
from slmg_hf.formats import read_songs
from slmg_hf.research.evaluation import report, valence
from slmg_hf.research.evaluation.folders import Folder
from slmg_hf.research.evaluation.judges import Judges
from slmg_hf.research.evaluation.lyrics import subjects
from slmg_hf.research.evaluation.prompts import Assignment, Prompt
from slmg_hf.research.evaluation.segments import sound_segments
from slmg_hf.research.valence.model import SlmgForValenceClassification, SlmgValenceConfig
from slmg_hf.training.data import notated_songs


def values(cells):
    return {name: cell["value"] if isinstance(cell, dict) else cell for name, cell in cells.items()}


def column(table, name):
    return {row: cells[name] for row, cells in table.items() if name in cells}


@pytest.fixture
def evaluate(slmg):
    def run(*arguments):
        code, output, messages = slmg("evaluate", *arguments, "--json")
        assert code == 0, messages
        return {name: table for line in output.splitlines() for name, table in json.loads(line).items()}

    return run


@pytest.fixture(scope="module")
def several(corpus, tmp_path_factory):
    """The corpus, whose one test song gives way to its training songs, and so do its validation songs."""
    folder = shutil.copytree(corpus, tmp_path_factory.mktemp("several") / "corpus")
    for path in folder.glob("*/train.parquet"):
        rows = parquet.read_table(path)
        for split in ("test", "validation"):
            parquet.write_table(rows[::-1], path.with_stem(split))
    return folder


@pytest.mark.parametrize("word_level", [False, True])
def test_the_corpus_tables_count_labels_and_notes(evaluate, word_level):
    """Only the thesis's corpus has groups, and a rest before a segment's first note."""
    segments = [
        ("positive", [(60, 0, 1), (64, 1, 1), (67, 3, 0.5), (60, 3.5, 1)]),
        ("negative", [(57, 0, 1), (60, 1, 1), (64, 2, 1), (57, 3, 2)]),
        (None, [(60, 0, 0.5), (64, 0.5, 0.5), (67, 1, 0.5), (72, 1.5, 1)]),
    ]
    rows = [
        {
            "song": str(song),
            "key": "C major",
            "sentiment": label,
            "notes": [
                {"pitch": p, "start": start + 4.0 * word_level, "duration": 1.0 * d} for p, start, d in notes
            ],
        }
        | ({"group": str(song // 2)} if word_level else {})
        for song, (label, notes) in enumerate(segments)
    ]
    for size in (20, 50, 100):
        Path(f"corpus/segments-{size}").mkdir(parents=True)
        parquet.write_table(pa.Table.from_pylist(rows[:2]), f"corpus/segments-{size}/train.parquet")
    parquet.write_table(
        pa.Table.from_pylist(rows[2:], pa.Table.from_pylist(rows).schema), "corpus/segments-20/test.parquet"
    )
    tables = evaluate("3.5", "3.7", "--corpus", "corpus")
    assert [list(row.values())[:4] for row in tables["3.5"].values()] == [
        [1, 1, 1, 3],
        [1, 1, 0, 2],
        [1, 1, 0, 2],
    ]
    whole, positive, negative = (
        values(column(tables["3.7"], each)) for each in ("All", "Positive", "Negative")
    )
    assert (negative["Mean pitch"], negative["Standard deviation of pitch"]) == pytest.approx(
        (59.5, 8.25**0.5)
    )
    assert (whole["Different values of pitch"], whole["Maximum pitch"], whole["Commonest duration"]) == (
        5,
        72,
        1,
    )
    assert whole["Duration of 1.0, %"] == pytest.approx(100 * 7 / 12)
    assert (whole["Rest of 0.0, %"], whole["Maximum rest"]) == pytest.approx(
        (800 / 12, 4) if word_level else (800 / 9, 1)
    )
    assert [each["Major by Krumhansl-Kessler, %"] for each in (positive, negative)] == [100, 0]


@pytest.fixture(scope="module")
def ignorant(model, tmp_path_factory):
    """A generator and a classifier whose weights are all 0, so that every choice is equally likely."""
    folder = tmp_path_factory.mktemp("ignorant")
    sizes = {"vocab_size": model.config.vocab_size, "word_count": model.config.word_count}
    generator = type(model)(
        slmg_hf.SlmgConfig(**sizes, lyric_layers=1, melody_layers=1, lyric_width=32, melody_width=20)
    )
    known = model.bundle.classifier
    folds = {"segment": 20, "folds": [[6, 2, 1, 1], [7, 1, 1, 1], [8, 0, 1, 1]]}
    classifier = type(known)(type(known.config)(**known.config.to_diff_dict() | {"cross_validation": folds}))
    generator.bundle, classifier.processor = model.bundle, known.processor
    for name, each in (("writer", generator), ("judge", classifier)):
        for weights in each.parameters():
            torch.nn.init.zeros_(weights)
        each.save_pretrained(folder / name)
    return folder


def test_models_are_compared_in_markdown_json_and_pictures(evaluate, corpus, ignorant, model):
    models = ["--model", "slmg-transformer", "--model", ignorant / "writer"]
    options = ["--classifier", ignorant / "judge", "--corpus", corpus, "--limit", 6, "--device", "cpu"]
    tables = evaluate("5.1", "5.2", "5.3", "field", *models, *options, "-o", "out")
    assert json.loads(Path("out/results.json").read_text()) == tables
    page = Path("out/results.md").read_text("utf-8")
    assert "| Ground truth | Other real songs | slmg-transformer | writer |" in page
    for name in ("5.2", "5.2-slmg-transformer", "5.2-writer"):
        assert Path(f"out/figure-{name}.png").read_bytes().startswith(b"\x89PNG")
        assert f"(figure-{name}.png)" in page
    # Folds of 70, 80 and 90%: a standard error of 10 / √3, and Student's t is 4.303.
    assert tables["5.1"]["judge, 20 notes"]["k-fold accuracy, %"] == pytest.approx(
        {"value": 80, "low": 55.16, "high": 100}, abs=0.01
    )
    assert "Folds" not in tables["5.1"]["judge, 50 notes"]
    trained, uniform = (values(column(tables["5.3"], name)) for name in ("slmg-transformer", "writer"))
    assert uniform["Test perplexity, lyric"] == pytest.approx(2 * model.config.vocab_size, rel=1e-3)
    assert uniform["Training loss, melody"] == pytest.approx(math.log(27 * 27 * 40), rel=1e-3)
    assert trained["Test loss, total"] == pytest.approx(
        trained["Test loss, lyric"] + trained["Test loss, melody"]
    )
    assert trained["Duration JSD"] < uniform["Duration JSD"]
    distances = values(tables["field"]["Melody distance"])
    assert distances["slmg-transformer"] < distances["writer"]


def test_saved_songs_score_as_their_model_does(evaluate, corpus):
    options = ["5.4", "field", "--corpus", corpus, "--limit", 7, "--no-judges"]
    written = evaluate(*options, "--save-songs", "songs")
    assert evaluate(*options, "--songs", "songs/slmg-transformer") == written
    assert [row["Different lyrics"] for row in written["5.4"].values()] == [7, 7, 7]
    guide = values(column(written["5.4"], "Guiding classifier P (not independent)"))
    assert guide["slmg-transformer, positive"] >= 6 > 2 >= guide["slmg-transformer, negative"]
    [song] = read_songs("songs/slmg-transformer/seeds/negative-006.json")
    assert song.lyrics.startswith("I give you my ")
    assert (syllable_count(song), song.origin["thesis_rule"], song.origin["b1"]) == (25, True, 3)


def test_the_nth_classifier_guides_the_nth_model(evaluate, ignorant):
    models = ["--model", "slmg-transformer"] * 2
    table = evaluate("5.4", *models, "--classifier", ignorant / "judge", "--limit", 2, "--no-judges")["5.4"]
    said = values(column(table, "Guiding classifier P (not independent)"))
    assert (said["slmg-transformer, positive"], said["slmg-transformer-2, positive"]) == (0, 2)


def sung(text):
    return Song([Note(word, 60 + at % 5, at, 1, at) for at, word in enumerate(text.split())])


def test_another_system_answers_the_exported_prompts(slmg, evaluate, corpus):
    assert evaluate("--export-prompts", "prompts", "--corpus", corpus, "--limit", 4) == {}
    prompts = list(map(json.loads, Path("prompts/prompts.jsonl").read_text().splitlines()))
    rows = parquet.read_table(corpus / "segments-20/test.parquet").to_pylist()
    real = {f"melodies/{row['song']}-{row['first_note']}": row for row in rows}
    endings = {"positive": "I love this happy day", "negative": "I hate this awful pain", None: "and so on"}
    for at, prompt in enumerate(prompts):
        path = Path("theirs", prompt["file"] + (".mid", ".musicxml", ".abc", ".json")[at % 4])
        path.parent.mkdir(parents=True, exist_ok=True)
        if row := real.get(prompt["file"]):  # it copies the real melody, without words and an octave higher
            notes = [replace(Note(**note), syllable="", pitch=note["pitch"] + 12) for note in row["notes"]]
            Song(notes, key=prompt["key"]).save(path)
        else:
            sung(f"{prompt['text']} {endings[prompt['sentiment']]}").save(path)
    options = ["--songs", "theirs", "--corpus", corpus, "--limit", 4]
    tables = evaluate("5.3", "5.4", "field", *options)
    copied = values(column(tables["field"], "theirs"))
    assert (copied["Pitch distribution similarity, %"], copied["Melody distance"]) == pytest.approx((100, 0))
    assert values(column(tables["5.3"], "theirs"))["Pitch JSD"] == 0
    judged = values(tables["5.4"]["theirs, negative"])
    assert (judged["Songs"], judged["SST-2 judge N"], judged["Annotator P"]) == (4, 4, 0)
    assert not any("Guiding" in name for name in judged)

    Path("theirs/phrases/positive-001.mid").unlink()
    Path("theirs/phrases/positive-002.musicxml").write_text("not a score")
    sung("other words than were asked").save("theirs/phrases/positive-003.abc")
    code, output, messages = slmg("evaluate", "guidance", *options, "--no-judges")
    assert (code, "| Songs | 1 | 4 | 4 |" in output) == (0, True)
    assert "positive-002.musicxml: " in messages
    assert "positive-003.abc: its words do not start with 'down by the station'" in messages
    assert "scoring 9 of 12 songs (1 missing, such as positive-001; 2 skipped)" in messages
    assert "9 songs do not have the 25 syllables asked for" in messages
    shutil.rmtree("theirs/seeds")
    code, _, messages = slmg("evaluate", "5.4", *options, "--no-judges", "-o", "out")
    assert (code, "has no song in seeds/" in messages, Path("out").exists()) == (1, True, False)


def test_bare_midi_is_scored_in_its_key_and_beside_the_same_lyrics(evaluate, several):
    """Another program copies eight of twelve real melodies, and states no key."""
    rows = sound_segments(several, "test", 12)[:8]
    for row in rows:
        midi, voice = pretty_midi.PrettyMIDI(), pretty_midi.Instrument(0)
        for note in song_of(row).notes:
            voice.notes.append(pretty_midi.Note(90, note.pitch, note.start / 2, note.end / 2))
        midi.instruments.append(voice)
        Path("theirs/melodies").mkdir(parents=True, exist_ok=True)
        midi.write(f"theirs/melodies/{row['song']}-{row['first_note']}.mid")
    table = evaluate("field", "--songs", "theirs", "--corpus", several, "--limit", 12)["field"]
    assert table["Pitch distribution similarity, %"]["theirs"]["value"] == pytest.approx(100)
    assert table["Melodies"] == {"Ground truth": 8, "Other real songs": 8, "theirs": 8}


def test_a_melody_is_in_the_key_asked_for_or_on_the_white_keys_or_in_its_own(tmp_path):
    asked = Assignment("melodies", [Prompt("a", "la", 0, key="G major")])
    (tmp_path / "melodies").mkdir()

    def key_of(*pitches):
        notes = [Note("", pitch, at, 1) for at, pitch in enumerate(pitches)]
        Song(notes, key="E major").save(tmp_path / "melodies/a.json")
        return Folder(tmp_path).songs(asked)[asked.prompts[0]].key

    assert [key_of(64, 66, 67), key_of(64, 65, 67), key_of(64, 66, 68)] == ["G major", "C major", "E major"]


def test_search_writes_with_each_part_of_the_guidance(evaluate):
    table = evaluate("search", "--limit", 2, "--no-judges", "--save-songs", "songs")["search"]
    assert len(table) == 10
    songs = {path.parent.name: read_songs(path)[0] for path in Path("songs").rglob("negative-001.json")}
    assert len({song.lyrics for song in songs.values()}) == 4
    assert {
        name: [song.origin.get(option) for option in ("strength", "thesis_rule", "tell_generator")]
        for name, song in songs.items()
    } == {
        "phrases": [None, None, None],
        "phrases-input-alone": [0, None, True],
        "phrases-thesis-rule": [None, True, False],
        "phrases-our-rule": [None, None, False],
    }


def test_the_judged_and_labelled_tables(evaluate, several, data):
    names = ["3.3", "3.5", "guidance", "prediction", "distributions", "classifier", "annotator"]
    tables = evaluate(
        *names, "--annotator", "slmg-annotator", "--corpus", several, "--data", data, "--limit", 4
    )
    assert list(tables) == names
    assert values(column(tables["3.3"], "Balanced accuracy, %")) == {
        "slmg-annotator": 100,
        "Majority class": 50,
    }
    assert tables["3.5"]["20, slmg-annotator"] == tables["3.5"]["20, the corpus's labels"]
    assert tables["classifier"]["segments-20"]["Labelled"] == 4
    assert tables["annotator"]["poem_sentiment"]["Balanced accuracy, %"]["value"] == 100
    assert 0 < values(tables["distributions"]["Pitch class"])["4 real excerpts"] < 0.3
    bits = tables["guidance"]["Bits per word, GPT-2"]["unguided"]
    assert 3 < bits["low"] < bits["value"] < bits["high"] < 14


@pytest.mark.filterwarnings("error::slmg_hf.SlmgWarning")
def test_a_corpus_without_tunes_sets_whole_songs_beside_the_data_sets(evaluate, several, data):
    """Version 0.2.0 built every corpus so."""
    table = evaluate("whole-songs", "--corpus", several, "--data", data, "--limit", 2)["whole-songs"]
    held_out = [song for splits in notated_songs(data).values() for _, song in splits["test"]]
    assert table["Songs"]["real major"] + table["Songs"]["real minor"] == len(held_out) > 0


def test_subjects_counts_a_melisma_as_one_syllable():
    def write(about, lines, line_syllables, **options):
        """With no `lines`, the songwriter would write a whole song."""
        places = [line for line, count in enumerate(line_syllables or [4] * lines) for _ in range(count)]
        notes = [Note("la", 60, at, 0.5, at, line) for at, line in enumerate(places)]
        return Song([*notes, replace(notes[-1], syllable="", pitch=62, start=notes[-1].end)])

    write.writer = True
    bench = SimpleNamespace(
        models={"a": SimpleNamespace(write=write)}, judges=Judges({}, False, None), limit=2
    )
    assert {cell.value for cell in subjects(bench)["Syllable counts exact, %"].values()} == {100}


def test_a_limit_leaves_out_no_training_song_from_shared_runs(evaluate, several):
    table = evaluate("shared-runs", "--corpus", several, "--limit", 2)["shared-runs"]
    assert values(table["Songs, %"])["20 notes"] == 100


def test_arranged_songs_are_guided_by_the_classifier_that_is_named(evaluate, ignorant, write, monkeypatch):
    SlmgForValenceClassification(SlmgValenceConfig()).save_pretrained("valence")
    monkeypatch.setattr(valence, "heard_as_asked", lambda _, pairs: {"First": {"Words": pairs[0][0].lyrics}})
    table = evaluate("arranged", "--valence", "valence", "--classifier", ignorant / "judge", "--limit", 2)
    usual = write("the morning comes", sentiment="positive", seed=0).lyrics
    assert table["arranged"]["First"]["Words"].startswith("the morning comes")
    assert table["arranged"]["First"]["Words"] != usual


def test_results_are_replaced_only_with_force_and_never_with_other_files(slmg, corpus):
    command = ["evaluate", "3.5", "--corpus", corpus, "-o", "out"]
    assert slmg(*command)[0] == 0
    before = Path("out/results.json").read_text()
    assert "give --force" in slmg(*command, "--limit", 2)[2]
    assert Path("out/results.json").read_text() == before
    assert slmg(*command, "--limit", 2, "--force")[0] == 0
    assert Path("out/results.json").read_text() != before
    Path("out/notes.txt").write_text("mine")
    assert "has notes.txt, which would be lost" in slmg(*command, "--force")[2]
    assert Path("out/notes.txt").exists()


def test_a_file_that_is_put_among_the_results_during_the_run_is_kept(slmg, corpus, monkeypatch):
    Path("out").mkdir()
    monkeypatch.setattr(report, "as_markdown", lambda table: Path("out/notes.txt").write_text("mine"))
    assert slmg("evaluate", "3.5", "--corpus", corpus, "-o", "out")[0] == 1
    assert Path("out/notes.txt").exists()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("9.9", "there is no table '9.9'"),
        ("5.4 5.2", "the table 5.2 needs --corpus"),
        ("3.7 --corpus .", "split of segments-20"),
        ("5.4 --songs absent", "absent: is not a folder"),
        ("5.4 --model absent", "absent: is not a folder, a Hub id"),
        ("5.4 --device abacus", "device 'abacus' is not available"),
        ("3.7 --corpus . --save-songs songs", "go with the tables"),
        ("5.4 -o out --save-songs out/songs", "a folder of its own"),
        ("abc --model slmg-transformer --corpus . --data .", "needs --model slmg-abc"),
        ("subjects", "needs --model slmg-lyricist"),
    ],
)
def test_a_mistake_gets_one_line_and_writes_nothing(slmg, arguments, message):
    code, output, messages = slmg("evaluate", *arguments.split())
    assert (code, output, messages.count("\n"), list(Path().iterdir())) == (1, "", 1, [])
    assert message in messages
