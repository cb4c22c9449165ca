"""Instruments made of sine waves, so that they need no sound font."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache

import numpy as np

from slmg_hf.render.sound import RATE, add, faded, hertz, silence
from slmg_hf.song import Note


@dataclass(frozen=True)
class Instrument:
    partials: tuple[float, ...]  # the amplitude of each harmonic
    attack: float  # seconds
    release: float  # seconds, after the note's end
    decay: float = 0.0  # a second; higher harmonics die sooner
    detune: float = 0.0  # semitones either side, of two more strings

    def tone(self, pitch: int, seconds: float) -> np.ndarray:
        times = np.arange(round((seconds + self.release) * RATE)) / RATE
        strings = {-self.detune: 0.3, self.detune: 0.3, 0.0: 1.0}
        tone = np.zeros(len(times), np.float32)
        for shift, share in strings.items():
            frequency = hertz(pitch + shift)
            phase = (2 * np.pi * (frequency * times % 1)).astype(np.float32)
            for number, amplitude in enumerate(self.partials, start=1):
                if number * frequency < RATE / 2:
                    dying = np.exp(np.maximum(-20, -self.decay * number**0.7 * times), dtype=np.float32)
                    tone += share * amplitude * dying * np.sin(number * phase)
        return faded(tone, self.attack, self.release) / sum(strings.values())

    def play(self, notes: Iterable[Note], tempo: float, seconds: float) -> np.ndarray:
        """A track of that many seconds."""
        track, tone = silence(seconds), cache(self.tone)
        for note in notes:
            add(track, tone(note.pitch, round(note.duration * 60 / tempo, 3)), note.start * 60 / tempo)
        return track


PIANO = Instrument((1, 0.5, 0.25, 0.18, 0.08, 0.05, 0.02), attack=0.008, release=0.25, decay=1.3, detune=0.03)
STRINGS = Instrument((0.5, 0.25, 0.15, 0.08, 0.05, 0.03), attack=0.25, release=0.4, detune=0.08)
BASS = Instrument((1, 0.55, 0.22, 0.1, 0.04), attack=0.012, release=0.08, decay=0.9)
LEAD = Instrument((1, 0.35, 0.22, 0.06, 0.04), attack=0.025, release=0.06, decay=0.45)
