"""`slmg publish` and `push_to_hub` for a user's own model, against a stand-in for the Hub."""

import re
import shutil
import warnings
from pathlib import Path

import pytest
import transformers
from hub_stand_in import READ_TOKEN, USER, File, Refusal
from huggingface_hub import HfApi, ModelCard, constants
from made_songs import made_song
from safetensors.torch import load

import slmg_hf
from slmg_hf import SlmgError, SlmgForSongGeneration, SlmgWarning
from slmg_hf.checkpoints.shipped import PRETRAINED, SHIPPED_COPY_FILTER
from slmg_hf.cli import main
from slmg_hf.copy_filter import CopyFilter
from slmg_hf.hub import cards
from slmg_hf.training.output import write_card

pytestmark = pytest.mark.filterwarnings("ignore:this model's copy filter")  # the tiny one is of 0.1.0

ROOT = Path(__file__).parents[2]
TINY = ROOT / "tests/released_checkpoint"


@pytest.fixture(scope="module")
def tuned(tmp_path_factory):
    """A model tuned from files and from a model with telling names, with more left in its folder."""
    folder = tmp_path_factory.mktemp("secret-album")
    shutil.copytree(TINY, folder / "secret-draft")
    (folder / "songs").mkdir()
    for seed in range(4):
        made_song(seed, 2, "zanzibar quokka aardvark").save(folder / f"songs/secret-{seed}.json")
    slmg_hf.finetune(folder / "songs", folder / "mine", folder / "secret-draft", max_steps=2)
    for name in ("secret.txt", "optimizer.pt", "classifier/secret.json", "songs/README.md", ".git/config"):
        (folder / "mine" / name).parent.mkdir(exist_ok=True)
        (folder / "mine" / name).write_text("secret")
    return folder / "mine"


SENDERS = {
    "command": lambda folder: main(["publish", str(folder)]),
    "model": lambda folder: SlmgForSongGeneration.from_pretrained(folder).push_to_hub("mine"),
    "pipeline": lambda folder: slmg_hf.pipeline(folder).push_to_hub(f"{USER}/mine"),
    "saving": lambda folder: transformers.AutoModel.from_pretrained(folder).save_pretrained(
        folder.with_name("copy"), push_to_hub=True, repo_id="mine"
    ),
}


@pytest.mark.parametrize("send", SENDERS.values(), ids=SENDERS)
def test_a_users_model_is_private_and_tells_nothing_of_its_files(send, tuned, stand_in):
    send(tuned)
    repository = stand_in[f"{USER}/mine"]
    assert repository.private
    everything = b" ".join(name.encode() + data for name, data in repository.files.items())
    for secret in ("secret", "optimizer", "Song 0", str(tuned.parent.parent), "zanzibar quokka"):
        assert secret.encode() not in everything
    card = ModelCard.load(f"{USER}/mine").text
    assert all(fact in card for fact in ("4 songs", "2 steps", "can reveal the songs"))
    words = slmg_hf.pipeline(f"{USER}/mine").bundle.lexicon.words
    assert [word for word in words if word in ("zanzibar", "quokka", "aardvark")] == [
        "aardvark",
        "quokka",
        "zanzibar",
    ]


@pytest.mark.parametrize("send", SENDERS.values(), ids=SENDERS)
def test_a_readable_copy_filter_is_never_sent(send, tuned, stand_in, capsys):
    """The model was tuned further from one of version 0.1.0."""
    own = CopyFilter.load(tuned / "copy_filter.safetensors")
    with warnings.catch_warnings(record=True, action="always", category=SlmgWarning) as caught:
        send(tuned)
    assert "would give its songs away" in str([each.message for each in caught]) + capsys.readouterr().err
    tables = load(stand_in[f"{USER}/mine"].files["copy_filter.safetensors"])
    sent = [tables[name].numpy().tobytes() for name in sorted(tables)]
    shipped = [table.rows.tobytes() for table in CopyFilter.load(SHIPPED_COPY_FILTER).tables]
    assert sent == shipped + [table.rows.tobytes() for table in own.tables[2:]]
    assert CopyFilter.load(tuned / "copy_filter.safetensors").is_readable


def test_a_history_with_a_readable_copy_filter_is_not_made_public(tuned, stand_in, slmg):
    assert slmg("publish", tuned)[0] == slmg("publish", tuned, "--name", "other")[0] == 0
    repository = stand_in[f"{USER}/mine"]
    latest = repository.find()[1]
    repository.commit({"copy_filter.safetensors": File((tuned / "copy_filter.safetensors").read_bytes())})
    repository.commit(latest)
    code, _, message = slmg("publish", tuned, "--public")
    assert (code, repository.private, "its history has" in message) == (1, True, True)
    assert slmg("publish", tuned, "--name", "other", "--public")[0] == 0
    assert not stand_in[f"{USER}/other"].private


def test_a_public_repository_takes_a_users_model_only_if_told(tuned, stand_in, slmg):
    model = SlmgForSongGeneration.from_pretrained(tuned)
    HfApi().create_repo("mine")
    HfApi().upload_file(repo_id=f"{USER}/mine", path_in_repo="LICENSE", path_or_fileobj=b"Mine")
    for part in (model, model.bundle.processor, model.bundle.processor.tokenizer):
        with pytest.raises(SlmgError, match="private=False"):
            part.push_to_hub("mine")
    assert "give --public" in slmg("publish", tuned)[2]
    assert stand_in[f"{USER}/mine"].files.keys() == {".gitattributes", "LICENSE"}
    assert model.push_to_hub("mine", private=False, create_pr=True).pr_revision == "refs/pr/1"
    model.push_to_hub("mine", private=False, tags=["folk"])
    model.bundle.processor.push_to_hub("mine", private=False)
    assert stand_in[f"{USER}/mine"].files.keys() >= {"LICENSE", "model.safetensors"}
    assert "folk" in ModelCard.load(f"{USER}/mine").data.tags
    assert slmg("publish", tuned, "--name", "ours", "--public")[0] == 0
    assert not stand_in[f"{USER}/ours"].private


def test_a_card_does_not_outlive_its_weights_or_replace_another_readme(tmp_path):
    model = slmg_hf.SlmgForSentimentClassification.from_pretrained("slmg-classifier")
    model.save_pretrained(tmp_path)
    assert (tmp_path / "README.md").read_text() == (PRETRAINED / "slmg-classifier/README.md").read_text()
    model.reader.head.weight.data += 0.01
    model.save_pretrained(tmp_path)
    assert "It began as slmg-classifier." in (tmp_path / "README.md").read_text()
    assert "steps in" not in (tmp_path / "README.md").read_text()
    (tmp_path / "README.md").write_text("My notes")
    type(model).from_pretrained(tmp_path).save_pretrained(tmp_path / "again")
    model.save_pretrained(tmp_path)
    assert (tmp_path / "README.md").read_text() == "My notes"
    assert "My notes" not in (tmp_path / "again/README.md").read_text()


def test_a_recipes_card_names_no_folder(tmp_path):
    command = f"`slmg train slmg-gru --set classifier={tmp_path} --set steps=2`"
    write_card(tmp_path, "slmg-gru", "A GRU.", {"Training": command})
    assert "--set classifier=FOLDER --set steps=2`" in (tmp_path / "README.md").read_text()


@pytest.mark.parametrize(
    ("token", "arguments", "cause"),
    [
        ("", [], "no token for the Hub: log in"),
        ("hf_expired", [], "does not accept the token"),
        ("hf_expired", ["--namespace", USER], "does not accept the token"),
        (READ_TOKEN, [TINY], "403: You don't have the rights"),
        (None, [TINY, "--namespace", "another"], "403: You don't have the rights"),
        (None, ["--namespace", "two words"], "'two words' is no name"),
        (None, ["nowhere"], "nowhere: is not a folder"),
        (None, [ROOT / "docs"], "holds no model"),
        (None, ["slmg-annotator", "slmg-corpus", "--corpus", ROOT / "docs"], "is not a corpus"),
        (None, ["slmg-demo", "--corpus", "."], "name slmg-corpus too"),
        (None, ["--public-lyrics"], "goes with --corpus"),
        (None, ["--name", "mine"], "one folder of your own"),
    ],
)
def test_a_mistake_is_one_line_and_makes_nothing(token, arguments, cause, stand_in, slmg, monkeypatch):
    if token is not None:
        monkeypatch.setenv("HF_TOKEN", token)
    before = set(stand_in.repositories)
    code, _, message = slmg("publish", *arguments)
    assert (code, len(re.findall("slmg: (?!warning)", message)), set(stand_in.repositories)) == (1, 1, before)
    assert cause in message.splitlines()[-1]


@pytest.mark.parametrize(
    ("request_", "fault", "cause"),
    [
        ("/create", Refusal(402, "This needs a paid plan"), "402: This needs a paid plan"),
        ("PUT /lfs", ConnectionResetError(), "the connection to the Hub failed"),
        ("PUT /lfs", Refusal(413, "Storage is full"), "413: Storage is full"),
        ("/commit/", ConnectionResetError(), "the connection to the Hub failed"),
        ("/preupload/", Refusal(503, "Down for a while"), "503: Down for a while"),
    ],
)
def test_a_failure_is_one_line_and_the_next_run_finishes(request_, fault, cause, stand_in, slmg, monkeypatch):
    monkeypatch.setattr("huggingface_hub.utils._http.time.sleep", lambda _: None)
    monkeypatch.setattr(stand_in, "large_files", {})
    stand_in.faults[request_] = fault
    code, _, message = slmg("publish", TINY, "--name", "mine")
    assert code == 1
    assert message.splitlines()[-1].startswith(f"slmg: {USER}/mine: ")
    assert cause in message.splitlines()[-1]
    assert request_ == "/create" or stand_in[f"{USER}/mine"].files.keys() == {".gitattributes"}
    stand_in.faults.clear()
    assert slmg("publish", TINY, "--name", "mine")[0] == 0
    assert slmg_hf.pipeline(f"{USER}/mine")(syllables=4).notes


def test_a_dry_run_needs_no_hub_and_replaces_only_with_force(stand_in, slmg, monkeypatch):
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    assert "offline mode" in slmg("publish", TINY)[2]
    monkeypatch.delenv("HF_TOKEN")
    command = ["publish", "slmg-annotator", "--dry-run", "."]
    Path("models").mkdir()
    Path("models/other.txt").write_text("Mine")
    assert slmg(*command)[0] == slmg(*command)[0] == 0
    Path("models/slmg-annotator/README.md").write_text("Edited")
    assert "--force" in slmg(*command)[2]
    assert slmg(*command, "--force")[0] == 0
    assert Path("models/slmg-annotator/README.md").read_text() == cards.model_card("slmg-annotator")
    assert Path("models/other.txt").exists()
    assert not stand_in.requests
