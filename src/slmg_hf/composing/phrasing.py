"""From an outline's lines to phrases, and to slots that say what the words must do."""

from itertools import accumulate, pairwise
from typing import NamedTuple

import numpy as np

from slmg_hf.composing.plan import Phrase, empty_slots
from slmg_hf.lyrics.outline import Outline, OutlinedLine
from slmg_hf.text.lexicon import Lexicon, Syllable
from slmg_hf.text.tokens import rhyme_id
from slmg_hf.text.word import CLINGING_WORDS, read_word

LONGEST_PHRASE = 14  # syllables
_FURTHEST_CUT = 5  # syllables from where an even division would fall
_GOOD_CUT = 3  # syllables that it is worth going for punctuation, or to avoid a word such as "the"


class Phrasing(NamedTuple):
    syllables: tuple[Syllable | None, ...]  # None for one that is not written yet
    slots: np.ndarray
    stanzas: list[list[Phrase]]


def _cuts(line: OutlinedLine) -> list[int]:
    """A line too long for one breath is divided evenly, between words, and if it can be at punctuation."""
    count = -(-line.length // LONGEST_PHRASE)
    words = line.given.words if line.given else ()
    ends = accumulate(len(word.syllables) for word in words)
    costs = {
        end: _GOOD_CUT * ((word.plain in CLINGING_WORDS) - (not word.text[-1].isalpha()))
        for end, word in zip(ends, words, strict=True)
    }
    costs |= dict.fromkeys(range(line.length - line.free + 1, line.length), 0)
    cuts = {0, line.length}
    for even in (line.length * part / count for part in range(1, count)):
        near = [end for end in costs if abs(end - int(even)) <= _FURTHEST_CUT and end < line.length]
        cuts.add(min(near, key=lambda end: abs(end - even) + costs[end], default=0))
    return sorted(cuts)


def phrase_outline(outline: Outline, lexicon: Lexicon) -> Phrasing:
    slots = empty_slots(sum(line.length for line in outline.lines))
    syllables: list[Syllable | None] = []
    stanzas = []
    for stanza in outline.stanzas:
        phrases: list[Phrase] = []
        line_ends = []
        for line in stanza.lines:
            first = len(syllables)
            syllables += [
                each for word in (line.given.words if line.given else ()) for each in lexicon.spell(word)
            ]
            syllables += [None] * line.free
            line_ends.append(len(syllables) - 1)
            slots["accent"][first : first + len(line.accents)] = line.accents
            slots["rests_after"][first : first + len(line.rests_after)] = line.rests_after
            phrases += [Phrase(first + start, end - start) for start, end in pairwise(_cuts(line))]
            ending = slots[phrases[-1].slots]
            ending["is_answered"] = line.is_answered
            if line.rhyme:
                ending["rhyme"] = rhyme_id(read_word(line.rhyme).rhyme)
            elif line.rhymes_with is not None:
                ending["rhymes_with"] = line_ends[line.rhymes_with]
        for number, phrase in enumerate(phrases):
            own = slots[phrase.slots]
            own["countdown"], own["opens"][0], own["phrase"] = range(phrase.length, 0, -1), True, number
        stanzas.append(phrases)
    return Phrasing(tuple(syllables), slots, stanzas)
