"""How a singer times a phrase and moves between its pitches. Times here are in seconds."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from slmg_hf.render.singing.speech import Speech
from slmg_hf.render.singing.syllables import Syllable
from slmg_hf.render.singing.vocoder import STEP, Frames

_SHORTEST_BREATH = 0.25  # a shorter rest is sung through
_LONGEST_PHRASE = 32  # syllables
_MOST_CONSONANT = 0.55  # of the time from one vowel to the next
_HELD = 0.01  # the spoken time, either side of a vowel's heart, that is drawn out
_GLIDE = 0.06
_VIBRATO_RATE, _VIBRATO_DEPTH = 5.5, 0.18  # hertz, semitones


def phrases_of(syllables: Sequence[Syllable], beat: float) -> list[list[Syllable]]:
    """What is sung in one breath. `beat` is the length of a quarter note."""
    phrases = [[syllables[0]]]
    for before, syllable in pairwise(syllables):
        last, note = before.notes[-1], syllable.notes[0]
        rest = (note.start - last.end) * beat
        breathes = rest >= _SHORTEST_BREATH * (1 if before.ends_word else 3) or note.line != last.line
        if breathes or len(phrases[-1]) >= _LONGEST_PHRASE:
            phrases.append([])
        phrases[-1].append(syllable)
    return phrases


def hearts(speech: Speech, frames: Frames) -> np.ndarray:
    """The frame at which each vowel is fullest: loud, voiced, and near the middle of its steady part."""
    fullness = np.log(frames.power[:, 14:160].sum(1)) + 3 * frames.voicing
    found = []
    for start, end, _ in speech.vowels / STEP:
        places = np.arange(int(start) + 1, int(end))
        found.append(places[np.argmax(fullness[places] - 6 * ((places - places.mean()) / len(places)) ** 2)])
    return np.array(found)


def time_map(speech: Speech, held: np.ndarray, onsets: Sequence[float], end: float) -> np.ndarray:
    """Rows of a sung time and the spoken time that sounds then.

    A vowel starts on its note, so consonants come early. They keep their pace where there is room.
    """
    lead = min(speech.vowels[0, 0], 0.2)
    starts = [max(onsets[0], min(lead / 2, ([*onsets, end][1] - onsets[0]) / 3)), *onsets[1:], end]
    rows = [(max(0.0, starts[0] - lead), speech.vowels[0, 0] - lead)]
    following = [*speech.vowels[1:, 0], speech.end]
    for (start, stop), (first, _, last), heart, after in zip(
        pairwise(starts), speech.vowels, held, following, strict=True
    ):
        release = stop - min(after - last, _MOST_CONSONANT * (stop - start))
        pace = min(1.2, (release - start) / (last - first))
        early, late = max(first, heart - _HELD), min(last, heart + _HELD)
        rows += [(start, first), (start + (early - first) * pace, early)]
        rows += [(release - (last - late) * pace, late), (release, last)]
    return np.array([*rows, (end, speech.end)])


def pitch_curve(phrase: Sequence[Syllable], beat: float, times: np.ndarray) -> np.ndarray:
    """MIDI pitches: each is reached as its note begins, and a long one gains a little vibrato."""
    notes = [note for syllable in phrase for note in syllable.notes]
    starts, pitches = np.array([(note.start * beat, note.pitch) for note in notes]).T
    reach = round(_GLIDE / 2 / STEP)
    glide = np.hanning(2 * reach + 3)[1:-1]
    now = np.maximum(0, np.searchsorted(starts, times + _GLIDE / 3) - 1)
    age = times - starts[now]
    vibrato = _VIBRATO_DEPTH * np.clip((age - 0.25) / 0.4, 0, 1) * np.sin(2 * np.pi * _VIBRATO_RATE * age)
    return np.convolve(np.pad(pitches[now] + vibrato, reach, "edge"), glide / glide.sum(), "valid")
