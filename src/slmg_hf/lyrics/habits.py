"""How far each kind of lyricist can be left to itself. Scores are in nats."""

from dataclasses import dataclass, replace
from math import inf
from typing import NamedTuple


class Margins(NamedTuple):
    """How far a beam may trail another before the search drops it, and so saves the model's time."""

    going_on: float  # the best beam that goes on
    with_phrase: float  # the same, if it has paid for one of the phrases that its line should have
    ending: float  # the same, if it would end its line here. A rhyming line also gets the rhyme's cost
    among_endings: float  # the best beam that would end the line here
    in_rhyme: float  # the best finished line, if it would end one of a rhyme's two lines


@dataclass(frozen=True)
class Habits:
    chats: bool  # it follows a prompt, and so can plan a song and write capitals and punctuation
    syllable_cost: float  # what a syllable usually costs. It is given back, or short lines would win
    word_cost: float  # likewise
    least_cost: float  # of a token, or lines that copy its own notes would cost nothing and always win
    guidance: float  # the share of the search's `strength` that it needs, beside its own grasp of a mood
    usual_rhyme: float  # against a line that does not rhyme
    asked_rhyme: float  # likewise, when the user gave the scheme
    poor_line: float  # a score under which it looks again, and wider
    repetition: float  # the weight of saying a word twice
    wear: float  # the weight of words that most songs have
    copied_words: int  # refused in a row by the copy filter, to count as a copy. It refuses 1 in 16 by chance
    sure_stops: tuple[float, float]  # the least log-probability of a full stop, after a line and a stanza
    margins: Margins


# For a model that only goes on from a text. Ours was tuned on the songs that the copy filter holds.
PLAIN = Habits(
    chats=False,
    syllable_cost=1.6,
    word_cost=1.4,
    least_cost=0,
    guidance=0.42,
    usual_rhyme=15,
    asked_rhyme=60,
    poor_line=-inf,
    repetition=1,
    wear=0.6,
    copied_words=1,
    sure_stops=(-6, -6),
    margins=Margins(going_on=inf, with_phrase=inf, ending=inf, among_endings=inf, in_rhyme=4),
)
CHAT = Habits(
    chats=True,
    syllable_cost=0.5,
    word_cost=1.2,
    least_cost=1.1,
    guidance=0.05,
    usual_rhyme=10,
    asked_rhyme=22,
    poor_line=-8,
    repetition=0.6,
    wear=0.3,
    copied_words=2,
    sure_stops=(-6, 0),
    margins=Margins(going_on=3.5, with_phrase=8, ending=4, among_endings=3, in_rhyme=2),
)
ASKED = replace(CHAT, syllable_cost=0, word_cost=0, poor_line=-inf)  # a server tells no log-probabilities
