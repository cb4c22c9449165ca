"""Which of a MIDI file's voices is sung."""

import math
import re
from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from statistics import fmean, median

from slmg_hf.formats.midi.conventions import DRUM_CHANNEL
from slmg_hf.formats.midi.events import Voice
from slmg_hf.formats.midi.lyrics import LyricTrack
from slmg_hf.formats.midi.underlay import NEAR, TOGETHER, distance_to, usual_lag
from slmg_hf.formats.reading import Sung
from slmg_hf.formats.word_breaks import UNMARKED_NOTICE

_MELODY_NAME = re.compile(r"(?i)melod|vocal|voice|voix|voz|\bvox|\bsing|cant[ou]|gesang|sopran|\btune|^lead$")
_LIKELY_NAME = re.compile(r"(?i)lead|solo|guide|right|treble")
_OTHER_NAME = re.compile(r"(?i)bass|drum|perc|chord|\bpad|harmon|back|\bbg|accomp|arp|counter|left|guitar")
_BASS_PROGRAMS = range(32, 40)  # of General MIDI
_LEAST_FIT = 0.3  # the share of a lyric's syllables that start with a note, if it belongs to that voice
_ONE_VOICE = 0.9  # the share of a track's notes that are on top, if it has no chords
# So many are compared, which bounds the time that a huge file takes.
_MOST_VOICES, _MOST_NOTES, _MOST_LYRICS, _MOST_SYLLABLES = 64, 1500, 16, 300


@dataclass(frozen=True)
class Choice:
    voice: int
    lyric: LyricTrack | None


def top_line(voice: Voice, resolution: float, sung_times: Sequence[float] = ()) -> list[Sung]:
    """The highest note of each chord, without those that move beneath a held one and have no syllable."""
    tops: list[Sung] = []
    for start, end, pitch in voice.notes:
        time, duration = start / resolution, max(1, end - start) / resolution
        if not tops or time - tops[-1].start >= min(TOGETHER, tops[-1].duration / 2):
            tops.append(Sung("", pitch, time, duration))
        elif pitch > tops[-1].pitch:
            tops[-1] = Sung("", pitch, tops[-1].start, duration)
    line = tops[:1]
    for note in tops[1:]:
        if not _is_beneath(note, line[-1]) or distance_to(note.start, sung_times) <= TOGETHER:
            line.append(note)
    if len(line) > _ONE_VOICE * len(voice.notes):  # one voice, whose notes overlap here and there
        return tops
    floor = median(note.pitch for note in line) - 12  # a left hand shows through the rests
    return [note for note in line if note.pitch >= floor or distance_to(note.start, sung_times) <= TOGETHER]


def _is_beneath(note: Sung, held: Sung) -> bool:
    """Whether a note moves under a held one, and does not just overlap its end, as in legato."""
    overlap = held.start + held.duration - note.start
    return note.pitch < held.pitch and overlap > max(0.2, 0.6 * min(note.duration, held.duration))


def _tunefulness(voice: Voice, line: list[Sung], most_notes: int) -> float:
    """How like a sung melody a voice is by itself: about 1 for a likely one."""
    pitch = fmean(note.pitch for note in line)
    steps = [abs(b.pitch - a.pitch) for a, b in pairwise(line)]
    gaps = [b.start - a.start for a, b in pairwise(line)] or [1.0]
    named = 1.0 if _MELODY_NAME.search(voice.name) else 0.4 * bool(_LIKELY_NAME.search(voice.name))
    smoothness = sum((0 < step <= 4) - (step > 7) for step in steps) / (len(steps) + 8)
    evidence = (
        -0.6 if _OTHER_NAME.search(voice.name) else named,
        0.03 * (min(pitch, 76) - 60),  # high is better, up to a soprano's range
        -0.03 * max(0, pitch - 82),  # but not above it
        0.4 * len(line) / len(voice.notes),  # single notes, and not chords
        0.5 * smoothness,  # steps and thirds, and not leaps or repeated notes
        -0.4 * fmean(not 0.2 < gap < 3 for gap in gaps),  # neither runs nor long holds
        0.6 * min(0, math.log10(3 * len(line) / most_notes)),  # not far fewer notes than the busiest voice
        -0.5 * (voice.program in _BASS_PROGRAMS),
        -5.0 * (voice.channel == DRUM_CHANNEL),
    )
    return sum(evidence)


def _fit(lyric: LyricTrack, onsets: Sequence[float]) -> tuple[float, float]:
    """The share of the syllables that start with a note, and of the notes among them that have one."""
    times = sorted({each.time for each in lyric.syllables[:_MOST_SYLLABLES]})
    lag = usual_lag(times, onsets)
    hits = sum(max(0.0, 1 - distance_to(time + lag, onsets) / NEAR) for time in times)
    among = bisect_left(onsets, times[-1] + NEAR) - bisect_left(onsets, times[0] - NEAR)
    return hits / len(times) - 0.3 * abs(lag), min(1.0, hits / max(1, among))


def _lyric_score(lyric: LyricTrack, voice: Voice, longest: int) -> float:
    """How good a lyric is for a voice, whatever their times. `longest` is the most syllables in any."""
    evidence = (
        2 * min(0.7, len(lyric.syllables) / longest),  # it has most of the words
        0.3 * (lyric.track == voice.track),
        # These only choose between copies of the same words.
        0.02 * lyric.marks_lines,
        0.01 * (lyric.kind == "lyrics"),
        -0.03 * (UNMARKED_NOTICE in lyric.notices),
    )
    return sum(evidence)


def choose(
    voices: Sequence[Voice], lyrics: Sequence[LyricTrack], resolution: float, named: int | None
) -> Choice:
    """The voice and the words that go best together, or else the most tuneful voice."""
    candidates = range(len(voices)) if named is None else [named]
    candidates = sorted(candidates, key=lambda at: -len(voices[at].notes))[:_MOST_VOICES]
    lines = {
        at: top_line(replace(voices[at], notes=voices[at].notes[:_MOST_NOTES]), resolution)
        for at in candidates
    }
    most_notes = max(map(len, lines.values()))
    # Of voices that are alike, the earlier wins.
    tuneful = {at: _tunefulness(voices[at], line, most_notes) - 0.002 * at for at, line in lines.items()}
    lyrics = sorted(lyrics, key=lambda lyric: -len(lyric.syllables))[:_MOST_LYRICS]
    scores = []
    for at, line in lines.items():
        onsets = [note.start for note in line]
        for lyric in lyrics:
            syllables, notes = _fit(lyric, onsets)
            if syllables >= _LEAST_FIT and (voices[at].channel != DRUM_CHANNEL or len(lines) == 1):
                score = 2 * syllables + 0.6 * notes + 0.5 * tuneful[at]
                score += _lyric_score(lyric, voices[at], longest=len(lyrics[0].syllables))
                scores.append((score, Choice(at, lyric)))
    if scores:
        return max(scores, key=lambda scored: scored[0])[1]
    return Choice(max(tuneful, key=tuneful.__getitem__), None)
