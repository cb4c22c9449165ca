"""The search on an example that is worked by hand from equations 4.12 to 4.14 of the thesis.

There are three words and three notes. A song has two of each, and b1 = b2 = b3 = 2. The made-up classifier's
odds that a song is positive are the product of a factor for each of its words and notes.

Slot 1. By 4.12 the two likeliest words are "grey" (0.5) and "day" (0.3). By 4.13 the two likeliest notes are
C (0.6) and D (0.3). So neither "joy" nor E is offered. By 4.14, p(positive) = odds / (1 + odds):

    grey C: 1/4 -> 0.20    grey D: 1/2 -> 0.33    day C: 3 -> 0.75    day D: 6 -> 0.86

Slot 2, for a positive song. "day D" and "day C" have survived. After "day" the words are "joy" and "grey".
After D the notes are C and D, and after C they are E and C.

    day D, joy C: 54    day D, joy D: 108    day C, joy E: 135    day C, joy C: 27    with "grey": under 4

So the song is "day joy" on C E, from the beam that was second. A search of one beam ends on D D.

Slot 2, for a negative song. "grey C" and "grey D" have survived. After "grey" the words are "day" and "grey",
and the lowest odds are those of "grey C, grey C": 1/16.
"""

from math import prod
from random import Random
from threading import Event

import numpy as np
import pytest

from slmg_hf.composing.planning import plan_song
from slmg_hf.lyrics.outline import outline_song
from slmg_hf.music.steps import PITCHES, SPANS
from slmg_hf.request import Request, SearchSettings
from slmg_hf.search.beam_search import SentimentalBeamSearch
from slmg_hf.search.beams import Beams
from slmg_hf.search.ranking import SamplingRule, ThesisRule
from slmg_hf.text.lexicon import SPECIAL_TOKENS, Lexicon

WORDS, NOTES = ("grey", "day", "joy"), {0: "C", 2: "D", 4: "E"}
LEXICON = Lexicon([*SPECIAL_TOKENS, *WORDS], {word: ["", word] for word in WORDS})
WORD_AFTER = {None: (0.5, 0.3, 0.2), "grey": (0.3, 0.6, 0.1), "day": (0.2, 0.1, 0.7), "joy": (0.4, 0.4, 0.2)}
NOTE_AFTER = {None: (0.6, 0.3, 0.1), "C": (0.3, 0.2, 0.5), "D": (0.5, 0.4, 0.1), "E": (0.3, 0.3, 0.4)}
FACTORS = {"grey": 1 / 4, "day": 3, "joy": 9, "C": 1, "D": 2, "E": 5}


def log_probs(size, places, probabilities):
    scores = np.full(size, -np.inf, np.float32)
    scores[places] = np.log(probabilities)
    return scores


class TableGenerator:
    """Every note is a quarter note on a syllable of its own, so only its pitch is chosen."""

    def start(self, beams):
        self.beams = beams

    def pieces(self):
        drafts = map(self.beams.draft, self.beams.rows)
        return [
            ([LEXICON.tokens[t] for t in each.tokens], [NOTES.get(p) for p in each.melody.pitches[:, 0]])
            for each in drafts
        ]

    def syllable_scores(self):
        tokens = [LEXICON.token_ids[word] for word in WORDS]
        lasts = [words[-1] if words and words[-1] in WORDS else None for words, _ in self.pieces()]
        return np.array([log_probs(len(LEXICON.tokens), tokens, WORD_AFTER[last]) for last in lasts])

    def gap_scores(self, beams, syllables):
        return np.tile(log_probs(len(SPANS), SPANS.index(12), 1), (*syllables.tokens.shape, 1))

    def rest_and_pitch_scores(self, beams, gaps):
        places = [PITCHES.index(pitch) for pitch in NOTES]
        lasts = [notes[-1] if notes else None for _, notes in self.pieces()]
        pitches = np.array([log_probs(len(PITCHES), places, NOTE_AFTER[last]) for last in lasts])
        rests = np.tile(log_probs(len(SPANS), 0, 1), (*gaps.shape, 1))
        return rests, np.tile(pitches[:, None, None], (1, *gaps.shape[1:], 1))

    def reorder(self, parents):
        pass

    def keep(self, survivors):
        pass

    def melisma_scores(self, beams):
        first_choices = (log_probs(size, 0, 1) for size in (len(SPANS), len(PITCHES), len(SPANS)))
        return [np.tile(scores, (len(beams.rows), 1)) for scores in first_choices]


class TableJudge:
    def __init__(self, generator):
        self.generator = generator

    def log_odds(self, syllables, notes):
        pieces, odds = self.generator.pieces(), np.zeros(notes.shape[:3])
        for row, i, j in np.ndindex(odds.shape):
            pair = syllables[row][i].plain, NOTES.get(PITCHES[notes[row, i, j, 2]])
            odds[row, i, j] = prod(FACTORS.get(each, 1) for each in (*pieces[row][0], *pieces[row][1], *pair))
        return np.log(odds)

    def reorder(self, parents):
        pass

    def keep(self, survivors):
        pass


def search_for(sentiment, rule=ThesisRule, seed=0, **settings):
    request = Request(sentiment=sentiment, syllables=2, seed=seed)
    plans = [plan_song(outline_song("", request, Random(0)), request, LEXICON)]
    settings, generator = SearchSettings(**{"b1": 2, "b2": 2, "b3": 2} | settings), TableGenerator()
    beams = Beams(plans, settings.b3)
    return SentimentalBeamSearch(beams, generator, TableJudge(generator), rule(plans, settings), LEXICON)


def song_of(search):
    [draft] = search.run(Event())
    return " ".join(
        [
            *(LEXICON.tokens[each] for each in draft.tokens),
            *(NOTES[each] for each in draft.melody.pitches[:, 0]),
        ]
    )


def test_the_four_steps_give_the_figures_of_the_first_slot():
    search = search_for("positive")
    search.generator.start(search.beams)
    syllables = search.offer_syllables()
    assert [each.plain for each in syllables.syllables[0]] == ["grey", "day"]
    notes = search.offer_notes(syllables)
    assert np.exp(notes.scores[0]) == pytest.approx(np.array([[0.6, 0.3], [0.6, 0.3]]))
    verdicts = search.judge_pairs(syllables, notes)
    assert np.exp(verdicts[0]) == pytest.approx(np.array([[1 / 5, 1 / 3], [3 / 4, 6 / 7]]))
    search.keep_best(syllables, notes, verdicts)
    search.beams.advance()
    assert search.generator.pieces() == [(["day"], ["D"]), (["day"], ["C"])]


@pytest.mark.parametrize(
    ("sentiment", "b3", "song"),
    [("positive", 2, "day joy C E"), ("positive", 1, "day joy D D"), ("negative", 2, "grey grey C C")],
)
def test_the_thesiss_rule_ends_on_the_song_that_was_worked_by_hand(sentiment, b3, song):
    assert song_of(search_for(sentiment, b3=b3)) == song


def test_with_no_sentiment_the_likeliest_song_wins():
    assert song_of(search_for(None)) == "grey day C E"  # 0.5 · 0.6 for its words, 0.6 · 0.5 for its notes


def test_our_rule_weighs_the_lyric_against_the_classifier():
    def lyrics(strength):
        searches = (
            search_for("negative", SamplingRule, seed, b1=3, b3=3, strength=strength) for seed in range(8)
        )
        return {song_of(search)[: -len(" C C")] for search in searches}

    assert lyrics(0) <= {"grey day", "day joy"}  # the two that are likely, with the last word counted twice
    assert lyrics(100) == {"grey grey"}


def test_our_rule_writes_notes_only_for_the_best_syllables():
    search = search_for("positive", SamplingRule, b1=3, b3=2, strength=100)
    search.generator.start(search.beams)
    search.rule.begin_slot(0)
    shortlisted = search.shortlist(search.offer_syllables())
    assert sorted(only.plain for [only] in shortlisted.syllables) == ["day", "joy"]
