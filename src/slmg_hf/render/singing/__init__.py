"""A singing voice: each phrase is spoken by a speech model, then given the song's rhythm and pitches."""

import zlib
from collections import defaultdict
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import numpy as np
from scipy.signal import resample_poly
from tqdm import tqdm

from slmg_hf.arranging import Arrangement
from slmg_hf.errors import SlmgError
from slmg_hf.render.singing import levelling, phrasing, vocoder
from slmg_hf.render.singing.expression import express
from slmg_hf.render.singing.phrasing import Phrase
from slmg_hf.render.singing.singers import MANNERS, Manner, Singer, singer_of
from slmg_hf.render.singing.speech import SPEECH_RATE, Speech, find_speaker
from slmg_hf.render.singing.vocoder import STEP, Delivery, Frames
from slmg_hf.render.sound import RATE, add, amplitude, fade, hertz
from slmg_hf.song import Song

__all__ = ["Take", "can_sing", "sing", "sing_takes", "singer_of", "takes_of"]

_THREADS = 2  # each takes memory for the speech model's work
_PRESENCE = 3  # decibels in the upper harmonics, by which a singer carries better than a speaker
_BRIGHTENING = 0.7  # decibels in the upper harmonics for each of effort
_RISE, _FALL = 0.012, 0.04  # seconds at a phrase's edges
_SHORTEST_BREATH, _LONGEST_BREATH, _BREATH_GAP = 0.14, 0.38, 0.04  # seconds
_BREATH_LEVEL = -29  # decibels, beside a vowel


class _Role(NamedTuple):
    """What sets a harmony singer apart from the lead."""

    formants: float
    lateness: float  # seconds
    hiss: float  # decibels: two singers' consonants would clatter
    ornament: float  # scales the vibrato, scoops and falls


_LEAD, _HARMONY = _Role(1, 0, 0, 1), _Role(0.96, 0.014, -10, 0.5)


class Take(NamedTuple):
    """One singer's performance of one phrase: all that decides how it sounds."""

    phrase: Phrase
    role: _Role
    singer: Singer
    manner: Manner

    @property
    def is_lead(self) -> bool:
        return self.role is _LEAD


class _Spoken(NamedTuple):
    speech: Speech
    frames: Frames
    hearts: np.ndarray  # the frame to hold in each vowel
    tone_gains: np.ndarray  # [frames]: they bring the vowels to a level of about 1
    hiss_gains: np.ndarray


def can_sing(song: Song) -> bool:
    """Whether the song's voice is here. It is downloaded if need be."""
    return find_speaker(singer_of(song).speaker) is not None


def _prepared(speech: Speech, singer: Singer) -> _Spoken:
    """The speech, analysed once for every take of its words."""
    frames = vocoder.analyse(speech.samples, float(hertz(singer.speaking_pitch)))
    hearts = phrasing.hearts(speech, frames)
    for heart, (first, _, last) in zip(hearts, (speech.vowels / STEP).astype(int), strict=True):
        frames.voicing[first + 1 : max(heart + 3, last - 3)] = 1  # a sung vowel must not creak
    return _Spoken(speech, frames, hearts, *levelling.gains(frames, hearts))


def _perform(take: Take, spoken: _Spoken) -> tuple[np.ndarray, float]:
    """The sound at `RATE`, and the time on the phrase's clock at which it starts."""
    phrase, role, singer, manner = take
    random = np.random.default_rng(zlib.crc32(repr((phrase.phones, phrase.notes)).encode()))
    sung, said = phrasing.time_map(phrase, spoken.speech, spoken.hearts * STEP).T
    times = np.arange(sung[0], sung[-1] + STEP, STEP)
    places = np.interp(times, sung, said) / STEP
    ornaments = {name: role.ornament * getattr(manner, name) for name in ("vibrato", "scoop", "fall")}
    pitches, effort = express(phrase, manner._replace(**ornaments), times, sung[-2], random)
    spoken_frames = np.arange(len(spoken.tone_gains))
    delivery = Delivery(
        places=places,
        frequencies=hertz(pitches),
        tone_gains=np.interp(places, spoken_frames, spoken.tone_gains) * 10 ** (effort / 20),
        hiss_gains=np.interp(places, spoken_frames, spoken.hiss_gains) * amplitude(role.hiss + effort.mean()),
        brightness=_PRESENCE + manner.brightness + _BRIGHTENING * effort,
        formants=singer.formants * role.formants,
        jaw=singer.jaw,
        breathiness=manner.breathiness,
    )
    sound, start = vocoder.synthesise(spoken.frames, delivery, random), sung[0]
    fade(sound, round(_RISE * SPEECH_RATE), round(_FALL * SPEECH_RATE))
    breathing = min(_LONGEST_BREATH, phrase.rest + start - 2 * _BREATH_GAP)
    if role is _LEAD and breathing >= _SHORTEST_BREATH:
        breath = vocoder.breath(spoken.frames.power[spoken.hearts[0]], breathing, random)
        gap = np.zeros(round(_BREATH_GAP * SPEECH_RATE), np.float32)
        sound = np.concatenate([amplitude(_BREATH_LEVEL) * breath, gap, sound])
        start -= (len(breath) + len(gap)) / SPEECH_RATE
    return resample_poly(sound, RATE // SPEECH_RATE, 1), start + role.lateness


def takes_of(arrangement: Arrangement) -> dict[Take, list[float]]:
    """Each phrase that is sung, with the seconds at which it enters."""
    singer, manner = singer_of(arrangement.melody), MANNERS[arrangement.melody.style]
    entries = defaultdict(list)
    for role, song in ((_LEAD, arrangement.melody), (_HARMONY, arrangement.harmony)):
        for entry, phrase in phrasing.phrases_of(song, arrangement.passages) if song else ():
            entries[Take(phrase, role, singer, manner)].append(entry)
    return dict(entries)


def sing_takes(takes: Sequence[Take]) -> list[tuple[np.ndarray, float]]:
    """For takes of one singer and the same words: each one's sound, and its start beside its entry."""
    singer = takes[0].singer
    if (speaker := find_speaker(singer.speaker)) is None:
        raise SlmgError("the singing voice cannot be downloaded")
    spoken = _prepared(speaker.speak(takes[0].phrase.phones), singer)
    return [_perform(take, spoken) for take in takes]


def sing(arrangement: Arrangement, samples: int) -> tuple[np.ndarray, np.ndarray | None]:
    """The bare voice, and its harmony if it has one, as mono tracks of that many samples.

    Words that return are spoken once, and a phrase that returns unchanged is sung once.
    """
    entries, by_words = takes_of(arrangement), defaultdict(list)
    for take in entries:
        by_words[take.phrase.phones].append(take)
    tracks = {role: np.zeros(samples, np.float32) for role in {take.role for take in entries}}
    with ThreadPoolExecutor(_THREADS) as threads:
        performed = threads.map(sing_takes, by_words.values())
        progress = tqdm(
            performed, "Singing", len(by_words), unit="phrase", delay=3, leave=False, disable=None
        )
        for sounds, takes in zip(progress, by_words.values(), strict=True):
            for (sound, start), take in zip(sounds, takes, strict=True):
                for entry in entries[take]:
                    add(tracks[take.role], sound, round((entry + start) * RATE))
    return tracks[_LEAD], tracks.get(_HARMONY)
