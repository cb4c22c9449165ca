"""A recording in pieces, for a player that starts at once and keeps what an edit has not changed.

A clip is one sung phrase or a few bars of the band, with its own echo. Laid at their times and added up, the
clips are the recording before its limiter. Mixing the whole song to find their levels would take too long, so
they come from a sound check: a mix of a few excerpts.
"""

import hashlib
from collections import OrderedDict, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from threading import Lock
from typing import NamedTuple

import numpy as np

from slmg_hf.arranging import PlayedNote, Track, arrange
from slmg_hf.render import audio, singing
from slmg_hf.render.ducking import Spans, ducked_spans, spans_within
from slmg_hf.render.mixing import TAIL, Part, blend, mix
from slmg_hf.render.sound import RATE, add
from slmg_hf.render.soundfont import default_path, read_soundfont
from slmg_hf.song import Song

_BAND_SECONDS = 8  # about, in a clip
_BEFORE_BAND, _BEFORE_VOICE = 0.05, 0.75  # seconds that open a clip: a singer breathes before the first note
_EXCERPTS, _EXCERPT_SECONDS = 8, 2.0  # the stretches that a sound check hears
_KEPT_CHECKS = 256


@dataclass(frozen=True)
class Clip:
    key: str  # two clips that have the same one sound the same, in any song
    starts: tuple[float, ...]  # seconds in the recording, one for each time that it is heard
    seconds: float
    source: singing.Take | tuple[Track, ...]
    ducked: Spans = ()  # on its own clock


class _Levels(NamedTuple):
    gains: dict[str, float]  # by the part's name
    room: float


_checks: OrderedDict[str, _Levels] = OrderedDict()  # by a digest, so they hold nothing of a song
_checks_lock = Lock()


def _digest(*facts: object) -> str:
    return hashlib.blake2b(repr(facts).encode(), digest_size=9).hexdigest()


def _moved(note: PlayedNote, by: float) -> PlayedNote:
    """Rounded, so that the same bars are equal wherever they lie."""
    return note._replace(start=round(note.start + by, 6), duration=round(note.duration, 6))


class Clips:
    """The clips of one song, in the order in which they are first heard."""

    def __init__(self, song: Song) -> None:
        self._arrangement, self._style = arrange(song), song.style
        self._beat, self._fonts = self._arrangement.seconds(1), [read_soundfont(default_path())]
        self._takes = singing.takes_of(self._arrangement) if audio.will_be_sung(song) else {}
        self._ducked = ducked_spans(self._arrangement.melody) if self._takes else ()
        melody = [] if self._takes else [self._arrangement.melody_track]
        self._tracks = [*melody, *self._arrangement.band]
        # This is in every clip's key, since the levels depend on it.
        self._line_up = (song.style, singing.singer_of(song).lift, [track.name for track in self._tracks])
        clips = [
            *self._played_clips(melody),
            *self._played_clips(self._arrangement.band),
            *self._sung_clips(),
        ]
        self.all = sorted(clips, key=lambda clip: clip.starts[0])

    def _sung_clips(self) -> Iterator[Clip]:
        for take, entries in self._takes.items():
            starts = tuple(entry - _BEFORE_VOICE for entry in entries)
            seconds = _BEFORE_VOICE + take.phrase.notes[-1].end + TAIL
            yield Clip(_digest(take, self._line_up), starts, seconds, take)

    def _played_clips(self, tracks: Sequence[Track]) -> Iterator[Clip]:
        bar = self._arrangement.melody.bar_length
        span = bar * max(1, round(_BAND_SECONDS / self._beat / bar))  # quarter notes
        notes: dict[int, dict[int, list[PlayedNote]]] = defaultdict(lambda: defaultdict(list))
        for number, track in enumerate(tracks):
            for note in track.notes:
                at = int(note.start // span)
                notes[at][number].append(_moved(note, _BEFORE_BAND / self._beat - at * span))
        starts: dict[tuple[tuple[Track, ...], float, Spans], list[float]] = defaultdict(list)
        for at in sorted(notes):
            played = tuple(replace(tracks[number], notes=tuple(own)) for number, own in notes[at].items())
            start = at * span * self._beat - _BEFORE_BAND
            seconds = max(note.end for track in played for note in track.notes) * self._beat + TAIL
            starts[played, seconds, spans_within(self._ducked, start, seconds)].append(start)
        for (played, seconds, ducked), times in starts.items():
            key = _digest(played, ducked, self._beat, self._line_up)
            yield Clip(key, tuple(times), seconds, played, ducked)

    def _played(self, tracks: Sequence[Track], samples: int) -> list[Part]:
        return [audio.instrument_part(track, self._fonts, self._arrangement, samples) for track in tracks]

    def render(self, clip: Clip) -> np.ndarray:
        """[2, samples]. Its peaks may pass 1."""
        levels, samples = self._levels, round(clip.seconds * RATE)
        if isinstance(clip.source, singing.Take):
            [(sound, start)], voice = singing.sing_takes([clip.source]), np.zeros(samples, np.float32)
            add(voice, sound, round((_BEFORE_VOICE + start) * RATE))
            parts = [audio.voice_part(voice) if clip.source.is_lead else audio.harmony_part(voice)]
        else:
            parts = self._played(clip.source, samples)
        return blend({part: levels.gains[part.name] for part in parts}, levels.room, clip.ducked)

    def _excerpts(self) -> list[Track]:
        """Short stretches from all over the song, end to end. One is added for a part that they miss."""
        span, length = _EXCERPT_SECONDS / self._beat, self._arrangement.length
        starts = [(at + 0.5) * max(0, length - span) / _EXCERPTS for at in range(_EXCERPTS)]
        for track in self._tracks:
            if not any(0 <= note.start - start < span / 2 for note in track.notes for start in starts):
                starts.append(track.notes[len(track.notes) // 2].start)

        def heard(track: Track) -> Iterator[PlayedNote]:
            for at, start in enumerate(starts):
                for note in track.notes:
                    first, last = max(note.start, start), min(note.end, start + span)
                    if first < last:
                        yield _moved(note._replace(start=first, duration=last - first), at * span - start)

        return [replace(track, notes=tuple(heard(track))) for track in self._tracks]

    def _sound_check(self, tracks: Sequence[Track], take: singing.Take | None) -> _Levels:
        """Mix the excerpts. One phrase, over and over, stands in for all the singing."""
        seconds = max(note.end for track in tracks for note in track.notes) * self._beat if tracks else 0
        samples = round((max(seconds, _EXCERPTS * _EXCERPT_SECONDS) + TAIL) * RATE)
        parts = self._played(tracks, samples)
        ducked: Spans = ()
        if take:
            [(sound, _)] = singing.sing_takes([take])
            sung = sum(
                each.phrase.notes[-1].end * len(at) for each, at in self._takes.items() if each.is_lead
            )
            share = min(1, sung / self._arrangement.seconds(self._arrangement.length))
            voice, harmony = np.zeros((2, samples), np.float32)
            voice[: round(share * samples)] = np.resize(sound, round(share * samples))
            ducked = ((0, share * samples / RATE),)
            add(harmony, sound[::-1], 0)  # backwards, or the two would add up as one louder voice
            parts = [audio.voice_part(voice, take.singer.lift), audio.harmony_part(harmony), *parts]
        mixed = mix(parts[0], parts[1:], self._style, samples, ducked)
        return _Levels({part.name: gain for part, gain in mixed.gains.items()}, mixed.room)

    @cached_property
    def _levels(self) -> _Levels:
        leads = [take for take, entries in self._takes.items() if take.is_lead for _ in entries]
        usual = sorted(leads, key=lambda take: take.phrase.energy)[len(leads) // 2] if leads else None
        tracks = self._excerpts()
        key = _digest(tracks, usual, self._beat, self._style)
        if (levels := _checks.get(key)) is None:
            levels = self._sound_check(tracks, usual)
            with _checks_lock:
                _checks[key] = levels
                if len(_checks) > _KEPT_CHECKS:
                    _checks.popitem(last=False)
        return levels
