"""Which note of the melody each syllable is on. A MIDI file gives only their times, in quarter notes."""

import math
from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from statistics import median

from slmg_hf.formats.midi.lyrics import TimedSyllable
from slmg_hf.formats.reading import Sung

TOGETHER = 0.07  # between the notes of one chord
NEAR = 0.3  # between a syllable and its note
_FAR = 1.0  # between a syllable and a note that no other syllable wants
_LONGEST_LAG = 0.5
_SHORTEST_HEAD, _SHORTEST_TAIL = 0.2, 0.1  # the parts of a note that a syllable divides
_LONG_RUN = 12  # notes without a syllable
# The voice has stopped after a long rest. Before a long run a short rest shows it, or a long last note.
_LONG_REST, _SHORT_REST, _LAST_NOTE = 1.9, 0.9, 1.5


def _nearest(time: float, times: Sequence[float]) -> int:
    at = bisect_left(times, time)
    return at - 1 if at == len(times) or (at and time - times[at - 1] < times[at] - time) else at


def distance_to(time: float, times: Sequence[float]) -> float:
    return abs(times[_nearest(time, times)] - time) if times else math.inf


def usual_lag(times: Sequence[float], onsets: Sequence[float]) -> float:
    """Karaoke files often show every syllable a little before it is sung."""
    lag = median(onsets[_nearest(time, onsets)] - time for time in times)
    return lag if abs(lag) <= _LONGEST_LAG else 0.0


def underlay(line: list[Sung], syllables: Sequence[TimedSyllable], notices: list[str]) -> list[Sung]:
    """Put each syllable on its note. One that comes in the middle of a long note divides it."""
    onsets = [note.start for note in line]
    lag = usual_lag([each.time for each in syllables], onsets)
    sung: dict[float, Sung] = {note.start: note for note in line}
    taken, last = -1, None  # the latest note that has a syllable: its index, and it with its text
    lost, word, new_line = 0, False, False  # a syllable that is lost passes on what it starts
    for syllable, after in zip(syllables, [*syllables[1:], None], strict=True):
        time = syllable.time + lag
        word |= syllable.starts_word
        new_line |= syllable.starts_line
        at = max(_nearest(time, onsets), taken + 1)
        distance = abs(onsets[at] - time) if at < len(line) else math.inf
        # The next syllable has the better claim to this note if it is nearer.
        claimed = after is not None and at < len(line) and abs(onsets[at] - after.time - lag) < distance
        if claimed and at > taken + 1 and abs(onsets[at - 1] - time) < _FAR:
            at, distance, claimed = at - 1, abs(onsets[at - 1] - time), False
        under = bisect_left(onsets, time) - 1
        held = last if under == taken else line[under] if under > taken else None
        if distance <= NEAR or (distance < _FAR and not claimed and not (last and time - last.start < NEAR)):
            taken, note = at, line[at]
        elif held and held.start + _SHORTEST_HEAD < time < held.start + held.duration - _SHORTEST_TAIL:
            sung[held.start] = replace(held, duration=time - held.start)
            taken, note = under, Sung("", held.pitch, time, held.start + held.duration - time)
        elif last and time - last.start < _FAR + last.duration and not new_line:  # it shares that note
            last = sung[last.start] = replace(last, text=last.text + " " * word + syllable.text)
            word = False
            continue
        else:
            lost += 1
            continue
        last = sung[note.start] = replace(note, text=syllable.text, starts_word=word, starts_line=new_line)
        word = new_line = False
    notices += [f"left out {lost} lyric events that have no note"] * bool(lost)
    return sorted(sung.values(), key=lambda note: note.start)


def without_interludes(line: list[Sung], holds: Sequence[float], notices: list[str]) -> list[Sung]:
    """Drop what the melody's instrument plays before, between and after the words."""
    kept: list[Sung] = []
    firsts = [at for at, note in enumerate(line) if note.text]
    for first, end in pairwise([*firsts, len(line)]):
        kept.append(line[first])
        within_word = end < len(line) and not (line[end].starts_word or line[end].starts_line)
        for at in range(first + 1, end):
            before, note = line[at - 1 : at + 1]
            rest, is_long = note.start - before.start - before.duration, end - at > _LONG_RUN
            ends_song = end == len(line) and before.duration >= _LAST_NOTE
            pauses = rest >= _LONG_REST or (is_long and (rest >= _SHORT_REST or ends_song))
            if pauses and not within_word and distance_to(note.start, holds) > TOGETHER:
                break
            kept.append(note)
    if dropped := len(line) - len(kept):
        notices.append(f"left out {dropped} notes of the melody's track that have no words")
    return kept
