"""What a user of Transformers expects of a pipeline, of the Auto classes and of a model's outputs."""

import pickle
import subprocess
import sys

import datasets
import pytest
import torch
import transformers
from hub_stand_in import USER
from made_songs import made_song
from tiny_models import COMPOSER, RELEASED, SHORT, tiny

import slmg_hf
from slmg_hf import SlmgError

pytestmark = [
    pytest.mark.filterwarnings("ignore:this model's copy filter"),
    pytest.mark.usefixtures("seeded"),
]


def test_a_used_pipeline_can_be_sent_to_another_process():
    write = slmg_hf.pipeline(RELEASED)
    song = write(**SHORT)
    assert pickle.loads(pickle.dumps(write))(**SHORT) == song


def test_the_input_embeddings_are_the_syllables(model):
    for each in (model, model.bundle.classifier):
        assert each.get_input_embeddings().num_embeddings == each.config.vocab_size


def test_the_auto_classes_and_the_stock_pipeline_open_a_hub_id(stand_in):
    tiny().push_to_hub("composer")
    model = transformers.AutoModel.from_pretrained(COMPOSER)
    processor = transformers.AutoProcessor.from_pretrained(COMPOSER)
    [song] = processor.batch_decode(model.generate(**processor("silver", return_tensors="pt"), **SHORT))
    assert song.origin["model"] == COMPOSER
    assert song.notes == slmg_hf.pipeline(RELEASED)("silver", **SHORT).notes
    assert transformers.pipeline("song-generation", COMPOSER)("silver", **SHORT) == song
    assert transformers.AutoTokenizer.from_pretrained(COMPOSER).lexicon.words == model.bundle.lexicon.words


def test_a_pipeline_is_made_as_in_transformers(write):
    song = slmg_hf.pipeline(RELEASED)(**SHORT)
    assert slmg_hf.pipeline("song-generation", RELEASED)(**SHORT) == song
    assert slmg_hf.pipeline("song-generation", model=RELEASED, device=-1)(**SHORT) == song
    assert slmg_hf.pipeline(task="song-generation", model=RELEASED, dtype="float16").dtype == torch.half
    with pytest.raises(SlmgError, match="torch_dtype is now called dtype"):
        slmg_hf.pipeline(RELEASED, torch_dtype="float16")
    assert transformers.pipeline("song-generation")(**SHORT) == write(**SHORT)
    with pytest.raises(SlmgError, match="the task must be song-generation, not 'text-generation'"):
        slmg_hf.pipeline("text-generation", model=RELEASED)


def test_a_pipeline_takes_a_column_or_a_generator():
    write, texts = slmg_hf.pipeline(RELEASED, **SHORT), ["silver", "harbor"]
    assert write(datasets.Dataset.from_dict({"text": texts})["text"]) == write(iter(texts)) == write(texts)


def test_a_pipelines_count_and_sentiment_reach_every_task():
    write, song = slmg_hf.pipeline(RELEASED, count=2, sentiment="negative", seed=0, b3=1), made_song(0, 1)
    for songs in (write.melody("silver"), write.lyrics(song), write.rewrite(song, 1, "tune")):
        assert [each.sentiment for each in songs] == ["negative"] * 2


def test_the_processor_takes_only_the_padding_that_it_gives(processor):
    assert processor(["oh", "oh my"], padding=True)["attention_mask"].tolist() == [[1, 0], [1, 1]]
    with pytest.raises(SlmgError, match="padding must be True"):
        processor("oh", padding="max_length")


def test_the_stock_pipeline_classifies_a_padded_batch_as_we_do(model, tmp_path):
    classifier, texts = model.bundle.classifier, ["what a wonderful sunny morning", "lonely tears"]
    classifier.save_pretrained(tmp_path)
    answers = transformers.pipeline("text-classification", str(tmp_path))(texts, batch_size=2)
    happy, sad = (classifier.positive_probability([text])[0] for text in texts)
    assert [each["label"] for each in answers] == ["positive", "negative"]
    assert [each["score"] for each in answers] == pytest.approx([happy, 1 - sad], abs=1e-5)


@pytest.mark.parametrize("kind", ["slmg-abc", "slmg-valence"])
def test_the_auto_classes_know_the_other_models(kind, stand_in):
    made = transformers.AutoModel.from_config(transformers.AutoConfig.for_model(kind, width=8))
    made.push_to_hub(kind)
    again = transformers.AutoModel.from_pretrained(f"{USER}/{kind}")
    assert type(again) is type(made)
    torch.testing.assert_close(again.state_dict(), made.state_dict())


def test_both_pipelines_open_an_abc_writer(stand_in):
    transformers.AutoModel.from_config(transformers.AutoConfig.for_model("slmg-abc", width=8)).push_to_hub(
        "abc"
    )
    ours, stock = slmg_hf.pipeline(f"{USER}/abc"), transformers.pipeline("song-generation", f"{USER}/abc")
    assert ours.melody("silver harbor", seed=0) == stock.melody("silver harbor", seed=0)


def test_trust_remote_code_needs_no_import_of_ours(stand_in, saved, tmp_path):
    """Each call runs in a fork of a process that has imported only Transformers."""
    tiny().push_to_hub("composer")
    calls = {
        f"AutoModel.from_pretrained({COMPOSER!r}, **trust)": "SlmgForSongGeneration",
        f"AutoProcessor.from_pretrained({COMPOSER!r}, **trust)": "SlmgProcessor",
        "AutoTokenizer.from_pretrained('saved', **trust)": "SlmgSyllableTokenizer",
        "AutoModelForSequenceClassification.from_pretrained('saved/classifier', **trust)": (
            "SlmgForSentimentClassification"
        ),
        f"pipeline('song-generation', {COMPOSER!r}, **trust)(syllables=4)": "Song",
        "pipeline(model='saved', **trust)": "SongPipeline",
    }
    code = """
import os, sys
from transformers import AutoModel, AutoModelForSequenceClassification, AutoProcessor, AutoTokenizer, pipeline
trust = {"trust_remote_code": True}
for number, call in enumerate(sys.argv[1:]):
    assert "slmg_hf" not in sys.modules
    if not os.fork():
        made = eval(call)
        if hasattr(made, "save_pretrained"):
            made.save_pretrained(f"again/{number}")
        print(type(made).__name__, flush=True)
        os._exit(0)
    os.wait()
"""
    output = subprocess.check_output([sys.executable, "-c", code, *calls], cwd=tmp_path, text=True)
    assert output.split() == list(calls.values())
    assert {path.name for path in tmp_path.glob("again/**/*.py")} == {"modeling_slmg.py"}
    for number in (0, 5):
        assert (tmp_path / f"again/{number}/config.json").read_text() == (saved / "config.json").read_text()


def test_a_changed_generation_config_is_saved_and_obeyed(tmp_path):
    model = tiny()
    model.generation_config.syllables, model.generation_config.key = 5, "E minor"
    model.save_pretrained(tmp_path)
    song = transformers.pipeline("song-generation", str(tmp_path), local_files_only=True)(seed=0)
    assert (len(song.notes), song.key) == (5, "E minor")
    assert len(slmg_hf.pipeline(tmp_path)(syllables=7).notes) == 7


def test_a_padded_batch_of_songs_has_the_losses_of_single_songs(model, processor):
    songs = [made_song(1, 1), made_song(2, 3)]
    together = model(**processor.collate([processor.encode_song(song) for song in songs]))
    for row, song in enumerate(songs):
        alone = model(**processor(songs=song, return_tensors="pt"))
        for losses in ("lyric_losses", "melody_losses"):
            torch.testing.assert_close(together[losses][row].sum(), alone[losses].sum())


def test_hidden_states_are_given_for_each_layer_and_place(model, processor):
    batch, config = processor(songs=made_song(0, 1), return_tensors="pt"), model.config
    shape, classifier = batch["input_ids"].shape, model.bundle.classifier
    output = model(**batch, output_hidden_states=True)
    for states, layers, width in (
        (output.hidden_states, config.lyric_layers, config.lyric_width),
        (output.decoder_hidden_states, config.melody_layers, config.melody_width),
        (
            classifier(batch["input_ids"], output_hidden_states=True).hidden_states,
            classifier.config.layers,
            classifier.config.width,
        ),
    ):
        assert [each.shape for each in states] == [(*shape, width)] * (layers + 1)
    next_logits = model.encoder.syllable_logits(output.hidden_states[-1])
    torch.testing.assert_close(next_logits[:, :-1], output.logits[:, 1:])
    assert model(**batch).hidden_states is None
    assert len(tiny(output_hidden_states=True)(torch.tensor([[7]])).hidden_states) == 2
    with pytest.raises(SlmgError, match="has no output_attentions"):
        model(**batch, output_attentions=True)
