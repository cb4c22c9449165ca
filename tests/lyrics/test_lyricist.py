"""The pretrained lyricist, and sentiment guidance for any language model."""

import json
import os
import socket
import subprocess
import sys
from contextlib import nullcontext
from dataclasses import replace

import numpy as np
import pytest
import torch
import transformers
from made_songs import line_lengths, made_song

import slmg_hf
from slmg_hf.copy_filter import CopyFilter
from slmg_hf.lyrics.habits import CHAT
from slmg_hf.music.rhythm import beat_strength
from slmg_hf.text import plain_words, read_word
from slmg_hf.text.unwanted import is_unwanted

QUICK = {"b3": 2}


@pytest.fixture(scope="module")
def lyricist(hub):
    return slmg_hf.pipeline("slmg-lyricist")


def test_it_keeps_the_first_words_rhymes_and_counts_syllables(lyricist):
    song = lyricist(
        "Don’t tell me", sentiment="negative", rhyme="AABB", line_syllables=[8, 6], seed=0, **QUICK
    )
    ends = [read_word(line[-1]) for line in song.words]
    assert song.lyrics.startswith("Don’t tell me ")
    assert line_lengths(song) == [8, 6, 8, 6]
    assert (ends[0].rhyme, ends[2].rhyme) == (ends[1].rhyme, ends[3].rhyme)
    assert len({end.plain for end in ends[:2]}) == 2
    assert lyricist.bundle.classifier.positive_probability([song])[0] < 0.5


def test_a_birthday_song_for_a_named_friend(lyricist):
    options = {"about": "a happy birthday", "include": "Siobhan", "say": {"Siobhan": "shiv-AWN"}, "lines": 2}
    song = lyricist(seed=0, **options, **QUICK)
    named = [word for line in song.words for word in line].index("Siobhan")
    sung = [note for note in song.notes if note.word == named and note.syllable]
    assert song.sentiment == "positive"
    assert "Siobhan" in song.lyrics.split()
    assert beat_strength(round(12 * sung[1].start), song.meter) > beat_strength(
        round(12 * sung[0].start), song.meter
    )
    assert not any(map(is_unwanted, plain_words(song.lyrics)))
    assert lyricist(seed=0, **options, **QUICK) == song


def test_it_writes_words_to_a_tune(lyricist):
    tune = made_song(3, 2)
    song = lyricist.lyrics(tune, about="snow", seed=0, **QUICK)
    assert [(note.pitch, note.start) for note in song.notes] == [
        (note.pitch, note.start) for note in tune.notes
    ]
    assert all(note.syllable for note in song.notes)
    assert song.lyrics != tune.lyrics


class Script:
    """Stands in for a language model, and knows only a few choices for each line.

    A choice's nats fall on its last word. It ends with "." if a sentence could end there.
    """

    def __init__(self, real, lines):
        self.encode, self.tokenizer, self.lines = real.encode, real.tokenizer, lines

    def _log_probs(self, row):
        [newline], [stop] = self.encode("\n"), self.encode(".")
        so_far, scores = row[len(row) - row[::-1].index(newline) :], np.full(len(self.tokenizer), -40.0)
        for text, nats in self.lines[row.count(newline) - 1].items():
            tokens = self.encode(" " + text.rstrip("."))
            if tokens == so_far:
                scores[[newline, stop]] = 0, -6 if text.endswith(".") else -10
            elif tokens[: len(so_far)] == so_far:
                scores[tokens[len(so_far)]] = -nats * (len(tokens) == len(so_far) + 1)
        return scores

    def __call__(self, parents, tokens):
        self.rows = [[*self.rows[parent], token] for parent, token in zip(parents, tokens, strict=True)]
        return np.array(list(map(self._log_probs, self.rows)), np.float32)

    def read(self, tokens):
        self.rows = [list(tokens)]
        return self, np.array([self._log_probs(self.rows[0])], np.float32)


@pytest.fixture
def choose(lyricist, monkeypatch):
    """The lines, of four syllables, that are written from a script's choices."""
    monkeypatch.setattr(lyricist.writer.rules, "copy_filter", CopyFilter())  # it errs at random

    def written(*lines, text="", **options):
        script = Script(lyricist.writer.lyricist, lines)
        monkeypatch.setattr(lyricist.writer.lyricist, "reading", lambda: nullcontext(script))
        options = {"lines": len(lines), "line_syllables": [4], "seed": 0} | options
        return lyricist(text, **options).lyrics.lower().split("\n")

    return written


def test_a_line_gives_way_to_a_spare_that_has_a_natural_rhyme(choose):
    first = {"we watch the moon.": 0, "we watch the rain.": 1}
    second = {"then board a plane.": 0, "then take a spoon.": 7}
    assert choose(first, second, rhyme="none")[0] == "we watch the moon"
    assert choose(first, second, rhyme="AA") == ["we watch the rain", "then board a plane"]


def test_a_spare_is_not_taken_if_the_song_would_then_repeat_itself(choose):
    first = {"we watch the moon.": 0, "here comes the rain.": 1}
    second = {"here comes the plane.": 0, "then take a spoon.": 7}
    assert choose(first, second, rhyme="AA") == ["we watch the moon", "then take a spoon"]


@pytest.mark.parametrize(
    ("rhyme", "nats", "chosen"),
    [
        (None, (2, 0, 0), "kite"),
        (None, (12, 1, 0), "pie"),
        (None, (12, 12, 0), "rope"),
        ("AA", (12, 1, 0), "kite"),
    ],
)
def test_only_a_rhyme_that_was_not_asked_for_gives_way_to_sense(choose, rhyme, nats, chosen):
    second = dict(zip(("she has a kite.", "she has a pie.", "she has a rope."), nats, strict=True))
    assert choose({}, second, text="we watch the light", rhyme=rhyme)[1] == f"she has a {chosen}"


@pytest.mark.parametrize(
    ("first", "poor", "good"),
    [
        ("the word was no", "and now we know.", "and now we go."),
        ("by the river", "we remember.", "we all shiver."),
        ("deep in my mind", "we hear the wind.", "we hear the blind."),
    ],
)
def test_homophones_weak_endings_and_words_said_two_ways_lose_to_true_rhymes(choose, first, poor, good):
    assert choose({}, {poor: 0, good: 2}, text=first, rhyme="AA")[1] == good.rstrip(".")


def test_a_sad_word_long_ago_does_not_end_the_guidance(choose):
    typed = [
        "i hate this grief",
        "so sad i cry",
        "we watch the moon",
        "then board a plane",
        "and take a seat",
    ]
    last = {"it is all new.": 0, "it is all dead.": 2}
    options = {"text": "\n".join(typed), "rhyme": "none"}
    assert choose(*[{}] * 5, last, **options)[-1] == "it is all new"
    assert choose(*[{}] * 5, last, sentiment="negative", **options)[-1] == "it is all dead"


def test_a_small_lyricist_does_not_sing_the_brief_back(choose):
    lines = {"we sit by the lake.": 0, "we swim in the lake.": 3}
    assert choose(lines, line_syllables=[5]) == ["we sit by the lake"]
    assert choose(lines, line_syllables=[5], about="we sit by the lake", strength=0) == [
        "we swim in the lake"
    ]


def test_margins_spare_the_model_the_beams_that_are_far_behind(choose, lyricist, monkeypatch):
    lines, rows, call = {"we watch the moon.": 0, "they eat the dust.": 9}, [], Script.__call__
    monkeypatch.setattr(Script, "__call__", lambda *given: rows.extend(given[2]) or call(*given))
    model = lyricist.writer.lyricist
    [dust] = model.encode(" dust")
    assert (choose(lines), dust in rows) == (["we watch the moon"], True)
    rows.clear()
    monkeypatch.setattr(model, "habits", replace(model.habits, margins=CHAT.margins))
    assert (choose(lines), dust in rows) == (["we watch the moon"], False)


def test_a_finished_sentence_beats_a_slightly_likelier_fragment(choose):
    assert choose({"the day we met": 0, "the day we cried.": 1}) == ["the day we cried"]


def test_a_stanza_does_not_carry_on_the_sentence_before_it(choose):
    lines = {"we watch the moon.": 0}, {"which shines so red.": 0, "she shines so red.": 2}
    assert choose(*lines, rhyme="none")[1] == "which shines so red"
    assert choose(*lines, lines=1, form="verse chorus")[1] == "she shines so red"


def test_a_line_from_long_before_does_not_come_back(choose):
    typed = ["we watch the moon", *["la la la la"] * 14]
    last = {"we watch the moon.": 0, "we watch the sea.": 5}
    assert choose(*[{}] * 15, last, text="\n".join(typed), rhyme="none")[-1] == "we watch the sea"


def test_the_logits_processor_steers_stock_generate(lyricist):
    model, tokenizer = lyricist.writer.lyricist.model, lyricist.writer.lyricist.tokenizer
    prompt, judged = tokenizer(["Today I feel", "The town was"], return_tensors="pt"), {}
    for sentiment in ("positive", "negative"):
        guide = slmg_hf.SentimentLogitsProcessor(tokenizer, sentiment)
        with torch.no_grad():
            output = model.generate(**prompt, logits_processor=[guide], max_new_tokens=6, do_sample=False)
        judged[sentiment] = guide.judge.classifier.positive_probability(tokenizer.batch_decode(output))
    assert min(judged["positive"]) > 0.5 > max(judged["negative"])


SMALL = {"vocab_size": 50, "hidden_size": 24, "num_hidden_layers": 2, "num_attention_heads": 4}


@pytest.mark.parametrize(
    "config",
    [
        transformers.LlamaConfig(**SMALL, num_key_value_heads=2, intermediate_size=32, attention_bias=True),
        transformers.GPT2Config(**SMALL, bos_token_id=0, eos_token_id=0),
    ],
    ids=lambda config: config.model_type,
)
@torch.no_grad()
def test_branches_of_a_context_score_as_whole_texts_do(config):
    torch.manual_seed(0)
    model = transformers.AutoModelForCausalLM.from_config(config).eval()
    for _ in range(2):  # the second time, with other weights
        for weight in model.parameters():
            weight.data.normal_(std=0.4)
        context = slmg_hf.SlmgLyricist(model, None).start()
        context.read([5, 6])
        rows = context.branch()
        rows([0, 0, 0], [7, 8, 9])
        found = np.concatenate([rows([2, 0, 2], [10, 11, 12]), context.read([13, 14])])
        texts = torch.tensor([[5, 6, 9, 10], [5, 6, 7, 11], [5, 6, 9, 12], [5, 6, 13, 14]])
        np.testing.assert_allclose(found, model(texts).logits[:, -1].log_softmax(-1), atol=1e-4)


@pytest.mark.parametrize("kind", ["rwkv", "mamba"])
def test_a_model_that_would_lose_its_context_is_refused(tmp_path, kind):
    torch.manual_seed(0)
    config = transformers.AutoConfig.for_model(kind, vocab_size=50, hidden_size=32, num_hidden_layers=2)
    model = transformers.AutoModelForCausalLM.from_config(config)
    for weight in model.parameters():
        weight.data.normal_(std=0.4)
    model.save_pretrained(tmp_path)
    with pytest.raises(slmg_hf.SlmgError, match="loses its context"):
        slmg_hf.SlmgLyricist.from_pretrained(tmp_path)


def test_a_lyricist_on_the_cpu_leaves_a_gpu_alone(lyricist, monkeypatch):
    def touched(*_):
        pytest.fail("the GPU was touched")

    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 1)
    for name in ("_lazy_init", "get_rng_state", "mem_get_info"):
        monkeypatch.setattr(torch.cuda, name, touched)
    assert slmg_hf.pipeline("slmg-lyricist", device="cpu").writer.lyricist.model.device.type == "cpu"


def test_rewards_are_the_classifiers_own_verdicts():
    guide = slmg_hf.SentimentLogitsProcessor(None, "negative", strength=1)
    texts = ["we", "we were so happy", "we were so lonely", "so lonely", "we were so happy"] * 14
    expected = [1 - each for each in guide.judge.classifier.positive_probability(texts)]
    verdicts = guide.judge.log_probabilities([text.split() for text in texts], "negative")
    assert np.exp(verdicts).tolist() == pytest.approx(expected, abs=1e-5)


def test_fine_tuning_it_gives_one_folder_with_both_models(hub, tmp_path):
    report = slmg_hf.finetune(
        [made_song(seed, 3) for seed in range(4)],
        tmp_path / "mine",
        "slmg-lyricist",
        max_steps=3,
        batch_size=4,
    )
    assert report.lyricist.best_loss < report.lyricist.losses[0]
    assert report.loss_after < report.loss_before
    assert slmg_hf.pipeline(tmp_path / "mine")(about="the harbor", lines=1, **QUICK).origin["model"] == "mine"


def test_without_the_hub_the_default_gives_way_but_a_named_model_does_not(tmp_path):
    code = """from slmg_hf.cli import main
main(["compose", "hello", "--json"])
raise SystemExit(main(["compose", "hello", "--json", "--model", "slmg-lyricist"]))"""
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        nowhere = {
            "HF_ENDPOINT": f"http://127.0.0.1:{closed.getsockname()[1]}",
            "HF_HUB_CACHE": str(tmp_path),
            "HF_ASSETS_CACHE": str(tmp_path),
            "SLMG_MODEL": "",
        }
        result = subprocess.run(
            [sys.executable, "-c", code], env=os.environ | nowhere, capture_output=True, text=True
        )
    notice, error = result.stderr.splitlines()
    assert json.loads(result.stdout)["origin"]["model"] == "slmg-transformer"
    assert "cannot be downloaded, so slmg-transformer" in notice
    assert (result.returncode, "cannot be downloaded" in error) == (1, True)
