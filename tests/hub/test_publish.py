"""`slmg publish` for the shipped models, the data set and the Space, against a stand-in for the Hub."""

import io
import os
import re
import runpy
import shutil
import socket
import subprocess
import sys
import sysconfig
from contextlib import redirect_stdout
from importlib.metadata import distribution
from pathlib import Path
from urllib.request import urlopen

import datasets
import pytest
import torch
from hub_stand_in import ORGANISATION, USER, Refusal
from huggingface_hub import DatasetCard, ModelCard, SpaceCard
from made_songs import made_song
from packaging.requirements import Requirement
from safetensors.torch import load

import slmg_hf
from slmg_hf.checkpoints.shipped import PRETRAINED, shipped_names
from slmg_hf.cli import main
from slmg_hf.hub import cards

ROOT = Path(__file__).parents[2]
DATASET = f"{USER}/slmg-corpus"


def contents(folder):
    return {
        path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*") if path.is_file()
    }


def writes(hub):
    return [each for each in hub.requests if re.search("/commit/|/create|/settings|^PUT", each)]


@pytest.fixture(scope="module")
def published(server):
    """What was printed while the organisation published everything."""
    with redirect_stdout(io.StringIO()) as output:
        assert main(["publish", "--namespace", ORGANISATION]) == 0
    return output.getvalue()


@pytest.fixture(scope="module")
def space(published, server, tmp_path_factory):
    folder = tmp_path_factory.mktemp("space")
    for name, data in server[f"{ORGANISATION}/slmg-demo"].files.items():
        (folder / name).write_bytes(data)
    return folder


@pytest.fixture(scope="module")
def own_corpus(tmp_path_factory):
    folder = tmp_path_factory.mktemp("corpus")
    for config in ("songs", "segments-20"):
        for seed, split in enumerate(("train", "test")):
            row = {"song": str(seed), "lyrics": made_song(seed).lyrics, "positive": 0.5}
            (folder / config).mkdir(exist_ok=True)
            datasets.Dataset.from_list([row]).to_parquet(folder / config / f"{split}.parquet")
    (folder / "notes.txt").write_text("private")
    return folder


def test_everything_is_published_in_private_and_shown_first(published, server):
    names = [*shipped_names(), "slmg-hf", "slmg-corpus", "slmg-demo"]
    plan, _, sent = published.partition("Sent ")
    for name in names:
        repository = server[f"{ORGANISATION}/{name}"]
        assert repository.private
        assert f"{ORGANISATION}/{name}\n" in sent
        assert repository.files.keys() - {".gitattributes"} <= set(plan.split())
    assert plan.count("private)") == len(names)
    assert server[f"{ORGANISATION}/slmg-transformer"].find()[1]["model.safetensors"].is_large


def test_a_second_run_changes_nothing(published, stand_in, slmg):
    code, output, _ = slmg("publish", "--namespace", ORGANISATION)
    assert (code, writes(stand_in)) == (0, [])
    assert output.count("Up to date") == published.count("Sent ")


def test_each_published_model_gives_what_the_shipped_one_gives(published, server):
    for name in shipped_names():
        files = server[f"{ORGANISATION}/{name}"].files
        [weights] = (PRETRAINED / name).glob("*model.safetensors")
        torch.testing.assert_close(load(files[weights.name]), load(weights.read_bytes()), rtol=0, atol=0)
        if "copy_filter.safetensors" in files:
            ours, theirs = (slmg_hf.pipeline(each) for each in (name, f"{ORGANISATION}/{name}"))
            options = {"sentiment": "negative", "syllables": 8, "seed": 1}
            assert ours(**options).notes == theirs(**options).notes


def test_the_published_cards_are_valid_and_their_examples_run(published, server, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    kinds = {"model": ModelCard, "dataset": DatasetCard, "space": SpaceCard}
    for kind, name in [key for key in server.repositories if key[1].startswith(ORGANISATION)]:
        card = kinds[kind].load(name)
        card.validate()
        assert all(part in card.text for part in ("## Limits", "| Source | Terms |"))
        examples = re.findall(r"```python\n(.*?)```", card.text, re.DOTALL)
        assert name.endswith(("demo", "-hf")) or (name in examples[0] and "## Results" in card.text)
        if not card.data.get("base_model"):  # the stand-in has no copy of that
            exec("\n".join(examples), {})


def test_the_committed_cards_are_what_the_committed_results_give(tmp_path):
    script = runpy.run_path(str(ROOT / "scripts/make_cards.py"))
    script["write_cards"](tmp_path)
    advice = "run scripts/make_cards.py"
    assert contents(ROOT / "hub_cards") == contents(tmp_path / "hub_cards"), advice
    assert contents(ROOT / "demo").items() >= contents(tmp_path / "demo").items(), advice
    assert cards.REQUIREMENTS.read_text() == script["requirements"](), advice
    for name in shipped_names():
        card = (ROOT / f"hub_cards/{name}.md").read_text("utf-8")
        assert re.search(r"\d steps in .*## Results.*### .*\d \(\d", card, re.DOTALL), name


def test_without_a_corpus_the_data_set_has_labels_and_no_words(published):
    for config in ("songs", "segments-20"):
        rows = datasets.load_dataset(f"{ORGANISATION}/slmg-corpus", config)
        assert rows.keys() == {"train", "validation", "test"}
        assert {"positive", "lyrics", "notes"} & set(rows["train"].column_names) == {"positive"}


def test_a_corpus_is_published_whole_and_stays_private(own_corpus, stand_in, slmg):
    assert slmg("publish", "slmg-corpus", "slmg-annotator", "--corpus", own_corpus, "--public")[0] == 0
    assert stand_in[DATASET].private
    assert not stand_in[f"{USER}/slmg-annotator"].private
    assert "notes.txt" not in stand_in[DATASET].files
    for streaming in (False, True):
        [row] = datasets.load_dataset(DATASET, split="test", streaming=streaming)
        assert row["lyrics"] == made_song(1).lyrics
    stand_in.requests.clear()
    code, output, _ = slmg("publish", "slmg-corpus", "--public")
    assert (code, writes(stand_in)) == (0, [])
    assert "left as it is" in output
    assert slmg("publish", "slmg-corpus", "--corpus", own_corpus, "--public-lyrics")[0] == 0
    assert not stand_in[DATASET].private


def test_a_corpus_without_tunes_leaves_none_of_an_earlier_ones(own_corpus, stand_in, slmg):
    shutil.copytree(own_corpus, "earlier")
    shutil.copytree("earlier/songs", "earlier/tunes")
    slmg("publish", "slmg-corpus", "--corpus", "earlier")
    assert "tunes/train.parquet" in stand_in[DATASET].files
    slmg("publish", "slmg-corpus", "--corpus", own_corpus)
    assert "tunes/train.parquet" not in stand_in[DATASET].files


def test_lyrics_do_not_go_into_the_public_labels(own_corpus, stand_in, slmg):
    slmg("publish", "slmg-corpus")
    slmg("publish", "slmg-corpus", "--public")
    assert not stand_in[DATASET].private
    stand_in.requests.clear()
    code, _, message = slmg("publish", "slmg-annotator", "slmg-corpus", "--corpus", own_corpus, "--public")
    assert (code, writes(stand_in)) == (1, [])
    assert "--public-lyrics" in message


def test_a_card_points_only_to_a_wheel_that_is_there_though_a_space_is_refused(stand_in, slmg):
    def card():
        return stand_in[f"{USER}/slmg-classifier"].files["README.md"].decode()

    assert slmg("publish", "slmg-classifier")[0] == 0
    assert "hf download" not in card()
    stand_in.faults["/api/spaces/.*/preupload"] = Refusal(402, "This needs a paid plan")
    assert slmg("publish", "slmg-classifier", "slmg-demo", "slmg-hf")[0] == 1
    [repository] = re.findall(r'hf download (\S+) --include "\*.whl"', card())
    assert any(name.endswith(".whl") for name in stand_in.repositories["model", repository].files)
    assert "Up to date" in slmg("publish", "slmg-classifier")[1]


def link_installed(requirements, folder):
    """Link these packages and all that they need, and no others, from this environment into `folder`."""
    waiting, seen = list(requirements), set()
    while waiting:
        needed = Requirement(waiting.pop())
        installed = distribution(needed.name)
        for extra in {(installed.name, each) for each in ("", *needed.extras)} - seen:
            seen.add(extra)
            asked = map(Requirement, installed.requires or [])
            waiting += [
                str(each) for each in asked if not each.marker or each.marker.evaluate({"extra": extra[1]})
            ]
            lines = (installed.read_text("RECORD") or "").splitlines()
            for top in {re.split("[/,]", line)[0] for line in lines} - {"..", "__pycache__"}:
                if not (folder / top).exists():
                    (folder / top).symlink_to(installed.locate_file(top))


def test_the_space_starts_from_its_own_tree_and_requirements(space, tmp_path):
    from gradio_client import Client

    lines = (space / "requirements.txt").read_text().splitlines()
    requirements = [line for line in lines if not line.startswith("#")]
    assert all(re.fullmatch(r"[\w-]+==[\w.]+", line) for line in requirements)  # none is a file or a URL
    assert f"gradio=={SpaceCard.load(space / 'README.md').data.sdk_version}" in requirements
    link_installed(requirements, tmp_path)
    assert not list(tmp_path.glob("*slmg*"))
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    environment = os.environ | {"PYTHONPATH": str(tmp_path), "GRADIO_SERVER_PORT": str(port), "HF_TOKEN": ""}
    del environment["SLMG_MODEL"]
    command = [sys.executable, "-S", "app.py"]  # without site-packages, and so without the checkout
    with subprocess.Popen(command, cwd=space, env=environment, stdout=subprocess.PIPE, text=True) as process:
        try:
            assert f":{port}" in process.stdout.readline()
            client = Client(f"http://127.0.0.1:{port}", token=False, verbose=False, analytics_enabled=False)
            [song] = client.predict("Silver harbor", {"lines": 1}, api_name="/compose")["songs"]
            assert "Silver harbor" in song
            for part in ("", "page/scripts/main.js", "page/styles/base.css", "page/icon.svg"):
                assert urlopen(f"http://127.0.0.1:{port}/{part}").status == 200
            client.close()
        finally:
            process.terminate()


def test_the_spaces_wheel_installs_and_makes_the_same_trees(space, server, tmp_path):
    [wheel] = space.glob("*.whl")
    install = [sys.executable, "-m", "pip", "install", "-q", "--no-deps", "--no-index", "--no-compile"]
    subprocess.run([*install, "--target", tmp_path / "site", wheel], check=True)
    paths = os.pathsep.join([str(tmp_path / "site"), sysconfig.get_path("purelib")])
    command = [
        sys.executable,
        "-S",
        "site/bin/slmg",
        "publish",
        "--namespace",
        ORGANISATION,
        "--dry-run",
        "out",
    ]
    subprocess.run(command, cwd=tmp_path, env=os.environ | {"PYTHONPATH": paths}, check=True)
    sent = {
        f"{kind}s/{name.split('/')[1]}/{path}": hash(data)
        for (kind, name), repository in server.repositories.items()
        for path, data in repository.files.items()
        if name.startswith(ORGANISATION) and path != ".gitattributes"
    }
    assert {path: hash(data) for path, data in contents(tmp_path / "out").items()} == sent
