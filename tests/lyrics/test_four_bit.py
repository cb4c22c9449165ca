"""Weights at four bits, and beams as one tree."""

import hashlib

import numpy as np
import pytest
import tokenizers
import torch
import transformers
from safetensors.torch import load_file, save_file

from slmg_hf import SlmgError
from slmg_hf.checkpoints import songwriter
from slmg_hf.downloads.pins import PINS, Pin
from slmg_hf.lyrics import local
from slmg_hf.lyrics.four_bit_lyricist import FourBitLyricist
from slmg_hf.runtime import four_bit, four_bit_network
from slmg_hf.runtime.four_bit_network import FourBitNetwork
from slmg_hf.runtime.token_tree import TokenTree

CPU = torch.device("cpu")
SIZES = {"hidden_size": 64, "intermediate_size": 96, "num_attention_heads": 4, "num_key_value_heads": 2}
SIZES |= {"num_hidden_layers": 2, "vocab_size": 256, "bos_token_id": 0, "eos_token_id": 0, "pad_token_id": 0}
CONFIGS = [
    transformers.SmolLM3Config(**SIZES, no_rope_layer_interval=2, tie_word_embeddings=True),
    transformers.LlamaConfig(**SIZES),
    transformers.MistralConfig(**SIZES),
    transformers.Qwen2Config(**SIZES),
]


def saved_model(config, folder):
    torch.manual_seed(0)
    model = transformers.AutoModelForCausalLM.from_config(config).eval()
    for name, weight in model.named_parameters():
        weight.data.normal_(mean="norm" in name, std=0.12)
    pieces = tokenizers.ByteLevelBPETokenizer()
    pieces.train_from_iterator([], show_progress=False)
    template = "{% for message in messages %}{{ message.content[:40] }}{% endfor %}"
    tokenizer = transformers.PreTrainedTokenizerFast(
        tokenizer_object=pieces._tokenizer, chat_template=template
    )
    model.save_pretrained(folder, max_shard_size="200KB")
    tokenizer.save_pretrained(folder)
    return model


@pytest.fixture
def large(tmp_path, monkeypatch):
    """The folder of a model that counts as large."""
    monkeypatch.setattr(local, "_LARGE", 0)
    saved_model(CONFIGS[0], tmp_path / "large")
    return tmp_path / "large"


@pytest.mark.parametrize("config", CONFIGS, ids=lambda config: config.model_type)
@torch.no_grad()
def test_branches_at_four_bits_score_nearly_as_whole_texts_do(config, tmp_path):
    model = saved_model(config, tmp_path / "source")
    four_bit.convert(tmp_path / "source", tmp_path)
    tree = TokenTree(FourBitNetwork(tmp_path))
    tree.read([5, 6])
    tree([0, 0, 0], [7, 8, 9])
    found = np.concatenate([tree([2, 0, 2], [10, 11, 12]), tree.read([5, 6, 9, 13])])
    texts = [[5, 6, 9, 10], [5, 6, 7, 11], [5, 6, 9, 12], [5, 6, 9, 13]]
    exact = model(torch.tensor(texts)).logits[:, -1].log_softmax(-1).numpy()
    assert np.std(found - exact) < 0.4 * np.std(exact[0] - exact[1])
    for text, row in zip(texts, found, strict=True):
        np.testing.assert_allclose(TokenTree(tree.network).read(text)[0], row, atol=0.05)


@torch.no_grad()
def test_a_wide_matrix_scores_in_pieces_as_it_does_whole(large, tmp_path, monkeypatch):
    def scores(folder):
        folder.mkdir()
        four_bit.convert(large, folder)
        return TokenTree(FourBitNetwork(folder)).read([5, 6, 7])

    whole = scores(tmp_path / "whole")
    monkeypatch.setattr(four_bit, "_WIDEST_PIECE", 64)
    np.testing.assert_allclose(scores(tmp_path / "pieces"), whole, atol=0.05)


@torch.no_grad()
def test_a_chats_first_token_is_not_rounded(tmp_path):
    model, cache = saved_model(CONFIGS[1], tmp_path / "source"), transformers.DynamicCache()
    four_bit.convert(tmp_path / "source", tmp_path)
    network = FourBitNetwork(tmp_path)
    TokenTree(network).read([network.first_token, 6])
    model(torch.tensor([[network.first_token]]), cache=cache, use_cache=True)
    np.testing.assert_allclose(network.pairs[-1, ..., :1, :], cache.layers[-1].values, atol=0.02)


def test_a_text_may_outgrow_the_usual_room(large, tmp_path, monkeypatch):
    four_bit.convert(large, tmp_path)
    text = np.random.default_rng(0).integers(256, size=600).tolist()
    roomy = TokenTree(FourBitNetwork(tmp_path)).read(text)
    monkeypatch.setattr(four_bit_network, "_USUAL_PLACES", 8)
    np.testing.assert_allclose(TokenTree(FourBitNetwork(tmp_path)).read(text), roomy, atol=1e-4)


def scores_after_the_prompt(folder, cache_dir):
    lyricist = local.open_lyricist(folder, CPU, torch.float32, cache_dir=cache_dir)
    assert isinstance(lyricist, FourBitLyricist)
    with lyricist.reading() as reader:
        return reader.read([*lyricist.fixed_prompt(), 7])[1]


def test_a_large_model_is_converted_once_and_its_prompt_is_read_once(large, tmp_path, monkeypatch):
    first, runs = scores_after_the_prompt(large, tmp_path), []
    run = FourBitNetwork.run
    monkeypatch.setattr(four_bit, "convert", None)
    monkeypatch.setattr(
        FourBitNetwork, "run", lambda self, *given: runs.append(given[0]) or run(self, *given)
    )
    np.testing.assert_array_equal(scores_after_the_prompt(large, tmp_path), first)
    assert runs == [[7]]


def flip_a_bit(file, at):
    data = bytearray(file.read_bytes())
    data[at] ^= 1
    file.write_bytes(data)


def test_damaged_weights_are_refused(large, tmp_path):
    local.open_lyricist(large, CPU, torch.float32, cache_dir=tmp_path)
    [file] = tmp_path.rglob(songwriter.FOUR_BIT_WEIGHTS)
    flip_a_bit(file, -1)
    with pytest.raises(SlmgError, match=f"is damaged.* delete {file.parent}"):
        local.open_lyricist(large, CPU, torch.float32, cache_dir=tmp_path)


@pytest.mark.parametrize("damage", [lambda file: flip_a_bit(file, -1), lambda file: file.write_bytes(b"")])
def test_a_damaged_prompt_is_read_again(large, tmp_path, damage):
    first = scores_after_the_prompt(large, tmp_path)
    [file] = tmp_path.rglob("prompts/*")
    whole = file.read_bytes()
    damage(file)
    np.testing.assert_array_equal(scores_after_the_prompt(large, tmp_path), first)
    assert file.read_bytes() == whole


def test_a_conversion_that_fails_leaves_nothing_behind(large, tmp_path):
    shard = sorted(large.glob("model-*"))[-1]
    save_file(dict(list(load_file(shard).items())[1:]), shard.with_suffix(".new"))
    shard.with_suffix(".new").replace(shard)
    with pytest.raises(SlmgError, match="lacks some of its weights"):
        local.open_lyricist(large, CPU, torch.float32, cache_dir=tmp_path / "cache")
    assert not list((tmp_path / "cache").rglob("four-bit*/*"))


def test_the_songwriter_takes_only_the_weights_that_it_is_pinned_to(large, tmp_path, monkeypatch):
    shard = next(large.glob("model-*"))
    monkeypatch.setattr(songwriter, "BASE", str(large))
    monkeypatch.setattr(songwriter, "has_base", lambda cache_dir: False)
    monkeypatch.setitem(PINS, str(large), Pin("0" * 40, etags := {shard.name: "0" * 64}))
    with pytest.raises(SlmgError, match=f"is damaged: delete {shard}"):
        local.fetch_songwriter(CPU, cache_dir=tmp_path)
    assert not songwriter.is_here(tmp_path)
    etags[shard.name] = hashlib.sha256(shard.read_bytes()).hexdigest()
    assert local.fetch_songwriter(CPU, cache_dir=tmp_path) == songwriter.converted_folder(tmp_path)
    assert songwriter.is_here(tmp_path)


def test_an_aside_follows_its_own_prompt_and_leaves_the_tree_alone(large, tmp_path):
    four_bit.convert(large, tmp_path)
    network = FourBitNetwork(tmp_path)
    alone = [TokenTree(network).read(text)[0] for text in ([5, 6, 7], [1, 2, 3, 4], [1, 2, 3, 9])]
    tree, prompt = TokenTree(network), network.pairs[..., :2, :].copy()  # it has just read 1 and 2
    tree.read([5, 6])
    asides = tree.aside(prompt, [[3, 4], [3, 9]])
    np.testing.assert_allclose([*tree([0], [7]), *asides], alone, atol=0.05)
