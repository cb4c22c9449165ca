"""What is settled about a song before the search, and what the search makes of it.

Times are in ticks, and pitches count from the setting's home.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from slmg_hf.lyrics.outline import Outline
from slmg_hf.music.rhythm import SIXTEENTH
from slmg_hf.music.style import Setting
from slmg_hf.request import Request
from slmg_hf.song import SENTIMENT_SIGNS, Chord
from slmg_hf.text.lexicon import Syllable

LONGEST_COUNTDOWN = 16  # the models see no further than this to the end of a line
MOST_NOTES = 4  # on one syllable
MOOD_EDGES = (0.03, 0.2, 0.8, 0.97)  # they divide the probability of "positive" into moods 1 to 5
MOODS = len(MOOD_EDGES) + 2  # 0 is an unknown mood
NONE = -1
NO_PITCH = -128

# How a phrase ends: inside its section, or at the section's end, away from the tonic or on it. 0 is unknown.
INSIDE, AWAY, HOME = range(1, 4)
# How like an earlier phrase it is: not at all, in rhythm, in half its notes, or in nearly all. 0 is unknown.
NEW, SAME_RHYTHM, VARIED, SAME_TUNE = range(1, 5)
SECTIONS = ("verse", "pre-chorus", "chorus", "bridge")  # that the composer tells apart

SLOT = np.dtype(  # a syllable's place in the song
    [
        # For its words
        ("countdown", int),  # syllables left in the phrase, this one included
        ("opens", bool),  # the phrase
        ("rhymes_with", int),  # the slot that the end of this line answers, or NONE
        ("rhyme", int),  # or else the id of a rhyme that it should have, or 0
        ("is_answered", bool),
        ("accent", float),  # of a given tune here
        ("rests_after", bool),  # in that tune
        # What the composer is told of its phrase and section
        ("anchor", int),  # the bar line nearest to the phrase's first note
        ("bars", int),  # that the phrase fills from there
        ("phrase", int),  # which of its section's it is, from 0
        ("ending", int),
        ("section", int),  # counts from 1 through SECTIONS; 0 is unknown
        ("register", int),  # the section's middle pitch
        ("compass", int),  # semitones from its lowest pitch to its highest; 0 is unknown
        ("likeness", int),
        ("recalls", int),  # the first slot of that earlier phrase
        ("recalled_length", int),  # its slots, or 0 if this phrase recalls none
        ("shift", int),  # from its anchor to this one's
        # For the rules
        ("earliest", int),  # onset
        ("latest", int),
        ("grid", int),  # its onsets are multiples of this
        ("ends_song", bool),  # and so takes the tonic
        ("twin", int),  # the slot of the recalled phrase whose notes this one takes, or NONE
        ("is_hook", bool),  # then it takes them exactly
        ("is_refitted", bool),  # it takes that phrase's pitches, though the syllables are more or fewer
        ("avoids", int),  # the pitch of a note that is rewritten, or NO_PITCH
    ]
)


def empty_slots(*shape: int) -> np.ndarray:
    slots = np.zeros(shape, SLOT)
    slots["rhymes_with"] = slots["twin"] = NONE
    slots["avoids"], slots["grid"] = NO_PITCH, SIXTEENTH
    return slots


def section_id(name: str) -> int:
    name = "chorus" if name == "refrain" else name
    return 1 + SECTIONS.index(name) if name in SECTIONS else 0


class Phrase(NamedTuple):
    """What is sung in one breath."""

    first: int  # slot
    length: int

    @property
    def slots(self) -> slice:
        return slice(self.first, self.first + self.length)

    @property
    def last(self) -> int:
        return self.first + self.length - 1


def recall(slots: np.ndarray, phrase: Phrase, earlier: Phrase, likeness: int) -> None:
    own = slots[phrase.slots]
    own["likeness"], own["recalls"], own["recalled_length"] = likeness, earlier.first, earlier.length
    own["shift"] = own["anchor"] - slots["anchor"][earlier.first]


@dataclass
class Melody:
    """The notes of each slot. Where a syllable has fewer than MOST_NOTES, its last fills the other places."""

    onsets: np.ndarray  # [..., slots, MOST_NOTES]: NONE for a slot that has no notes yet
    pitches: np.ndarray
    rests: np.ndarray  # [..., slots]: the silence before the slot's first note
    lengths: np.ndarray  # of its last note. Inside a stanza, the next slot's rest settles that

    @classmethod
    def empty(cls, *shape: int) -> Melody:
        notes = (*shape, MOST_NOTES)
        return cls(np.full(notes, NONE), np.zeros(notes, int), np.zeros(shape, int), np.zeros(shape, int))

    def __getitem__(self, index: Any) -> Melody:
        return Melody(self.onsets[index], self.pitches[index], self.rests[index], self.lengths[index])

    def __setitem__(self, index: Any, other: Melody) -> None:
        self.onsets[index], self.pitches[index] = other.onsets, other.pitches
        self.rests[index], self.lengths[index] = other.rests, other.lengths


@dataclass(frozen=True, eq=False)
class Plan:
    request: Request
    outline: Outline
    setting: Setting
    syllables: tuple[Syllable | None, ...]  # None leaves one to the search
    slots: np.ndarray
    chords: tuple[Chord, ...]  # under the slots
    given: Melody  # the notes that are kept as they are
    bounds: tuple[int, ...] = ()  # the bar line at which each stanza starts, and that at which the last ends
    has_bars: bool = True  # False asks the decoder for the free rhythm of Yu's corpus
    typed_chords: tuple[Chord, ...] = ()  # one for each that the outline's stanzas have

    @property
    def sentiment_sign(self) -> int:
        """1 or -1 if the search steers towards a sentiment, and else 0."""
        return SENTIMENT_SIGNS[self.request.sentiment]


class Draft(NamedTuple):
    """A finished song: for each slot its syllable's token and word, and its notes."""

    tokens: np.ndarray
    words: np.ndarray
    melody: Melody
