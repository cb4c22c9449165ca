"""Kaur and Rahurkar's model: two recurrent layers that write a lyric's tune in ABC, a character at a time.

The paper gives no sizes, no number of epochs and no rule for which word goes with which character, so those
are ours. So are the hints, and the direct path from the lyric to the mode.
"""

from __future__ import annotations

import json
from collections.abc import Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy, dropout
from transformers import PreTrainedConfig, initialization
from transformers.modeling_outputs import CausalLMOutput
from transformers.utils import cached_file

from slmg_hf.checkpoints.shipped import ShippedNames
from slmg_hf.checks import MAX_ITEMS, as_list, refusal
from slmg_hf.errors import SlmgError
from slmg_hf.models.base import SlmgPreTrainedModel
from slmg_hf.models.configuration import CHECKPOINT_FORMAT
from slmg_hf.models.features import Features, pad
from slmg_hf.models.hidden_states import refuse_extra_outputs
from slmg_hf.models.recurrent import recur
from slmg_hf.models.standard_options import read_request, with_defaults
from slmg_hf.research.abc.sizes import AbcSizes
from slmg_hf.research.abc.text import (
    CHARACTERS,
    HINT_SIZES,
    MAJOR_ID,
    MINOR_ID,
    MODE_AT,
    Cursor,
    Place,
    Words,
    header,
    sung,
)
from slmg_hf.text import parse_lyric

SPECIAL_WORDS = ("", "<unknown>")  # the first is for no word, and for padding
_UNKNOWN = 1
_CELLS = {"lstm": nn.LSTM, "gru": nn.GRU}
_WORDS_FILE = "words.json"
_CHARACTER_IDS = {character: at for at, character in enumerate(CHARACTERS)}
_FIRST_HINTS = np.cumsum([0, *HINT_SIZES[:-1]], dtype=np.int16)
_SPARE_CHARACTERS, _CHARACTERS_A_SYLLABLE = 100, 16  # together, the limit on a tune that `generate` writes
_LYRIC_GAIN = 8  # scales up the mean of some thirty words' vectors, which is small and would learn slowly


class SlmgAbcConfig(ShippedNames, PreTrainedConfig, AbcSizes):
    model_type = "slmg-abc"

    checkpoint_format: int = CHECKPOINT_FORMAT
    word_count: int = len(SPECIAL_WORDS)


def _stanzas(lyrics: str | Sequence[str | Words]) -> list[Words]:
    return [_words(each) for each in as_list("lyrics", lyrics, MAX_ITEMS, str | Words)]


def _words(lyric: str | Words) -> Words:
    if not isinstance(lyric, str | Words):
        raise refusal("a lyric", "text", lyric)
    words = lyric if isinstance(lyric, Words) else Words([sung(line) for line in parse_lyric(lyric)])
    if not words.lines:
        raise SlmgError("there are no words to sing")
    return words


def _has_ended(tune: Cursor) -> bool:
    longest = _SPARE_CHARACTERS + _CHARACTERS_A_SYLLABLE * len(tune.syllables)
    return tune.text.endswith("]") or len(tune.text) >= longest


class SlmgForAbcGeneration(SlmgPreTrainedModel):
    config_class = SlmgAbcConfig

    def __init__(self, config: SlmgAbcConfig, words: Sequence[str] = SPECIAL_WORDS) -> None:
        super().__init__(config)
        if config.cell not in _CELLS:
            raise SlmgError(f"cell must be lstm or gru, not {config.cell!r}")
        self.vocabulary = {word: at for at, word in enumerate(words)}
        self.characters = nn.Embedding(len(CHARACTERS), config.character_size)
        self.words = nn.Embedding(config.word_count, config.word_size)
        self.lyric = nn.Embedding(config.word_count, config.lyric_size)
        self.hints = nn.Embedding(sum(HINT_SIZES), config.hint_size) if config.hint_size else None
        inputs = config.character_size + config.word_size + config.hint_size
        self.blocks = nn.ModuleList(
            _CELLS[config.cell](size, config.width, batch_first=True) for size in (inputs, config.width)
        )
        self.head = nn.Linear(config.width, len(CHARACTERS))
        self.mode = nn.Linear(config.lyric_size, 1, bias=False)
        self.post_init()

    def _init_weights(self, module: nn.Module) -> None:
        """Words start near zero, so that a rare one stays quiet."""
        if isinstance(module, nn.Embedding):
            spread = 1.0 if module is self.characters else 0.25 if module is self.hints else 0.02
            initialization.normal_(module.weight, std=spread)
        elif module is self.mode:
            initialization.normal_(module.weight, std=0.1)
        elif isinstance(module, nn.RNNBase | nn.Linear):
            for weight in module.parameters():
                initialization.uniform_(weight, -(self.config.width**-0.5), self.config.width**-0.5)

    def _load_bundle(self, name: str, **where: Any) -> None:
        words = json.loads(Path(cached_file(name, _WORDS_FILE, **where)).read_text("utf-8"))
        if not isinstance(words, list) or len(words) != self.config.word_count:
            raise ValueError(f"{_WORDS_FILE} does not go with the weights")
        self.vocabulary = {str(word): at for at, word in enumerate(words)}

    def save_pretrained(self, save_directory: str | PathLike[str], *args: Any, **kwargs: Any) -> None:
        if kwargs.get("is_main_process", True):
            Path(save_directory).mkdir(parents=True, exist_ok=True)
            Path(save_directory, _WORDS_FILE).write_text(json.dumps(list(self.vocabulary)) + "\n", "utf-8")
        super().save_pretrained(save_directory, *args, **kwargs)

    def _word_ids(self, words: Sequence[str]) -> np.ndarray:
        return np.array([self.vocabulary.get(word, _UNKNOWN) for word in words], np.int64)

    def _features(self, places: Sequence[Place]) -> Features:
        characters, words, hints = zip(*places, strict=True)
        return {
            "input_ids": np.array([_CHARACTER_IDS[character] for character in characters], np.int64),
            "word_ids": self._word_ids(words),
            "hint_ids": np.array(hints, np.int16) + _FIRST_HINTS,
        }

    def encode(self, lyric: str | Words, tune: str) -> Features:
        """One row of `forward`'s inputs. `tune` is ABC such as `generate` writes.

        Each character's label is the one that follows it. They are shifted here and not in `forward`,
        because a `Trainer` that smooths labels sets them against the logits as they stand.
        """
        if not tune or set(tune) - set(CHARACTERS[1:]):
            raise SlmgError(f"the tune must be ABC in the characters {CHARACTERS[1:]!r}")
        cursor = Cursor(words := _words(lyric))
        features = self._features([cursor.read(character) for character in tune])
        return features | {
            "lyric_ids": self._word_ids(words.plain),
            "attention_mask": np.ones(len(tune), np.int64),
            "labels": np.append(features["input_ids"][1:], -100),
        }

    def batch(self, rows: Sequence[Mapping[str, Any]]) -> dict[str, Tensor]:
        """Rows from `encode`, padded, on the model's device. It is also `Trainer`'s `data_collator`."""
        padded = pad([{name: np.asarray(values) for name, values in row.items()} for row in rows])
        return {name: torch.from_numpy(values).to(self.device) for name, values in padded.items()}

    def _with_word_dropout(self, ids: Tensor) -> Tensor:
        """In training, some words are taken for unknown ones."""
        if not (self.training and self.config.word_dropout):
            return ids
        is_lost = torch.rand(ids.shape, device=ids.device) < self.config.word_dropout
        return ids.masked_fill(is_lost & (ids > 0), _UNKNOWN)

    def _embed(self, input_ids: Tensor, word_ids: Tensor, hint_ids: Tensor) -> Tensor:
        parts = [self.characters(input_ids), self.words(self._with_word_dropout(word_ids))]
        return torch.cat(parts + ([self.hints(hint_ids.long()).sum(2)] if self.hints else []), -1)

    def _logits(self, x: Tensor, hint_ids: Tensor, lyric_ids: Tensor) -> Tensor:
        """In the header, the whole lyric adds to the odds of the minor key's letter.

        That bypasses the recurrent layers, which would hardly learn from only one character in each tune.
        """
        is_word, in_header = lyric_ids > 0, hint_ids[..., 0] == 0
        lyric = (self.lyric(self._with_word_dropout(lyric_ids)) * is_word[..., None]).sum(1)
        logits = self.head(x).float()
        logits[..., MINOR_ID] += (
            self.mode(_LYRIC_GAIN * lyric / is_word.sum(1, True).clamp(min=1)) * in_header
        )
        return logits

    def forward(
        self,
        input_ids: Tensor,
        word_ids: Tensor,
        hint_ids: Tensor,
        lyric_ids: Tensor,
        attention_mask: Tensor | None = None,
        labels: Tensor | None = None,
        **unused: Any,
    ) -> CausalLMOutput:
        """`logits` and `labels` are both for the next character. Padding goes on the right."""
        refuse_extra_outputs(unused)
        x = self._embed(input_ids, word_ids, hint_ids)
        rates = self.config.first_dropout, self.config.second_dropout
        for block, rate in zip(self.blocks, rates, strict=True):
            x = dropout(recur(block, x), rate, self.training)  # type: ignore[arg-type]
        logits, loss = self._logits(x, hint_ids, lyric_ids), None
        if labels is not None:
            labels = labels if attention_mask is None else labels.masked_fill(attention_mask == 0, -100)
            loss = cross_entropy(logits.flatten(0, 1), labels.flatten())
        return CausalLMOutput(loss=loss, logits=logits)

    def begin(self, lyrics: Sequence[Words]) -> _Writing:
        return _Writing(self, lyrics)

    def minor_probability(self, lyrics: str | Sequence[str | Words]) -> list[float]:
        """For each lyric, how likely the model is to write K:Am rather than K:C."""
        writing = self.begin(_stanzas(lyrics))
        writing.write([header((4, 4), "major")[:MODE_AT]] * len(writing.cursors))
        major, minor = writing.log_probabilities[:, [MAJOR_ID, MINOR_ID]].T
        return np.exp(minor - np.logaddexp(major, minor)).tolist()

    def generate(
        self, lyrics: str | Sequence[str | Words], seed: int | None = None, temperature: float = 0.8
    ) -> list[str]:
        """What the model writes for each stanza with no rules, as in the paper. It may not be valid."""
        request, _ = read_request(with_defaults({"seed": seed, "temperature": temperature}))
        stanzas = _stanzas(lyrics)
        writing, rng = self.begin(stanzas), np.random.default_rng(request.seed)
        characters = ["M"] * len(stanzas)  # with which every header starts
        while any(characters):
            writing.write(characters)
            logs = writing.log_probabilities[:, 1:]  # all but the padding's
            picks = 1 + (logs / temperature + rng.gumbel(size=logs.shape)).argmax(1)
            characters = [
                "" if _has_ended(cursor) else CHARACTERS[pick]
                for pick, cursor in zip(picks.tolist(), writing.cursors, strict=True)
            ]
        return [cursor.text for cursor in writing.cursors]


class _Writing:
    """Tunes in progress, with the layers' states after their last characters."""

    def __init__(self, model: SlmgForAbcGeneration, lyrics: Sequence[Words]) -> None:
        if not lyrics:
            raise SlmgError("the model was given an empty list")
        self.model, self.cursors = model, [Cursor(words) for words in lyrics]
        self.lyric_ids = model.batch([{"ids": model._word_ids(words.plain)} for words in lyrics])["ids"]
        # [layer, hidden or cell, tune, width]
        self.states = torch.zeros(
            2, 2, len(lyrics), model.config.width, device=model.device, dtype=model.dtype
        )
        self.log_probabilities = np.zeros((len(lyrics), len(CHARACTERS)))

    def write(self, texts: Sequence[str]) -> None:
        """Add a text, which may be empty, to each tune."""
        for at in range(max(map(len, texts))):
            self._step({row: text[at] for row, text in enumerate(texts) if at < len(text)})

    @torch.no_grad()
    def _step(self, characters: Mapping[int, str]) -> None:
        model, rows = self.model, list(characters)
        features = model._features([self.cursors[row].read(each) for row, each in characters.items()])
        inputs = {name: torch.from_numpy(ids[:, None]).to(model.device) for name, ids in features.items()}
        x, states = model._embed(**inputs)[:, 0], self.states[:, :, rows]
        for block, state in zip(model.blocks, states, strict=True):  # a layer is slow at a single step
            if isinstance(block, nn.LSTM):
                state[0], state[1] = torch.lstm_cell(x, (state[0], state[1]), *block.parameters())
            else:
                state[0] = torch.gru_cell(x, state[0], *block.parameters())
            x = state[0]
        self.states[:, :, rows] = states
        logits = model._logits(x[:, None], inputs["hint_ids"], self.lyric_ids[rows])
        self.log_probabilities[rows] = logits[:, 0].log_softmax(-1).cpu().numpy()
