"""A composer is opened, saved and pushed together with its lyricist."""

import shutil

import pytest
import transformers
from hub_stand_in import READ_TOKEN, TOKEN, USER
from safetensors.torch import load_file, save_file
from tiny_models import BASE, RELEASED, SHORT, edit_json, tiny

import slmg_hf
from slmg_hf import SlmgError

pytestmark = [
    pytest.mark.filterwarnings("ignore:this model's copy filter"),
    pytest.mark.usefixtures("seeded"),
]


def test_an_old_hub_id_needs_no_owner_and_a_typo_is_not_looked_up(lyricist, stand_in):
    stand_in.repositories["model", "gpt2"] = stand_in[BASE]
    write = slmg_hf.pipeline(RELEASED, lyricist="gpt2")
    assert write(lines=1, **SHORT).origin["model"].endswith("with gpt2")
    for options, name in (({"top_k": 5}, "top_k"), ({"max_time": 5}, "max_time")):
        with pytest.raises(SlmgError, match=f"{name} is for the syllables"):
            write(**options)
    with pytest.raises(SlmgError, match=r"pipeline\(lyricist='gpt2'\)"):
        slmg_hf.pipeline("gpt2")
    edit_json(lyricist / "adapter_config.json", base_model_name_or_path="gpt2")
    slmg_hf.pipeline(RELEASED, lyricist=lyricist).push_to_hub("both")
    stand_in.requests.clear()
    with pytest.raises(SlmgError, match="is not a folder, a Hub id"):
        slmg_hf.pipeline("my-model")
    assert not stand_in.requests


@pytest.mark.parametrize("source", ["adapter", "base"])
def test_a_pipeline_with_a_lyricist_is_saved_and_pushed_whole(source, lyricist, stand_in, tmp_path):
    write = slmg_hf.pipeline(RELEASED, lyricist=tmp_path / source)
    options = {"about": "a harbor", "lines": 1, **SHORT}
    write.save_pretrained(tmp_path / "both")
    write.push_to_hub("both", token=TOKEN)
    shutil.rmtree(tmp_path / source)
    slmg_hf.pipeline(tmp_path / "both").save_pretrained(tmp_path / "both")
    for name in (str(tmp_path / "both"), f"{USER}/both"):
        for again in (slmg_hf.pipeline(name), transformers.pipeline("song-generation", name)):
            assert again(**options).notes == write(**options).notes
    assert not any(str(tmp_path).encode() in data for data in stand_in[f"{USER}/both"].files.values())
    tiny().push_to_hub("both")
    tiny().save_pretrained(tmp_path / "both")
    assert not slmg_hf.pipeline(f"{USER}/both").writer
    assert not slmg_hf.pipeline(tmp_path / "both").writer


def test_an_adapter_on_a_local_base_is_not_pushed(lyricist, stand_in, tmp_path):
    edit_json(lyricist / "adapter_config.json", base_model_name_or_path=str(tmp_path / "base"))
    with pytest.raises(SlmgError, match="is a folder: publish it"):
        slmg_hf.pipeline(RELEASED, lyricist=lyricist).push_to_hub("both")
    assert ("model", f"{USER}/both") not in stand_in.repositories


def test_a_lyricists_base_model_takes_the_token_and_the_cache_dir(lyricist, stand_in, tmp_path, monkeypatch):
    slmg_hf.pipeline(RELEASED, lyricist=lyricist, cache_dir=tmp_path / "first").push_to_hub("both")
    stand_in[BASE].private = True
    monkeypatch.delenv("HF_TOKEN")
    options = {"token": READ_TOKEN, "cache_dir": tmp_path / "cache"}
    assert slmg_hf.pipeline(f"{USER}/both", **options).writer
    assert not list((tmp_path / "home").rglob("*.safetensors"))
    stand_in.requests.clear()
    assert slmg_hf.pipeline(f"{USER}/both", local_files_only=True, **options).writer
    assert not stand_in.requests


@pytest.mark.parametrize("name", ["adapter/adapter_model.safetensors", "base/model.safetensors"])
def test_a_lyricist_that_lacks_weights_is_an_error(name, lyricist, tmp_path):
    save_file(dict(list(load_file(tmp_path / name).items())[1:]), tmp_path / name)
    with pytest.raises(SlmgError, match=r"missing adapter keys|lacks some of its weights"):
        slmg_hf.pipeline(RELEASED, lyricist=(tmp_path / name).parent)


def test_the_annotator_takes_a_revision_and_refuses_a_lyricist(lyricist, stand_in):
    for name, options, cause in ((lyricist, {}, "not a trained annotator"), (BASE, {"revision": "v9"}, "v9")):
        with pytest.raises(SlmgError, match=cause):
            slmg_hf.SlmgAnnotator.from_pretrained(name, **options)
