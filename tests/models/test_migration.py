"""Generators that older versions saved."""

import json
import shutil
from pathlib import Path

import pytest
import torch
from made_songs import made_song, syllable_count

import slmg_hf
from slmg_hf import SlmgError, SlmgForSongGeneration
from slmg_hf.research.evaluation import melody_measures

FORMAT_1 = Path(__file__).parents[1] / "released_checkpoint"  # tiny and random, as version 0.1.0 saved it
FORMAT_2_WEIGHTS = Path(__file__).with_name("format_2.safetensors")  # for the same sizes, saved by 0.2.0


def with_format(folder, number):
    config = json.loads((folder / "config.json").read_text())
    (folder / "config.json").write_text(json.dumps(config | {"checkpoint_format": number}))
    return folder


@pytest.fixture
def format_2(tmp_path):
    folder = shutil.copytree(FORMAT_1, tmp_path / "old")
    shutil.copy(FORMAT_2_WEIGHTS, folder / "model.safetensors")
    return with_format(folder, 2)


def test_the_decoder_scores_notes_as_version_0_2_0_did(format_2):
    ids = {
        "input_ids": [7, 8, 9],
        "stress_ids": [1, 2, 1],
        "note_ids": [[8, 28, 70], [5, 28, 72], [8, 31, 74]],
        "place_ids": [13, 19, 31],
        "last_place_ids": [0, 13, 19],
    }
    output = SlmgForSongGeneration.from_pretrained(format_2)(**{k: torch.tensor([v]) for k, v in ids.items()})
    assert output.gap_logits[0, 2, :3].tolist() == pytest.approx([-0.5881, -1.758, -1.6304], abs=1e-3)
    assert output.pitch_logits[0, 2, :3].tolist() == pytest.approx([0.1653, -8.416, 5.2133], abs=1e-3)


@pytest.mark.parametrize("number", [1, 2])
def test_it_composes_and_is_saved_in_todays_format(number, format_2, tmp_path):
    write = slmg_hf.pipeline(FORMAT_1 if number == 1 else format_2)
    song = write.melody("Morning is over the water\nEvening is under the hill", seed=0)
    assert len(song.notes) == syllable_count(song) == 15
    assert melody_measures.ends_on_tonic(song)
    assert song.chords

    write.save_pretrained(tmp_path / "new")
    saved = json.loads((tmp_path / "new/config.json").read_text())
    assert (saved["checkpoint_format"], saved["reads_cues"]) == (3, False)
    assert slmg_hf.pipeline(tmp_path / "new").melody(song.lyrics, seed=0).notes == song.notes


def test_it_can_be_trained_further(format_2):
    model = SlmgForSongGeneration.from_pretrained(format_2)
    assert model(**model.bundle.processor(songs=made_song(0, 2), return_tensors="pt")).loss.isfinite()


def test_a_checkpoint_of_todays_format_must_have_the_new_weights(format_2):
    with pytest.raises(SlmgError, match="lacks some of its weights"):
        SlmgForSongGeneration.from_pretrained(with_format(format_2, 3))
