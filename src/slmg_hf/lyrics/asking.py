"""A lyricist that can only be asked, such as a chat model on a server. The judge picks among its lines."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from slmg_hf.lyrics.habits import ASKED
from slmg_hf.lyrics.judge import LineGoal, LineJudge, Offer
from slmg_hf.lyrics.page import Message, Page
from slmg_hf.request import SearchSettings
from slmg_hf.text import plain_words

_LINES_AT_ONCE, _ROUNDS = 10, 3
_TOKENS_A_ROW = 30  # of an answer. Left to itself, a model may go on and write the whole song
_LONGEST_ROW = 200  # characters
_LATER = 0.2  # nats against each place further down an answer, since a model gives its best first
_LIST_MARK = re.compile(r"^\s*(?:[-*•]|\d+[.)])\s+|\s*\(\d+[^)]*\)\s*$")
_DECLINING = re.compile(
    r"(?i)\b(can['’]?t|cannot|unable to|won['’]t) (help|assist|comply|provide|write)\b(?! but)"
)


class Chat(Protocol):
    def answer(self, messages: Sequence[Message], seed: int, temperature: float, max_tokens: int) -> str:
        """The text of the reply."""


def _rows(answer: str) -> list[str]:
    """Without the numbers, quotes and remarks that chat models put round them. A refusal has none."""
    rows = (_LIST_MARK.sub("", row[:_LONGEST_ROW]).strip(' \t*_`"“”') for row in answer.splitlines())
    kept = [row for row in rows if row and not row.endswith(":") and row.isprintable()]
    return [] if len(kept) < 3 and _DECLINING.search(answer) else kept


def _demands(goal: LineGoal) -> list[str]:
    demands = [f"have exactly {goal.aim} syllables", "follow on from the song so far, and make plain sense"]
    if goal.opening:
        demands.append(f'begin with "{goal.opening}"')
    demands += [f'contain "{phrase.text}"' for phrase in goal.needed]
    if goal.wished:
        demands.append(
            f"if it comes naturally, mention one of: {', '.join(each.text for each in goal.wished)}"
        )
    if goal.rhyme:
        words = " or ".join(f'"{word.plain}"' for word, _ in goal.rhymes)
        demands.append(f"end on another word that rhymes with {words}")
    if any(goal.accents):
        beats = " ".join("DUM" if accent > 0 else "da" for accent in goal.accents)
        demands.append(f"have the rhythm {beats}")
    return demands


@dataclass(frozen=True)
class _AskingPen:
    """See `slmg_hf.lyrics.protocols.Pen`."""

    chat: Chat
    rng: np.random.Generator
    settings: SearchSettings

    def _ask(self, page: Page, question: str, boldness: float = 1.0, rows: int = 2) -> list[str]:
        *earlier, order = page.messages()
        so_far = f"You have written this so far:\n{page.reply()}\n" if page.reply() else ""
        last = order | {"content": f"{order['content']}\n\n{so_far}{question}"}
        seed, temperature = int(self.rng.integers(2**31)), boldness * self.settings.temperature
        return _rows(self.chat.answer([*earlier, last], seed, temperature, rows * _TOKENS_A_ROW))

    def complete(self, page: Page, label: str, boldness: float = 1.0) -> str:
        label = label.strip()
        rows = self._ask(
            page, f'The next row begins "{label}". Give that one row, and nothing else.', boldness
        )
        labelled = [row for row in rows if row.startswith(label)] or rows
        return labelled[0].removeprefix(label).strip(' []*"') if labelled else ""

    def choose(self, page: Page, label: str, choices: Mapping[str, float]) -> str | None:
        rows = self._ask(page, f'The next row begins "{label}". Answer with one of: {", ".join(choices)}.', 0)
        return next((word for word in plain_words(" ".join(rows)) if word in choices), None)

    def lines(self, page: Page, judge: LineJudge, effort: float = 1.0) -> list[Offer]:
        """It asks again, saying what was wrong, until a line is good."""
        question = f"Give {_LINES_AT_ONCE} different ideas for the next line, one a line, and nothing else."
        question += "".join(f"\nEach must {demand}." for demand in _demands(judge.goal))
        offers, feedback = list[Offer](), ""
        for _ in range(_ROUNDS):
            rows = self._ask(page, question + feedback, rows=_LINES_AT_ONCE)[: 2 * _LINES_AT_ONCE]
            offers += filter(None, (judge.offer(row, -_LATER * at) for at, row in enumerate(rows)))
            if not all(offer.misses_rhyme for offer in offers):
                break
            counted = [(row, count) for row in rows if (count := judge.syllables(row))]
            feedback = "".join(f'\n"{row}" will not do. It has {count} syllables.' for row, count in counted)
        return sorted(offers, key=lambda offer: -offer.score)


@dataclass(frozen=True)
class AskedLyricist:
    chat: Chat
    habits = ASKED

    @contextmanager
    def pen(self, rng: np.random.Generator, settings: SearchSettings) -> Iterator[_AskingPen]:
        yield _AskingPen(self.chat, rng, settings)
