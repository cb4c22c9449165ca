"""Opening a checkpoint: from where, in which form, and what a damaged or wrong one gives."""

import shutil
from pathlib import Path

import pytest
import torch
import transformers
from hub_stand_in import READ_TOKEN, USER
from huggingface_hub import constants
from made_songs import made_song
from safetensors import safe_open
from safetensors.torch import load_file, save_file
from tiny_models import COMPOSER, LOADERS, RELEASED, SHORT, edit_json, logits, tiny

import slmg_hf
from slmg_hf import SlmgError, SlmgForSentimentClassification, SlmgForSongGeneration, SlmgProcessor
from slmg_hf.checkpoints.checksums import check_checksums
from slmg_hf.checkpoints.shipped import PRETRAINED

pytestmark = [
    pytest.mark.filterwarnings("ignore:this model's copy filter"),
    pytest.mark.usefixtures("seeded"),
]


def test_a_checkpoint_of_the_first_release_gives_what_it_gave():
    write, song = slmg_hf.pipeline(RELEASED), made_song(0, 2)
    batch = write.bundle.processor(songs=song, return_tensors="pt")
    # The first gap is now counted from a bar line, which moves the loss a little.
    assert write.model(**batch).loss.item() == pytest.approx(22.5048, abs=0.02)
    assert write.bundle.classifier.positive_probability([song]) == pytest.approx([0.78922], abs=1e-4)
    assert len(write(**SHORT).notes) == 6


def test_our_loaders_never_run_a_checkpoints_code(saved, lyricist, tmp_path, monkeypatch):
    monkeypatch.setattr("builtins.input", lambda _: "yes")
    (saved / "custom_generate").mkdir()
    for path in (*saved.rglob("*.py"), saved / "custom_generate/generate.py", tmp_path / "base/own.py"):
        path.write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    remote = {"AutoTokenizer": ["modeling_slmg.Own", None]}
    edit_json(saved / "tokenizer_config.json", auto_map=remote, tokenizer_class="Own")
    slmg_hf.pipeline(saved)
    SlmgProcessor.from_pretrained(saved, trust_remote_code=True)
    SlmgForSongGeneration.from_pretrained(saved, trust_remote_code=True)
    edit_json(tmp_path / "base/config.json", model_type="own", auto_map={"AutoConfig": "own.Config"})
    edit_json(lyricist / "adapter_config.json", megatron_config={"on": 1}, megatron_core="own")
    for source, cause in ((tmp_path / "base", "custom code"), (lyricist, "Megatron")):
        with pytest.raises(SlmgError, match=cause):
            slmg_hf.pipeline(saved, lyricist=source)
    torch.save(load_file(saved / "model.safetensors"), saved / "pytorch_model.bin")
    (saved / "model.safetensors").unlink()
    with pytest.raises(SlmgError, match="cannot be loaded"):
        slmg_hf.pipeline(saved)
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize("load", LOADERS.values(), ids=LOADERS)
def test_revision_cache_dir_token_and_offline_mode(load, stand_in, tmp_path, monkeypatch):
    first, second = tiny(), tiny()
    commit = first.push_to_hub("composer").oid
    for part in (second.encoder.syllables, second.bundle.classifier.reader.head):
        part.weight.data *= -1
    second.push_to_hub("composer")
    first.push_to_hub("composer", revision="drafts/one")
    monkeypatch.delenv("HF_TOKEN")
    with pytest.raises((SlmgError, OSError), match="private"):
        load(COMPOSER)
    options = {"token": READ_TOKEN, "cache_dir": tmp_path / "cache"}

    def check_each(**more):
        for revision, wanted in ((commit, first), ("drafts/one", first), (None, second)):
            loaded = load(COMPOSER, revision=revision, **options, **more)
            assert torch.equal(logits(loaded), logits(wanted))
            assert torch.equal(*(each.bundle.classifier.reader.head.weight for each in (loaded, wanted)))

    check_each()
    assert list(tmp_path.rglob("copy_filter.safetensors"))
    assert not list((tmp_path / "home").rglob("*.safetensors"))
    stand_in.requests.clear()
    if load is not LOADERS["auto"]:  # which looks for an adapter by itself
        check_each(local_files_only=True)
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    check_each()
    with pytest.raises((SlmgError, OSError), match="couldn't find them in the cached files"):
        load(f"{USER}/another")
    assert not stand_in.requests


@pytest.mark.parametrize("dtype", [torch.bfloat16, "float16", "auto"])
def test_dtype(dtype):
    wanted = {"float16": torch.float16, "auto": torch.float32}.get(dtype, dtype)
    assert {load(RELEASED, dtype=dtype).dtype for load in LOADERS.values()} == {wanted}
    assert len(slmg_hf.pipeline(RELEASED, dtype=dtype)(**SHORT).notes) == 6


def test_device_map():
    song = slmg_hf.pipeline(RELEASED)(**SHORT)
    for device_map in ("auto", "cpu", {"": "cpu"}):
        assert slmg_hf.pipeline(RELEASED, device_map=device_map)(**SHORT) == song
    assert transformers.pipeline("song-generation", str(RELEASED), device_map="auto")(**SHORT).notes
    for options in ({"device_map": "auto", "device": "cpu"}, {"device_map": {"encoder": "cpu"}}):
        with pytest.raises(SlmgError, match="device_map"):
            slmg_hf.pipeline(RELEASED, **options)


@pytest.mark.parametrize(
    ("name", "opener"),
    [("slmg-lyricist", "pipeline"), ("slmg-songwriter", "pipeline"), ("slmg-annotator", "SlmgAnnotator")],
)
def test_from_pretrained_says_what_opens_another_kind(name, opener):
    with pytest.raises(SlmgError, match=opener):
        SlmgForSongGeneration.from_pretrained(name)


def truncate(path):
    path.write_bytes(path.read_bytes()[:-40])


def with_nan(path):
    save_file({name: weight * torch.nan for name, weight in load_file(path).items()}, path)


def flip(path):
    data = bytearray(path.read_bytes())
    data[-8] ^= 1
    path.write_bytes(data)


SPOILERS = [
    ("model.safetensors", flip, "model.safetensors is damaged"),
    ("classifier/model.safetensors", flip, "model.safetensors is damaged"),
    ("copy_filter.safetensors", flip, "copy_filter.safetensors is damaged"),
    ("config.json", lambda path: edit_json(path, checkpoint_format=99), "newer version"),
    ("classifier/config.json", lambda path: edit_json(path, checkpoint_format=99), "newer version"),
    ("config.json", lambda path: edit_json(path, lyric_layers=2), "lacks some of its weights"),
    ("config.json", lambda path: edit_json(path, lyric_layers=0), "lyric_layers must be"),
    ("model.safetensors", lambda path: save_file(load_file(path) | {"x": torch.ones(1)}, path), "do not fit"),
    ("config.json", lambda path: edit_json(path, lyric_width=16), "do not fit"),
    ("model.safetensors", lambda path: shutil.copy(path.parent / "classifier" / path.name, path), "lacks"),
    ("model.safetensors", truncate, "cannot be loaded"),
    ("model.safetensors", with_nan, "not finite"),
    ("classifier/model.safetensors", truncate, "cannot be loaded"),
    ("copy_filter.safetensors", truncate, "cannot be loaded"),
    ("generation_config.json", truncate, "generation_config.json is damaged"),
    ("lexicon.json", truncate, "lexicon.json is damaged"),
    ("lexicon.json", lambda path: edit_json(path, words={}), "does not go with its weights"),
    ("lexicon.json", Path.unlink, "lexicon.json"),
]


@pytest.mark.parametrize(("name", "spoil", "cause"), SPOILERS)
def test_a_spoilt_checkpoint_is_a_one_line_error(saved, name, spoil, cause):
    spoil(saved / name)
    for load in LOADERS.values():
        with pytest.raises(SlmgError, match=cause) as caught:
            load(saved)
        assert "\n" not in str(caught.value)


def test_a_shard_and_an_adapter_have_checksums_too(tmp_path):
    tiny().half().save_pretrained(tmp_path / "shards", max_shard_size="10KB")
    assert torch.equal(logits(slmg_hf.pipeline(tmp_path / "shards").model), logits(tiny().half().float()))
    shutil.copytree(PRETRAINED / "slmg-lyricist", tmp_path / "adapter")
    for folder in (tmp_path / "shards", tmp_path / "adapter"):
        flip(path := max(folder.glob("*model*.safetensors")))
        with pytest.raises(SlmgError, match=f"{path.name} is damaged"):
            slmg_hf.pipeline(folder)


def test_weights_that_another_program_has_changed_still_open(saved):
    path = saved / "model.safetensors"
    save_file({name: -weight for name, weight in load_file(path).items()}, path)
    assert not torch.equal(logits(slmg_hf.pipeline(saved).model), logits(tiny()))


def test_every_shipped_checkpoint_has_its_checksums():
    for path in PRETRAINED.glob("slmg-*/*.safetensors"):
        assert "slmg_xxh3" in (safe_open(path, "np").metadata() or {}), (
            f"run record_checksums on {path.parent}"
        )
        check_checksums(path.parent)


def test_the_wrong_kind_is_an_error(saved):
    for load, name in (
        (SlmgForSentimentClassification.from_pretrained, saved),
        (SlmgForSongGeneration.from_pretrained, "slmg-lyricist"),
        (slmg_hf.pipeline, "slmg-classifier"),
        (slmg_hf.pipeline, "slmg-annotator"),
        (lambda name: slmg_hf.pipeline(saved, lyricist=name), "slmg-classifier"),
        (lambda name: transformers.pipeline("song-generation", str(name)), saved / "classifier"),
    ):
        with pytest.raises(SlmgError, match=r"is not a (model of the kind|causal language model)"):
            load(name)
    with pytest.raises(ValueError, match="Unrecognized configuration"):
        transformers.AutoModelForSequenceClassification.from_pretrained(saved)
