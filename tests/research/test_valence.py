"""The valence classifier, on made-up clips in EMOPIA's layout, of which the major ones are positive."""

import random
import shutil
from dataclasses import replace

import numpy as np
import pretty_midi
import pytest
import torch
from made_songs import made_song
from recipe_runs import train

from slmg_hf import SlmgError, SlmgForValenceClassification
from slmg_hf.research.evaluation import valence
from slmg_hf.research.evaluation.bench import Bench
from slmg_hf.research.valence.emopia import read_emopia
from slmg_hf.research.valence.model import collate, parts_of, played_notes


def made_clip(seed, positive):
    """Only the mode tells the valence: the key, the tempo and the velocity are random."""
    rng, piano = random.Random(seed), pretty_midi.Instrument(0)
    tonic, beat, velocity = rng.randrange(48, 60), rng.uniform(0.3, 0.8), rng.randrange(50, 90)
    for at in range(rng.randrange(6, 12)):
        root = tonic + rng.choice([0, 0, 5, 7])
        chord = [root, root + 3 + positive, root + 7]
        for pitch in [*chord, rng.choice(chord) + 12]:
            start = at * beat + rng.uniform(0, 0.02)
            piano.notes.append(pretty_midi.Note(velocity, pitch, start, (at + 0.9) * beat))
    midi = pretty_midi.PrettyMIDI()
    midi.instruments.append(piano)
    return midi


@pytest.fixture(scope="module")
def clips(tmp_path_factory):
    data = tmp_path_factory.mktemp("data")
    for name in ("midis", "split"):
        (data / "emopia/EMOPIA_1.0" / name).mkdir(parents=True)
    for split, seeds in (("train", range(48)), ("val", range(48, 64)), ("test", range(64, 80))):
        names = [f"Q{seed % 4 + 1}_song_{seed // 2}_{seed % 2}.mid" for seed in seeds]
        for seed, name in zip(seeds, names, strict=True):
            made_clip(seed, name[1] in "14").write(str(data / "emopia/EMOPIA_1.0/midis" / name))
        rows = "".join(f"{at},{name}\n" for at, name in enumerate(names))
        (data / f"emopia/EMOPIA_1.0/split/{split}_clip.csv").write_text(f",clip_name\n{rows}")
    return data


@pytest.fixture(scope="module")
def trained(clips, tmp_path_factory):
    folder = tmp_path_factory.mktemp("trained") / "valence"
    changes = {"steps": "60", "batch_size": "16", "width": "16", "window": "24", "learning_rate": "0.01"}
    return folder, train("emopia-valence", folder, data=clips, changes=changes)


@pytest.fixture(scope="module")
def judge(trained):
    return SlmgForValenceClassification.from_pretrained(trained[0])


def test_the_recipe_learns_and_its_card_names_the_licence(trained, clips):
    folder, progress = trained
    assert progress.best_loss < 0.5 * progress.losses[0]
    assert "CC BY-NC-SA 4.0" in (folder / "README.md").read_text()
    played = valence.emopia(Bench(valence=folder, data=clips))["As played"]
    assert played["Clips"] == 16
    assert (played["Accuracy, %"].value, played["Heard as high, %"].value) == (100, 50)


@pytest.mark.parametrize("kind", ["zip", "xztar"])
def test_an_archive_reads_as_its_folder_does(clips, tmp_path, kind):
    shutil.make_archive(tmp_path / "EMOPIA_1.0", kind, clips / "emopia")
    packed, unpacked = read_emopia(tmp_path, "test"), read_emopia(clips / "emopia", "test")
    assert [clip.positive for clip in packed] == [True, False, False, True] * 4
    assert [clip.song for clip in packed[:3]] == ["song_32", "song_32", "song_33"]
    assert all(np.array_equal(a.notes, b.notes) for a, b in zip(packed, unpacked, strict=True))


def test_missing_or_damaged_data_is_named(clips, tmp_path):
    with pytest.raises(SlmgError, match=r"has no clips in test_clip\.csv"):
        read_emopia(tmp_path / "absent", "test")
    archive = tmp_path / shutil.make_archive(tmp_path / "EMOPIA", "xztar", clips / "emopia")
    whole = archive.read_bytes()
    for damaged in (whole[:-300], whole[:-300] + bytes(300), b"text"):
        archive.write_bytes(damaged)
        with pytest.raises(SlmgError, match=r"EMOPIA\.tar\.xz: is not a whole"):
            read_emopia(tmp_path, "test")
    archive.unlink()
    clip = shutil.copytree(clips / "emopia/EMOPIA_1.0", tmp_path / "EMOPIA") / "midis/Q1_song_32_0.mid"
    clip.write_bytes(clip.read_bytes()[:40])
    with pytest.raises(SlmgError, match=r"Q1_song_32_0\.mid is not a MIDI file"):
        read_emopia(tmp_path, "test")
    clip.unlink()
    with pytest.raises(SlmgError, match="lacks the clip 'Q1_song_32_0"):
        read_emopia(tmp_path, "test")


def test_a_padded_batch_gives_what_its_rows_give_singly(judge):
    pieces = [played_notes(made_clip(seed, seed % 2))[:length] for seed, length in enumerate((24, 1, 9, 17))]
    batch = judge(**collate(pieces), labels=torch.tensor([0, 1, 0, 1]))
    singly = torch.cat([judge(torch.from_numpy(notes)[None]).logits for notes in pieces])
    torch.testing.assert_close(batch.logits, singly, atol=1e-5, rtol=0)
    torch.testing.assert_close(
        batch.loss, torch.nn.functional.cross_entropy(singly, torch.tensor([0, 1, 0, 1]))
    )


def test_it_saves_and_loads(judge, tmp_path):
    pieces = [made_clip(100, True), made_clip(100, False), made_song(0)]
    judge.save_pretrained(tmp_path)
    heard = SlmgForValenceClassification.from_pretrained(tmp_path).positive_probability(pieces)
    assert heard == judge.positive_probability(pieces)
    assert heard[0] > 0.5 > heard[1]


def test_it_hears_the_accompaniment_but_no_words_or_drums(judge):
    song = made_song(0)
    wordless = replace(song, notes=[replace(note, syllable="") for note in song.notes], lyrics="")
    drummed = song.to_pretty_midi()
    drummed.instruments.append(pretty_midi.Instrument(0, is_drum=True))
    drummed.instruments[-1].notes.append(pretty_midi.Note(100, 36, 0, 1))
    plain, *others, arranged = (
        judge.positive_probability([each])
        for each in (song, wordless, drummed, replace(song, accompaniment="pop"))
    )
    assert others == [plain, plain]
    assert arranged != plain
    with pytest.raises(SlmgError, match="no notes"):
        judge.positive_probability([pretty_midi.PrettyMIDI()])


@pytest.mark.parametrize("length", [1, 24, 25, 100])
def test_the_parts_of_a_piece_cover_it(length):
    parts = parts_of(np.arange(length), 24)
    assert {len(part) for part in parts} == {min(length, 24)}
    assert set(np.concatenate(parts)) == set(range(length))


def test_table_3_4_counts_each_segment_once(trained, corpus):
    table = valence.table_3_4(Bench(valence=trained[0], corpus=corpus, limit=10))
    assert list(table) == ["20", "50", "100"]
    assert table["20"]["Total"] == 10
    for row in table.values():
        assert row["High valence"] + row["Low valence"] == row["Total"]
        assert row["High, %"].value == pytest.approx(100 * row["High valence"] / row["Total"])


def test_a_judge_of_mode_hears_our_songs_as_asked_until_their_mode_is_swapped(trained):
    table = valence.arranged(Bench(valence=trained[0], limit=3))
    assert table["As arranged"]["Both, %"].value > 80
    assert table["In the other mode"]["Both, %"].value < 50
