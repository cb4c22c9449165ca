"""The voices and base models come at their pinned revision, from the Hub or from a mirror, or not at all."""

import json
import re
import shutil
import sys

import huggingface_hub
import pytest
import transformers
from hub_stand_in import File, Refusal, Repository, serving
from huggingface_hub import constants, file_download
from huggingface_hub.utils import _http

import slmg_hf
from slmg_hf import SlmgError
from slmg_hf.checkpoints import songwriter
from slmg_hf.checkpoints.base_models import base_of, fetch_base
from slmg_hf.checkpoints.default import MODEL_VARIABLE, default_model
from slmg_hf.checkpoints.shipped import PRETRAINED
from slmg_hf.downloads.pins import PINS, VOICES, Pin, fetch_whole, voice_files
from slmg_hf.render.singing import speech
from slmg_hf.render.singing.singers import SINGERS
from slmg_hf.research.evaluation import judges
from slmg_hf.research.recipes import ALL_RECIPES
from slmg_hf.training.adapters import with_adapter

BASE = json.loads((PRETRAINED / "slmg-lyricist/adapter_config.json").read_text())["base_model_name_or_path"]
WEIGHTS = "model.safetensors"
MODEL = {"config.json": File(b"{}"), "tokenizer.json": File(b"[]"), WEIGHTS: File(b"first", is_large=True)}
LATER = MODEL | {WEIGHTS: File(b"later", is_large=True)}
GRAPH, SETTINGS = voice_files("stand-in")


@pytest.fixture
def stand_in(tmp_path, monkeypatch):
    """It has the lyricist's base and a voice, and they are pinned."""
    with serving(tmp_path / "home") as hub:
        voice = {GRAPH: File(b"graph", is_large=True), SETTINGS: File(b"{}")}
        for name, files in ((BASE, MODEL), (VOICES, voice)):
            hub.repositories["model", name] = Repository(private=False)
            etags = {path: file.oid for path, file in files.items()}
            monkeypatch.setitem(PINS, name, Pin(hub[name].commit(files), etags))
        yield hub


def as_a_mirror(hub, name, files):
    """It has only a main branch, at a commit of its own."""
    hub[name].commit(files)
    del hub[name].commits[PINS[name].commit]


def adapter_at(folder, revision, base=BASE):
    config = {"base_model_name_or_path": base, "revision": revision}
    (folder / "adapter_config.json").write_text(json.dumps(config))
    return folder


def weights_in(folder):
    return (folder / WEIGHTS).read_bytes()


def test_all_that_is_downloaded_by_default_has_a_pin():
    backbones = {each.settings["backbone"] for each in ALL_RECIPES.values() if "backbone" in each.settings}
    outsiders = {value for name, value in vars(judges).items() if name.endswith("_JUDGE")}
    assert {songwriter.BASE, *backbones, *outsiders} <= PINS.keys()
    assert {file for each in SINGERS.values() for file in voice_files(each.speaker)} == {*PINS[VOICES].etags}
    assert all(re.fullmatch("[0-9a-f]{40}", pin.commit) for pin in PINS.values())
    for path in PRETRAINED.glob("*/adapter_config.json"):
        config = json.loads(path.read_text())
        assert config["revision"] == PINS[config["base_model_name_or_path"]].commit


def test_a_change_upstream_changes_nothing(stand_in, tmp_path):
    stand_in[BASE].commit(LATER)
    assert weights_in(base_of(adapter_at(tmp_path, None))) == b"first"
    huggingface_hub.snapshot_download(BASE)
    stand_in.requests.clear()
    assert weights_in(fetch_base(BASE)) == b"first"
    assert not stand_in.requests


def test_an_adapters_own_revision_is_obeyed_and_not_that_of_its_repository(stand_in, tmp_path):
    later = stand_in[BASE].commit(LATER, "other")
    for revision in (later, "other"):
        assert weights_in(base_of(adapter_at(tmp_path, revision), revision="main")) == b"later"
    with pytest.raises(SlmgError, match="cannot be downloaded: the Hub answered 404"):
        base_of(adapter_at(tmp_path, "gone"))


def test_a_new_adapter_names_the_commit_of_its_base(stand_in, monkeypatch):
    def recorded():
        config = transformers.LlamaConfig(
            vocab_size=4, hidden_size=32, num_hidden_layers=1, intermediate_size=4
        )
        adapter = with_adapter(transformers.LlamaForCausalLM(config), "CAUSAL_LM", BASE, 1)
        return adapter.peft_config["default"].revision

    later = stand_in[BASE].commit(LATER)
    assert recorded() == PINS[BASE].commit
    monkeypatch.delitem(PINS, BASE)
    assert recorded() == later


def test_a_mirror_serves_if_it_has_the_same_files(stand_in, tmp_path):
    as_a_mirror(stand_in, BASE, MODEL)
    assert weights_in(base_of(adapter_at(tmp_path, PINS[BASE].commit))) == b"first"
    stand_in.requests.clear()
    assert weights_in(fetch_base(BASE)) == b"first"
    assert not stand_in.requests


def test_a_mirror_with_other_files_is_refused_before_they_are_downloaded(stand_in):
    as_a_mirror(stand_in, BASE, LATER)
    with pytest.raises(SlmgError, match=r"lacks the revision \w{7}, and has another model\.safetensors"):
        fetch_base(BASE)
    assert not [each for each in stand_in.requests if each.startswith("GET")]
    huggingface_hub.snapshot_download(BASE)
    with pytest.raises(SlmgError, match="lacks the revision"):
        fetch_base(BASE)


def test_a_sharded_base_is_here_only_with_every_shard(stand_in, monkeypatch):
    shards = {f"model-0000{at}-of-00002.safetensors": File(b"%d" % at, is_large=True) for at in (1, 2)}
    index = File(json.dumps({"weight_map": dict(zip("ab", shards, strict=True))}).encode())
    small = {name: file for name, file in MODEL.items() if name != WEIGHTS}
    later = stand_in[BASE].commit(small | shards | {f"{WEIGHTS}.index.json": index})
    folder = fetch_base(BASE, later)
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    assert fetch_base(BASE, later) == folder
    (folder / max(shards)).unlink()
    with pytest.raises(SlmgError, match="offline mode is on"):
        fetch_base(BASE, later)


@pytest.mark.parametrize("is_mirror", [False, True])
@pytest.mark.parametrize("file", [GRAPH, SETTINGS])
def test_a_damaged_voice_is_downloaded_again(stand_in, file, is_mirror):
    if is_mirror:
        as_a_mirror(stand_in, VOICES, stand_in[VOICES].find()[1])
    path = fetch_whole(VOICES, file)
    whole = path.read_bytes()
    path.write_bytes(whole[::-1])
    assert fetch_whole(VOICES, file).read_bytes() == whole
    path.write_bytes(whole[::-1])
    shutil.rmtree(path.parent)  # which has only links
    assert fetch_whole(VOICES, file).read_bytes() == whole
    stand_in.requests.clear()
    assert (fetch_whole(VOICES, file), stand_in.requests) == (path, [])


def behind_a_proxy(address):
    def obstruct(hub, monkeypatch):
        monkeypatch.setitem(sys.modules, "socksio", None)
        for name in ("ALL_PROXY", "all_proxy"):
            monkeypatch.setenv(name, address)
        huggingface_hub.set_client_factory(_http.default_client_factory)

    return obstruct


def refused_by_xet(hub, monkeypatch):
    download = file_download.http_get

    def refuse(url, *arguments, **options):
        if "/lfs/" in url:
            raise RuntimeError("CAS Client Error: HTTP status client error (403 Forbidden)")
        download(url, *arguments, **options)

    monkeypatch.setattr(file_download, "http_get", refuse)


OBSTACLES = {
    "socksio": behind_a_proxy("socks5://127.0.0.1:1"),
    "Unknown scheme": behind_a_proxy("socks://127.0.0.1:1"),
    "403 Forbidden": refused_by_xet,
    "403": lambda hub, _: hub.faults.update({"GET /lfs": Refusal(403, "Forbidden")}),
}


@pytest.mark.parametrize(("cause", "obstruct"), OBSTACLES.items(), ids=OBSTACLES)
def test_whatever_stops_a_download_the_defaults_fall_back(stand_in, monkeypatch, tmp_path, cause, obstruct):
    (tmp_path / "slmg-lyricist").mkdir()
    adapter_at(tmp_path / "slmg-lyricist", None)
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv(MODEL_VARIABLE)
    monkeypatch.setattr(constants, "HF_ASSETS_CACHE", str(tmp_path / "assets"))
    obstruct(stand_in, monkeypatch)
    assert speech.find_speaker("stand-in") is None
    assert default_model()[0] == "slmg-transformer"
    with pytest.raises(SlmgError, match=f"cannot be downloaded: .*{cause}") as caught:
        fetch_base(BASE)
    assert "\n" not in str(caught.value)


def test_behind_a_socks_proxy_what_needs_the_network_says_so(stand_in, monkeypatch, slmg):
    OBSTACLES["socksio"](stand_in, monkeypatch)
    with pytest.raises(SlmgError, match="pip install socksio"):
        slmg_hf.pipeline("singer/composer")
    for command in (["publish", "slmg-annotator"], ["compose", "--lyricist", f"{stand_in.url}/v1"]):
        code, _, message = slmg(*command)
        assert (code, "pip install socksio" in message.splitlines()[-1]) == (1, True)
