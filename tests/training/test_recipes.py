"""Each recipe learns, at a tiny size."""

import functools
import json
import shutil
from pathlib import Path

import numpy as np
import pytest
import torch
import transformers
from made_songs import SONGS, made_tunes, syllable_count, write_ratings
from recipe_runs import train

import slmg_hf
from slmg_hf import SlmgError
from slmg_hf.corpus.dataset import read_rows
from slmg_hf.corpus.tunes.table import write_tunes
from slmg_hf.training.data import notated_songs


def learns(name, output, corpus, data, **changes):
    changes = {"steps": 30, "batch_size": 16, "validate_every": 15} | changes
    progress = train(name, output, corpus, data, {key: str(value) for key, value in changes.items()})
    assert "slmg train " + name in (output / "README.md").read_text()
    return progress.best_loss < 0.9 * progress.losses[0]


CLASSIFIERS = ["slmg-classifier", "thesis-lstm-classifier", "thesis-transformer-classifier"]
GENERATORS = {
    "slmg-transformer": {},
    "slmg-gru": {},
    "thesis-gru": {"skipgram_size": 10},
    "thesis-transformer": {"segment": 50, "skipgram_size": 50},
    "autonlmc": {"segment": 100, "skipgram_size": 100},
}


@pytest.fixture(scope="module")
def trained(corpus, data, tmp_path_factory):
    """Trains a recipe when it is first asked for, and checks that it learnt. Ours also get tunes in bars."""
    folder = tmp_path_factory.mktemp("trained")
    with_tunes = shutil.copytree(corpus, folder / "corpus")
    write_tunes(made_tunes(), with_tunes)

    @functools.cache
    def model(name):
        if name in GENERATORS:
            sizes = {
                "lyric_layers": 1,
                "lyric_width": 32,
                "melody_layers": 2,
                "melody_width": 80,
            } | GENERATORS[name]
        else:
            sizes = {"width": 32, "layers": 1, "steps": 150} | ({"folds": 2} if "thesis" in name else {})
        assert learns(
            name, folder / name, with_tunes if "slmg" in name else corpus, data, learning_rate=0.005, **sizes
        )
        return folder / name

    return model


@pytest.mark.parametrize("generator", GENERATORS)
@pytest.mark.parametrize("classifier", CLASSIFIERS)
def test_any_generator_writes_with_any_classifier(trained, generator, classifier):
    model = slmg_hf.SlmgForSongGeneration.from_pretrained(trained(generator))
    processor = slmg_hf.SlmgProcessor.from_pretrained(trained(generator))
    options = {
        "sentiment": "positive",
        "syllables": 12,
        "seed": 0,
        "classifier": trained(classifier),
        "b3": 2,
    }
    cached, uncached = (
        processor.batch_decode(
            model.generate(**processor("my sister", return_tensors="pt"), use_cache=each, **options)
        )[0]
        for each in (True, False)
    )
    assert syllable_count(cached) == 12
    assert cached == uncached


@pytest.mark.parametrize("name", ["thesis-gru", "thesis-transformer", "autonlmc"])
def test_a_generator_cannot_see_what_it_predicts(trained, name):
    model = slmg_hf.SlmgForSongGeneration.from_pretrained(trained(name))
    batch = model.bundle.processor(songs=SONGS[0], return_tensors="pt")
    before = model(**batch)
    for ids in ("input_ids", "word_ids"):
        batch[ids][:, 11:] = 5
    batch["note_ids"][:, 10:, 2] += 1
    after = model(**batch)
    assert torch.allclose(before.logits[:, :12], after.logits[:, :12], atol=1e-5)
    assert torch.allclose(before.pitch_logits[:, :11], after.pitch_logits[:, :11], atol=1e-5)
    assert not torch.allclose(before.pitch_logits[:, 11], after.pitch_logits[:, 11], atol=1e-5)


def test_a_decoder_learns_the_tunes_under_an_encoder_that_stays_as_it_is(tmp_path, corpus):
    base, with_tunes = (
        Path(__file__).parents[1] / "released_checkpoint",
        shutil.copytree(corpus, tmp_path / "c"),
    )
    write_tunes(made_tunes(), with_tunes)
    assert learns("tunes", tmp_path / "new", with_tunes, None, base=base, learning_rate=0.02)
    old, new = map(slmg_hf.SlmgForSongGeneration.from_pretrained, (base, tmp_path / "new"))
    assert new.config.reads_cues
    torch.testing.assert_close(new.encoder.state_dict(), old.encoder.state_dict(), atol=1e-3, rtol=1e-3)


@pytest.mark.parametrize("name", CLASSIFIERS[1:])
def test_the_folds_test_each_sure_segment_once_and_padding_changes_nothing(trained, corpus, name):
    model = slmg_hf.SlmgForSentimentClassification.from_pretrained(trained(name))
    folds = np.array(model.config.cross_validation["folds"])
    sure = {row["lyrics"] for row in read_rows(corpus, "segments-20", "train") if row["sentiment"]}
    assert folds.shape == (2, 4)
    assert folds.sum() == len(sure)
    assert folds[:, [0, 2]].sum() > 0.7 * folds.sum()
    texts = ["sailor loves", "tiny sailor hates paper kettle"]
    singly = [model.positive_probability([text])[0] for text in texts]
    assert model.positive_probability(texts) == pytest.approx(singly, abs=1e-5)


def test_an_annotator_and_a_lyricist_learn_on_any_backbone(corpus, data, tmp_path, monkeypatch):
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
    with pytest.raises(SlmgError, match="lacks the rated lyrics"):
        train("slmg-annotator", tmp_path / "none", corpus, data)
    monkeypatch.setattr("slmg_hf.corpus.ratings.RATINGS", write_ratings(corpus, tmp_path / "ratings.tsv"))
    assert learns(
        "slmg-annotator",
        tmp_path / "a",
        corpus,
        data,
        backbone=tmp_path / "encoder",
        learning_rate=0.005,
        steps=240,
        validate_every=120,
    )
    assert learns(
        "thesis-annotator",
        tmp_path / "whole",
        corpus,
        data,
        backbone=tmp_path / "encoder",
        learning_rate=0.003,
        steps=120,
    )
    texts = ["tiny sailor loves paper kettle", "tiny sailor hates paper kettle"]
    for name in ("a", "whole"):
        glad, sad = slmg_hf.SlmgAnnotator.from_pretrained(tmp_path / name).positive_probability(texts)
        assert sad < 0.5 < glad
    with pytest.raises(SlmgError, match="not a trained annotator"):
        slmg_hf.SlmgAnnotator.from_pretrained(tmp_path / "encoder")
    # As if from the Hub, whose models are read from a cache that no other machine has.
    monkeypatch.setattr("slmg_hf.lyrics.lyricist.fetch_lyricist", lambda name: tmp_path / "decoder")
    assert learns(
        "slmg-lyricist",
        tmp_path / "b",
        corpus,
        data,
        learning_rate=0.03,
        batch_size=2,
    )
    adapter = json.loads((tmp_path / "b/adapter_config.json").read_text())
    assert adapter["base_model_name_or_path"] == "HuggingFaceTB/SmolLM2-135M"
    with pytest.raises(SlmgError, match="backbone must be a whole model"):
        train("slmg-lyricist", tmp_path / "c", corpus, changes={"backbone": str(tmp_path / "b")})


def test_a_corpus_without_tunes_needs_the_data_sets_and_the_card_says_so(trained, corpus, tmp_path):
    """Version 0.2.0 built every corpus so."""
    with pytest.raises(SlmgError, match="has no tunes: give --data"):
        train("slmg-transformer", tmp_path / "none", corpus)
    assert "did not learn from CoCoPops" in (trained("thesis-gru") / "README.md").read_text()
    assert "did not learn from" not in (trained("slmg-gru") / "README.md").read_text()


def test_a_hymn_that_is_learnt_as_a_lead_sheet_is_no_test_song(data, tmp_path):
    data = shutil.copytree(data, tmp_path / "data")
    before = notated_songs(data)
    before["hymns"]["test"][0][1].save(before["lead sheets"]["train"][0][0])
    assert notated_songs(data)["hymns"]["test"] == before["hymns"]["test"][1:]
