"""Find the place in a line for words that must be included."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np
import torch

from slmg_hf.lyrics.outline import Outline, OutlinedLine
from slmg_hf.models.features import lyric_features, pad, text_lines
from slmg_hf.text import Line, Word, read_word
from slmg_hf.text.word import CLINGING_WORDS

if TYPE_CHECKING:
    from slmg_hf.models.modeling import SlmgForSongGeneration

MOST_PLACED = 8  # each costs a draft, so any more open their lines
_ROOM = 2  # syllables that are left after the words, for the line to reach its rhyme
_CONTEXT = 12  # lines
_A_NAME = "Mary"


def _openings(outlined: OutlinedLine, wanted: Line, drafted: Line) -> list[Line]:
    """The wanted words after each start of the drafted line that leaves room, and by themselves."""
    rhymes = outlined.rhymes_with is not None or outlined.rhyme or outlined.is_answered
    may_end = not rhymes and wanted.words[-1].plain not in CLINGING_WORDS
    openings = [wanted]
    for count in range(1, len(drafted.words)):
        start = drafted.words[:count]
        line = Line(" ".join([*(word.text for word in start), wanted.text]), (*start, *wanted.words))
        left = outlined.length - line.syllables
        if left >= _ROOM or (left == 0 and may_end):
            openings.append(line)
    return openings


def _breaks_a_rule(model: SlmgForSongGeneration, lines: Sequence[Line], last: int) -> bool:
    """Whether one of the `last` words would repeat, copy, or complete an unwanted phrase."""
    rules, words = model.bundle.word_rules, [word.plain for line in lines for word in line.words]
    return any(
        words[at] in rules.ids and np.isinf(rules.after(words[:at], explicit=False)[rules.ids[words[at]]])
        for at in range(len(words) - last, len(words))
    )


def _familiar(wanted: Line, known: Collection[str]) -> tuple[Word, ...]:
    """To the composer an unknown word could be a verb, so a name that it knows stands in for another."""
    return tuple(
        read_word(_A_NAME) if word.text.istitle() and word.plain not in known else word
        for word in wanted.words
    )


@torch.no_grad()
def _likeliest(
    model: SlmgForSongGeneration, before: Sequence[Line], openings: Sequence[Line], wanted: Line
) -> Line:
    """The opening in which the composer is least surprised by the wanted words."""
    before, count = before[-_CONTEXT:], len(wanted.words)
    familiar = Line("", _familiar(wanted, model.bundle.word_rules.ids))
    passages = [[*before, Line("", opening.words[:-count] + familiar.words)] for opening in openings]
    rows = [lyric_features(text_lines(lines, model.bundle.lexicon)) for lines in passages]
    batch = {name: torch.from_numpy(ids).to(model.device) for name, ids in pad(rows).items()}
    scores = model(**batch).logits.float().log_softmax(-1).gather(-1, batch["input_ids"][..., None])
    ranks = [
        (
            not _breaks_a_rule(model, [*before, opening], count),
            float(own[: len(row["input_ids"])][-familiar.syllables :].sum()),
        )
        for opening, row, own in zip(openings, rows, scores, strict=True)
    ]
    return openings[ranks.index(max(ranks))]


def with_one_placed(outline: Outline, draft: Sequence[Line], model: SlmgForSongGeneration) -> Outline:
    """It keeps the draft up to the first included words. What follows them is left to be written again."""
    lines = outline.lines
    for at, (outlined, drafted) in enumerate(zip(outline.lines, draft, strict=True)):
        if outlined.is_included and outlined.given:
            opening = _likeliest(
                model, draft[:at], _openings(outlined, outlined.given, drafted), outlined.given
            )
            lines[at] = replace(outlined, given=opening, is_included=False)
            break
        lines[at] = replace(outlined, given=drafted, length=drafted.syllables)
    return outline.with_lines(lines)
