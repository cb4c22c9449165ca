"""A melody divided into breaths, and the timing of each one's sounds. Times here are in seconds."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from slmg_hf.arranging import Passage
from slmg_hf.render.singing.speech import WORD_END, Speech
from slmg_hf.render.singing.syllables import SungSyllable, syllables_of
from slmg_hf.render.singing.vocoder import STEP, Frames
from slmg_hf.song import Song

_SHORTEST_REST, _SHORTEST_REST_IN_WORD = 0.25, 0.75  # a shorter one is sung through
_BREATHING = 0.35  # that a phrase leaves for the next one's breath and first consonants
_LEAST_HELD = 0.7  # of a phrase's last note, however soon the next phrase comes
_AMPLE_REST = 0.7  # a longer one changes nothing
_LONGEST_PHRASE = 32  # syllables
_LONGEST_LEAD = 0.2  # of the consonants before a phrase's first vowel
_MOST_CONSONANT = 0.55  # of a syllable's last note
# A vowel's heart is the moment at which it is fullest. That is what a long note draws out.
_HELD = 0.012  # the spoken time, either side of the heart, that is drawn out
_OPENING, _CLOSING = 1.2, 1.6  # at most so many times slower than speech, into and out of a vowel
_HEART, _DIPHTHONG_HEART = 0.5, 0.42  # the share of its steady part at which a vowel is sought
_VOICED_WEIGHT, _PLACE_WEIGHT = 3, 6  # in that search, beside the logarithm of the power
_FORMANT_BINS = slice(14, 160)  # 300 to 3,400 Hz


class SungNote(NamedTuple):
    pitch: int
    start: float
    end: float
    is_slurred: bool  # it carries on the syllable before


@dataclass(frozen=True)
class Phrase:
    """What is sung in one breath. Its clock starts with its first note, so a returning phrase is equal."""

    phones: tuple[str, ...]  # with `WORD_END` after each word
    notes: tuple[SungNote, ...]  # each lasts until the next
    rest: float  # before it
    energy: float  # of its passage, from 0 to 1


def _breaths(syllables: Sequence[SungSyllable], beat: float) -> list[list[SungSyllable]]:
    groups = [[syllables[0]]]
    for before, syllable in pairwise(syllables):
        last, note = before.notes[-1], syllable.notes[0]
        rest = (note.start - last.end) * beat
        shortest = _SHORTEST_REST if before.ends_word else _SHORTEST_REST_IN_WORD
        breathes = rest >= shortest or note.line != last.line
        if breathes or len(groups[-1]) >= _LONGEST_PHRASE:
            groups.append([])
        groups[-1].append(syllable)
    return groups


def phrases_of(song: Song, passages: Sequence[Passage]) -> Iterator[tuple[float, Phrase]]:
    """Each phrase, and when its first note comes."""
    beat, silent_from = 60 / song.tempo, 0.0
    groups = _breaths(syllables_of(song), beat)
    entries = [*(group[0].notes[0].start * beat for group in groups), np.inf]
    for group, (entry, next_entry) in zip(groups, pairwise(entries), strict=True):
        notes = [(note, note is not each.notes[0]) for each in group for note in each.notes]
        last, middle = notes[-1][0], notes[len(notes) // 2][0].start
        end = min(last.end * beat, next_entry - _BREATHING)
        end = max(end, (last.start + _LEAST_HELD * last.duration) * beat)
        times = [round(time - entry, 6) for time in (*(note.start * beat for note, _ in notes), end)]
        sung = tuple(
            SungNote(note.pitch, start, max(stop, start + STEP / 8), is_slurred)
            for (note, is_slurred), (start, stop) in zip(notes, pairwise(times), strict=True)
        )
        phones = tuple(phone for each in group for phone in (*each.phones, *WORD_END * each.ends_word))
        energy = next((each.energy for each in passages if middle < each.end), passages[-1].energy)
        yield entry, Phrase(phones, sung, round(min(entry - silent_from, _AMPLE_REST), 3), energy)
        silent_from = end


def hearts(speech: Speech, frames: Frames) -> np.ndarray:
    """The frame at which each vowel is fullest: loud, voiced, and before a diphthong starts to close."""
    fullness = np.log(frames.power[:, _FORMANT_BINS].sum(1)) + _VOICED_WEIGHT * frames.voicing
    found = []
    for (start, end, _), is_diphthong in zip(speech.vowels / STEP, speech.diphthongs, strict=True):
        places = np.arange(int(start) + 1, int(end))
        distances = np.linspace(0, 1, len(places)) - (_DIPHTHONG_HEART if is_diphthong else _HEART)
        found.append(places[np.argmax(fullness[places] - _PLACE_WEIGHT * distances**2)])
    return np.array(found)


def time_map(phrase: Phrase, speech: Speech, held: np.ndarray) -> np.ndarray:
    """Rows of a sung time and the spoken time that sounds then. The last but one ends the last vowel.

    A vowel starts on its note, so consonants come early. They keep their pace where there is room. Only
    the moment `held` in each vowel is drawn out, so a diphthong closes as its last note ends.
    """
    starts = [*(note.start for note in phrase.notes if not note.is_slurred), phrase.notes[-1].end]
    lead = min(speech.vowels[0, 0], _LONGEST_LEAD)
    starts[0] = min(max(0, lead / 2 - phrase.rest), starts[1] / 3)  # late, if its consonants have no room
    rows = [(max(-phrase.rest - STEP, starts[0] - lead), speech.vowels[0, 0] - lead)]
    following = [*speech.vowels[1:, 0], speech.end]
    for (start, stop), (first, _, last), heart, after in zip(
        pairwise(starts), speech.vowels, held, following, strict=True
    ):
        last_note = max([start, *(note.start for note in phrase.notes if note.start < stop)])
        release = stop - min(after - last, _MOST_CONSONANT * (stop - last_note))
        pace = (release - start) / (last - first)
        early, late = max(first, heart - _HELD), min(last, heart + _HELD)
        closing = min(pace, float(np.clip(pace / 3, _OPENING, _CLOSING)))
        rows += [(start, first), (start + (early - first) * min(pace, _OPENING), early)]
        rows += [(release - (last - late) * closing, late), (release, last)]
    return np.array([*rows, (starts[-1], speech.end)])
