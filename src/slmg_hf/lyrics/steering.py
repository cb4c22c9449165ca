"""A lyricist that runs on this machine, and so can be steered token by token."""

from __future__ import annotations

import re
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from functools import cached_property, partial
from typing import Protocol

import numpy as np
import torch
from transformers import PreTrainedTokenizerBase

from slmg_hf.lyrics.brief import sung_words
from slmg_hf.lyrics.habits import CHAT, PLAIN
from slmg_hf.lyrics.judge import LineJudge, Offer
from slmg_hf.lyrics.line_search import LanguageModel, LineSearch
from slmg_hf.lyrics.page import Message, Page, as_text, examples
from slmg_hf.lyrics.proofreading import doubts, proofread
from slmg_hf.lyrics.vocabulary import TokenVocabulary
from slmg_hf.request import SearchSettings
from slmg_hf.stopping import check_stop

# For templates that tell the date, so that a seed gives the same song tomorrow.
_ALWAYS_THE_SAME_DAY = "{%- macro strftime_now(format) -%}1 July 2025{%- endmacro -%}"
_LONGEST_NOTE = 24  # tokens
_PLAUSIBLE = 3.0  # nats by which a token of a note may trail the likeliest
_SPELLING = str.maketrans("Ġ▁Ċ", "  \n")  # of spaces and line breaks, in tokenizers' vocabularies


class Reader(Protocol):
    """A language model at work on one song."""

    def read(self, text: Sequence[int]) -> tuple[LanguageModel, np.ndarray]:
        """A way to go on from the text, and the log-probabilities of its next token."""

    def proofread(self, questions: Sequence[Sequence[int]]) -> np.ndarray:
        """The log-probabilities of the token after each, when it follows `proofreading.PROMPT`."""


class SteeredLyricist(ABC):
    def __init__(self, tokenizer: PreTrainedTokenizerBase, chats: bool) -> None:
        self.tokenizer, self.habits = tokenizer, CHAT if chats else PLAIN

    @abstractmethod
    def reading(self) -> AbstractContextManager[Reader]:
        """For one song. What it reads does not depend on any song before it."""

    @contextmanager
    def pen(self, rng: np.random.Generator, settings: SearchSettings) -> Iterator[_SteeredPen]:
        with torch.inference_mode(), self.reading() as reader:
            yield _SteeredPen(self, reader, rng, settings)

    def encode(self, text: str) -> list[int]:
        return self.tokenizer.encode(text, add_special_tokens=False, split_special_tokens=True)

    def spell(self, words: str) -> list[int]:
        """The tokens of some words within a text, where no tokenizer adds a space of its own."""
        text = words if self.habits.chats else as_text(sung_words(words))
        return self.encode(f"la\n{text}")[len(self.encode("la\n")) :]

    @cached_property
    def vocabulary(self) -> TokenVocabulary:
        tokenizer, texts = self.tokenizer, [""] * len(self.tokenizer)
        for piece, token in tokenizer.get_vocab().items():
            texts[token] = piece.replace("<0x0A>", "\n").translate(_SPELLING)
        return TokenVocabulary(texts, tokenizer.eos_token_id, self.spell, is_plain=not self.habits.chats)

    def chat(self, messages: Sequence[Message]) -> list[int]:
        """The tokens of a chat in the model's own template, up to where its reply begins."""
        return self.tokenizer.apply_chat_template(
            list(messages),
            chat_template=_ALWAYS_THE_SAME_DAY + self.tokenizer.get_chat_template(),
            add_generation_prompt=True,
            sanitize_control_tokens=True,
            return_dict=False,
            enable_thinking=False,
        )

    def fixed_prompt(self) -> list[int]:
        """The tokens with which every song's prompt begins."""
        if not self.habits.chats:
            return []
        one, other = (self.chat([*examples(), {"role": "user", "content": text}]) for text in "ab")
        return one[: next(at for at, token in enumerate(one) if token != other[at])]

    def tokens(self, page: Page, opening: str = "") -> list[int]:
        if self.habits.chats:
            return self.chat(page.messages()) + self.encode(page.reply(opening))
        return self.encode(page.plain() + as_text(sung_words(opening)))


class _SteeredPen:
    """See `slmg_hf.lyrics.protocols.Pen`."""

    def __init__(
        self, lyricist: SteeredLyricist, reader: Reader, rng: np.random.Generator, settings: SearchSettings
    ) -> None:
        self.lyricist, self.reader, self.rng, self.settings = lyricist, reader, rng, settings

    def _sample(self, log_probs: np.ndarray, temperature: float) -> int:
        plausible = np.flatnonzero(log_probs > log_probs.max() - _PLAUSIBLE)
        return int(
            plausible[np.argmax(log_probs[plausible] + temperature * self.rng.gumbel(size=len(plausible)))]
        )

    def complete(self, page: Page, label: str, boldness: float = 1.0) -> str:
        model, log_probs = self.reader.read(self.lyricist.tokens(page, label))
        tokens: list[int] = []
        while True:
            check_stop()
            tokens.append(self._sample(log_probs[0], boldness * self.settings.temperature))
            text, *rest = re.split(
                r"[\n\]<]",
                self.lyricist.tokenizer.decode(tokens, clean_up_tokenization_spaces=False),
                maxsplit=1,
            )
            if rest or len(tokens) == _LONGEST_NOTE:
                return text.strip()
            log_probs = model([0], tokens[-1:])

    def choose(self, page: Page, label: str, choices: Mapping[str, float]) -> str:
        _, [log_probs] = self.reader.read(self.lyricist.tokens(page, label))
        return max(
            choices, key=lambda choice: log_probs[self.lyricist.spell(f" {choice}")[0]] - choices[choice]
        )

    def lines(self, page: Page, judge: LineJudge, effort: float = 1.0) -> list[Offer]:
        width = max(2, round(effort * self.settings.b3))
        search = LineSearch(self.lyricist.vocabulary, judge, self.rng, width, self.settings.temperature)
        offers = search.run(*self.reader.read(self.lyricist.tokens(page, judge.goal.opening)))
        goal = judge.goal
        is_forced = goal.rhyme or any(each.kind != "hook" for each in goal.needed)
        if not (offers and is_forced and page.rows and self.lyricist.habits.chats):
            return offers
        before = page.rows[-1].text if page.rows[-1].is_sung else ""
        return proofread(offers, partial(doubts, before, self.lyricist.encode, self.reader.proofread))
