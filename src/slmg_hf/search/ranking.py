"""The ranking rules: which candidates a beam offers, and which beams survive.

`ThesisRule` is that of section 4.4. It asks only the classifier, so a song soon stops making sense.
`SamplingRule` is ours, and the default.
"""

from collections.abc import Callable, Sequence
from typing import Protocol

import numpy as np

from slmg_hf.composing.plan import MOST_NOTES, Plan
from slmg_hf.lyrics.word_rules import last_word_extra
from slmg_hf.music.steps import PITCHES, SPANS
from slmg_hf.request import SearchSettings
from slmg_hf.runtime.scores import TOP_K, best, gumbel, log_total, sample_best
from slmg_hf.search.offers import NoteOffers, Shortlist, Survivors, SyllableOffers

# A note's gap is chosen first. Given gaps [rows, b1, n], this gives the scores of the rests, [rows, b1, n,
# rests], and those of the pitches, [rows, b1, n, pitches].
AfterGaps = Callable[[np.ndarray], tuple[np.ndarray, np.ndarray]]

_NOTE_WEIGHT = 0.3  # of how well the notes could keep the rules, beside the lyric's log-probability
_SAY_ON_NOTES = 0.25  # of the strength. With all of it, the classifier and not the composer writes the tune
_MELISMA_PICKS = 3 * (MOST_NOTES - 1)  # a length, a gap and a pitch after each note but the last
_GROWTH = 24  # chosen syllables over which guidance grows, or it would force a strong word in at once
_TIE_BREAK = 2e-5  # nats by which the earlier of two equal beams wins, or else rounding would choose
_HASH_FACTOR = 6_364_136_223_846_793_005  # a large odd number


class RankingRule(Protocol):
    """One is made for each search, since it keeps the beams' scores. Each song has b3 rows in turn."""

    asks_classifier: bool
    tells_generator: bool  # the sentiment, unless the user says otherwise
    scores: np.ndarray  # [rows]: minus infinity for a row that holds no beam

    def begin_slot(self, at: int) -> None:
        """The search has come to this slot."""

    def pick_syllables(self, scores: np.ndarray) -> np.ndarray:
        """[rows, b1]: tokens, from the scores of the whole vocabulary."""

    def line_end_extra(self, log_probs: np.ndarray) -> np.ndarray:
        """What syllables gain or lose for being the last of their line."""

    def pick_shortlist(self, syllables: SyllableOffers, judge: Callable[[], np.ndarray]) -> Shortlist | None:
        """The offers that get notes, or None for all. `judge` gives log p(sentiment) of each: [rows, b1]."""

    def pick_notes(self, gap_scores: np.ndarray, after_gaps: AfterGaps) -> NoteOffers:
        """b2 notes for each syllable. `gap_scores` is [rows, b1, gaps]."""

    def pick_survivors(self, syllables: SyllableOffers, notes: NoteOffers, verdicts: np.ndarray) -> Survivors:
        """b3 pairs for each song, its best first. `verdicts` is [rows, b1, b2]: log p(sentiment)."""

    def pick_one(self, scores: np.ndarray) -> np.ndarray:
        """[rows]: a part of a melisma's note, which is not searched for. `scores` is [rows, choices]."""


def _best_first(ranks: np.ndarray, songs: int) -> np.ndarray:
    """[songs, a song's candidates]: their places in the flattened `ranks`, each song's best first."""
    by_song = ranks.reshape(songs, -1)
    first_places = np.arange(songs)[:, None] * by_song.shape[1]
    return first_places + (-by_song).argsort(kind="stable")


class ThesisRule:
    """Offers the likeliest candidates, and ranks them by the classifier alone.

    A song that the classifier does not guide is ranked by its probability, as in any beam search.
    """

    asks_classifier, tells_generator = True, False

    def __init__(self, plans: Sequence[Plan], settings: SearchSettings) -> None:
        self.settings, self.songs = settings, len(plans)
        self.is_guided = np.repeat([plan.sentiment_sign != 0 for plan in plans], settings.b3)
        # A song starts with one beam, since several would all offer the same.
        is_first_beam = np.tile(np.arange(settings.b3) == 0, len(plans))
        self.scores = np.where(is_first_beam, 0.0, -np.inf)

    def begin_slot(self, at: int) -> None:
        """The rule is the same at every slot."""

    def pick_syllables(self, scores: np.ndarray) -> np.ndarray:
        return best(scores, self.settings.b1)[1]

    def line_end_extra(self, log_probs: np.ndarray) -> np.ndarray:
        return np.zeros_like(log_probs)

    def pick_shortlist(self, syllables: SyllableOffers, judge: Callable[[], np.ndarray]) -> None:
        """Every syllable gets notes."""

    def pick_notes(self, gap_scores: np.ndarray, after_gaps: AfterGaps) -> NoteOffers:
        rows, b1, gaps = gap_scores.shape
        rests, pitches = after_gaps(np.tile(np.arange(gaps), (rows, b1, 1)))
        # [rows, b1, gaps, rests, pitches]: the log-probability of every note
        joint = gap_scores[..., None, None] + rests[..., None] + pitches[..., None, :]
        scores, top = best(joint.reshape(rows, b1, -1), self.settings.b2)
        return NoteOffers(np.stack(np.unravel_index(top, joint.shape[2:]), -1), scores)

    def pick_survivors(self, syllables: SyllableOffers, notes: NoteOffers, verdicts: np.ndarray) -> Survivors:
        scores = (self.scores[:, None] + syllables.scores)[..., None] + notes.scores  # [rows, b1, b2]
        ranks = np.where(self.is_guided[:, None, None] & np.isfinite(scores), verdicts, scores)
        winners = _best_first(ranks, self.songs)[:, : self.settings.b3]
        survivors = Survivors(*np.unravel_index(winners.ravel(), ranks.shape))
        self.scores = scores[survivors]
        return survivors

    def pick_one(self, scores: np.ndarray) -> np.ndarray:
        return scores.argmax(-1)


class SamplingRule:
    """Samples the candidates, and ranks them by log p(lyric) + strength · log p(sentiment).

    It shortlists, so each row has only one syllable by the time that it gets notes.

    A note's own probability counts through its being sampled: counting it again makes tunes drone. So a note
    adds only how much of the decoder's probability the rules left.
    """

    def __init__(self, plans: Sequence[Plan], settings: SearchSettings) -> None:
        self.settings, self.songs = settings, len(plans)
        self.asks_classifier = self.tells_generator = settings.strength > 0
        self.randoms = [np.random.default_rng(plan.request.seed) for plan in plans]
        self.rows = np.arange(len(plans) * settings.b3)
        self.scores = np.zeros(len(self.rows))
        self.lyric_hashes = self.rows // settings.b3  # equal where a song's beams have the same words
        self.handicaps = _TIE_BREAK * (self.rows % settings.b3)
        length = max(len(plan.slots) for plan in plans)
        growth = np.repeat([_guidance_growth(plan, length) for plan in plans], settings.b3, axis=0)
        self.strengths = settings.strength * growth  # [rows, slots]

    def begin_slot(self, at: int) -> None:
        """Each song draws as much noise at every slot, so the others in its batch do not change it."""
        b2, b3 = self.settings.b2, self.settings.b3
        self.strength = self.strengths[:, at]
        for_a_note = (1, b2, len(SPANS)), (1, b2, len(SPANS)), (1, b2, len(PITCHES))
        shapes = (TOP_K,), *for_a_note, (b2,), (_MELISMA_PICKS, len(PITCHES))
        self.syllable_noise, *self.note_noise, self.pair_noise, melismas = gumbel(self.randoms, b3, shapes)
        self.melisma_noise = iter(melismas.swapaxes(0, 1))

    def pick_syllables(self, scores: np.ndarray) -> np.ndarray:
        return sample_best(scores, self.settings.b1, self.settings.temperature, self.syllable_noise)

    def line_end_extra(self, log_probs: np.ndarray) -> np.ndarray:
        return last_word_extra(log_probs)

    def pick_shortlist(self, syllables: SyllableOffers, judge: Callable[[], np.ndarray]) -> Shortlist:
        ranks = (self.scores - self.handicaps)[:, None] + syllables.scores + self.strength[:, None] * judge()
        hashes = self.lyric_hashes[:, None] * _HASH_FACTOR + syllables.tokens  # [rows, b1]
        best_first = _best_first(ranks, self.songs)
        winners = _shortlisted(best_first, hashes.ravel(), np.isfinite(ranks).ravel(), self.settings.b3)
        shortlist = Shortlist(*np.divmod(winners, ranks.shape[1]))
        self.scores, self.lyric_hashes = self.scores[shortlist.parents], self.lyric_hashes[shortlist.parents]
        return shortlist

    def pick_notes(self, gap_scores: np.ndarray, after_gaps: AfterGaps) -> NoteOffers:
        gap_noise, rest_noise, pitch_noise = self.note_noise
        gaps = (gap_scores[:, :, None] + gap_noise).argmax(-1)  # [rows, 1, b2]
        rest_scores, pitch_scores = after_gaps(gaps)
        rests, pitches = (rest_scores + rest_noise).argmax(-1), (pitch_scores + pitch_noise).argmax(-1)
        left_by_rules = log_total(gap_scores)[..., None] + log_total(pitch_scores)
        return NoteOffers(np.stack([gaps, rests, pitches], -1), left_by_rules)

    def pick_survivors(self, syllables: SyllableOffers, notes: NoteOffers, verdicts: np.ndarray) -> Survivors:
        """Every row survives, with one note that is sampled by how the classifier and the rules like it."""
        liking = _SAY_ON_NOTES * self.settings.strength * verdicts + notes.scores
        picks = (liking[:, 0] + self.pair_noise).argmax(-1)  # [rows]
        picked = self.rows, 0, picks
        scores = self.scores + syllables.scores[:, 0] + _NOTE_WEIGHT * notes.scores[picked]
        parents = _best_first(scores + self.strength * verdicts[picked] - self.handicaps, self.songs).ravel()
        self.scores = scores[parents]
        self.lyric_hashes = (self.lyric_hashes * _HASH_FACTOR + syllables.tokens[:, 0])[parents]
        return Survivors(parents, np.zeros_like(parents), picks[parents])

    def pick_one(self, scores: np.ndarray) -> np.ndarray:
        return (scores + next(self.melisma_noise)[:, : scores.shape[1]]).argmax(-1)


def _guidance_growth(plan: Plan, length: int) -> np.ndarray:
    """[length]: the share of the strength at each slot. It grows with each syllable that the search picks."""
    is_free = np.zeros(length, bool)
    is_free[: len(plan.syllables)] = [syllable is None for syllable in plan.syllables]
    chosen = is_free.cumsum()
    return np.minimum(1, chosen / chosen[-1].clip(1, _GROWTH))


def _shortlisted(best_first: np.ndarray, lyrics: np.ndarray, is_possible: np.ndarray, b3: int) -> np.ndarray:
    """[rows]: b3 offers of each song. `lyrics` has a hash of each offer's words.

    Beams that differ only in their notes would soon crowd out all other words, so the best offer with each
    lyric goes before the rest. The winners stay in the order of their rows. A song whose syllable is given
    then goes on just as if it had been searched alone, with no shortlist.
    """
    hashes, possible = lyrics.tolist(), is_possible.tolist()
    winners = []
    for offers in best_first.tolist():
        best_of_lyric = {hashes[offer]: offer for offer in reversed(offers)}
        offers.sort(key=lambda offer: (not possible[offer], best_of_lyric[hashes[offer]] != offer))
        winners += sorted(offers[:b3], key=lambda offer: (not possible[offer], offer))
    return np.array(winners)
