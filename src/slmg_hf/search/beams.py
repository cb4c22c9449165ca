"""The songs in progress. A row is one beam of one song, and all rows are at the same slot.

A slot is filled in four moves. `look_back` works out what its notes depend on, `take` gives each row a
syllable and its first note, `add_note` any further notes on that syllable, and `advance` goes on.
"""

from collections.abc import Sequence

import numpy as np

from slmg_hf.composing.cues import Charts, Context
from slmg_hf.composing.plan import NONE, Draft, Melody, Plan
from slmg_hf.copy_filter import NOTE_RUN
from slmg_hf.lyrics.word_rules import MEMORY
from slmg_hf.music.rhythm import EIGHTH
from slmg_hf.music.steps import LONG_GAP, PITCHES, SPANS, step_indices
from slmg_hf.search.offers import NoteOffers, Survivors, SyllableOffers
from slmg_hf.text.lexicon import NO_STRESS, PAD_ID, Syllable

GAPS = np.array(SPANS)
TOKEN, WORD, RHYME, ACCENT = range(4)  # what the history keeps of each slot's syllable
_FILLER = Syllable(PAD_ID)  # for a song that is shorter than others in its batch
_EARSHOT = 64  # slots: the composer learnt from passages of this length


def _is_out_of_earshot(plans: Sequence[Plan], length: int) -> np.ndarray:
    """[length]: whether a slot is wholly given in every song, and so are all that soon follow it.

    Such a slot needs no model, so a line is rewritten as quickly in a long song as in a short one.
    """
    is_open = np.zeros(length, bool)
    for plan in plans:
        has_no_syllable = np.array([syllable is None for syllable in plan.syllables])
        is_open[: len(plan.slots)] |= has_no_syllable | (plan.given.onsets[:, 0] == NONE)
    return np.array([not is_open[at : at + _EARSHOT + 1].any() for at in range(length)])


class Beams:
    def __init__(self, plans: Sequence[Plan], width: int) -> None:
        self.plans = [plan for plan in plans for _ in range(width)]
        self.songs, self.width = len(plans), width
        self.sentiment_signs = np.repeat([plan.sentiment_sign for plan in plans], width)
        self.rows = np.arange(len(self.plans))
        self.charts, self.song_of_row = Charts(plans), self.rows // width
        self.at, self.length = 0, max(len(plan.slots) for plan in plans)
        self.is_out_of_earshot = _is_out_of_earshot(plans, self.length)
        self.history = np.zeros((len(self.rows), self.length, ACCENT + 1), np.int64)
        self.melody = Melody.empty(len(self.rows), self.length)
        self.last_steps = np.full((len(self.rows), 3), NONE)  # of the last syllable's first note, as indices
        self.pitches: list[tuple[int, ...]] = [()] * len(self.rows)  # the latest, melismas included
        self.words: list[tuple[str, ...]] = [()] * len(self.rows)  # the latest, in plain spelling
        self.begun: list[tuple[int, ...]] = [()] * len(self.rows)  # the tokens of an unfinished word
        self._look_ahead()

    def _look_ahead(self) -> None:
        """What the search and several of the rules ask about the slot that comes now."""
        at, songs = self.at, self.song_of_row
        self.slot, self.next_slot = (self.charts.slots[songs, min(n, self.length)] for n in (at, at + 1))
        self.given = [plan.syllables[at] if at < len(plan.slots) else _FILLER for plan in self.plans]
        self.has_given_notes = self.charts.given.onsets[songs, at, 0] != NONE
        self.ends_line = self.slot["countdown"] == 1

    def look_back(self) -> None:
        """What the choice of this slot's notes needs to know of each row's past."""
        songs = self.song_of_row
        self.context = Context(self.charts, songs, np.full_like(songs, self.at), self.melody, self.rows)
        self.word_is_begun = self.last(WORD) == NONE
        self.notes_so_far = 0  # on this slot's syllable
        self._count_from(self.context.origin)

    def _count_from(self, origin: np.ndarray) -> None:
        self.origin = origin
        self.landings = self.onsets(GAPS)  # [rows, gaps]

    def last(self, field: int) -> np.ndarray:
        return self.history[:, max(0, self.at - 1), field]

    def onsets(self, gaps: np.ndarray) -> np.ndarray:
        """[rows, n]: where notes begin after these gaps. After a long gap, that is on an eighth note."""
        onsets = self.origin[:, None] + gaps
        return onsets - onsets % EIGHTH * (gaps >= LONG_GAP)

    def given_steps(self) -> np.ndarray:
        """[rows, 3]: the indices of the gap, rest and pitch nearest to the note that the plan gives here."""
        given = self.charts.given[self.song_of_row, self.at]
        gaps = np.maximum(0, given.onsets[:, 0] - self.origin)
        return step_indices(gaps, given.rests, given.pitches[:, 0], self.context.bar[:, 0])

    def twins(self) -> Melody:
        """[rows]: the notes of each row's twin slot, moved to this phrase."""
        twins = self.melody[self.rows, self.slot["twin"]]
        twins.onsets += self.slot["shift"][:, None]
        return twins

    def finished_rows(self) -> list[int]:
        """The best row of each song whose last slot has just been filled."""
        return [row for row in range(0, len(self.plans), self.width) if len(self.plans[row].slots) == self.at]

    def take(self, survivors: Survivors, syllables: SyllableOffers, notes: NoteOffers) -> None:
        """Each row becomes its parent, with one of the parent's offers."""
        parents, chosen = survivors.parents, (survivors.parents, survivors.syllables)
        steps = notes.notes[survivors]
        onsets, accents = self.landings[parents, steps[:, 0]], syllables.accents(self.word_is_begun)[chosen]
        self.reorder(parents)
        pairs = zip(parents.tolist(), survivors.syllables.tolist(), strict=True)
        self.take_syllables(
            [syllables.syllables[row][at] for row, at in pairs], syllables.ends_word[chosen], accents
        )
        self.take_steps(steps, onsets)

    def reorder(self, parents: np.ndarray) -> None:
        """Each row takes the past of its parent."""
        self.parents, self.last_steps, done = parents, self.last_steps[parents], slice(self.at)
        self.history[:, done], self.melody[:, done] = self.history[parents, done], self.melody[parents, done]
        self.pitches, self.words, self.begun = (
            [each[parent] for parent in parents.tolist()] for each in (self.pitches, self.words, self.begun)
        )

    def take_syllables(
        self, syllables: Sequence[Syllable], ends_word: np.ndarray, accents: np.ndarray
    ) -> None:
        tokens, stresses, words, rhymes = np.array([each[:4] for each in syllables]).T
        self.history[:, self.at] = np.array([tokens, np.where(ends_word, words, NONE), rhymes, accents]).T
        for row, syllable in enumerate(syllables):
            self.begun[row] = () if ends_word[row] else (*self.begun[row], syllable.token)
            if syllable.plain:
                self.words[row] = (*self.words[row][1 - MEMORY :], syllable.plain)
        # A melisma is written only on a word, and only in bars.
        self.may_go_on = (
            (stresses != NO_STRESS) & self.charts.has_bars[self.song_of_row] & ~self.has_given_notes
        )

    def take_steps(self, steps: np.ndarray, onsets: np.ndarray) -> None:
        """`steps` is [rows, 3]: the indices of the gap, rest and pitch of each syllable's first note."""
        self.last_steps, self.sung = steps, self.melody[:, self.at]  # a view
        is_after_interlude = self.context.is_fresh & (self.at > 0)  # which the decoder does not see
        self.sung.rests[:] = np.where(is_after_interlude, self.context.bar[:, 0] - EIGHTH, GAPS[steps[:, 1]])
        self.add_note(~self.has_given_notes, onsets, steps[:, 2] + PITCHES[0])
        for row in np.flatnonzero(self.has_given_notes).tolist():
            self.sung[row] = given = self.charts.given[self.song_of_row[row], self.at]
            self._remember(row, *given.pitches[: len(set(given.onsets.tolist()))].tolist())

    def add_note(self, is_sung: np.ndarray, onsets: np.ndarray, pitches: np.ndarray) -> None:
        """Put one more note on the syllable of the rows where `is_sung`."""
        rest_of_syllable = is_sung, slice(self.notes_so_far, None)
        self.sung.onsets[rest_of_syllable] = onsets[is_sung, None]
        self.sung.pitches[rest_of_syllable] = pitches[is_sung, None]
        for row in np.flatnonzero(is_sung).tolist():
            self._remember(row, int(pitches[row]))
        self.notes_so_far += 1
        self._count_from(self.sung.onsets[:, -1].copy())

    def _remember(self, row: int, *pitches: int) -> None:
        self.pitches[row] = (*self.pitches[row], *pitches)[-NOTE_RUN:]

    def advance(self) -> None:
        self.at += 1
        self._look_ahead()

    def draft(self, row: int) -> Draft:
        done = row, np.arange(self.at)
        return Draft(self.history[done][:, TOKEN], self.history[done][:, WORD], self.melody[done])
