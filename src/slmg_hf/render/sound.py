"""What the voice and the instruments share. A sound is float32: [samples], or [2, samples] in stereo."""

import numpy as np

RATE = 44_100  # samples a second


def hertz(pitch: float | np.ndarray) -> np.ndarray:
    return 440 * np.exp2((pitch - 69) / 12)


def amplitude(decibels: float) -> float:
    return float(10 ** (decibels / 20))


def eased(shares: np.ndarray) -> np.ndarray:
    """A ramp from 0 to 1 with its corners rounded. It is level before 0 and after 1."""
    return np.sin(np.pi / 2 * np.clip(shares, 0, 1)) ** 2


def fade(sound: np.ndarray, rise: int, fall: int) -> None:
    """Make the sound rise from nothing and fall to nothing in so many samples, so that it cannot click."""
    for edge in (sound[..., :rise], sound[..., ::-1][..., :fall]):
        edge *= eased(np.linspace(0, 1, edge.shape[-1], dtype=np.float32))


def add(track: np.ndarray, sound: np.ndarray, start: int) -> None:
    """Mix `sound` into `track` from the sample `start`. What lies outside the track is dropped."""
    sound = sound[..., max(0, -start) :]
    place = track[..., max(0, start) :][..., : sound.shape[-1]]
    place += sound[..., : place.shape[-1]]


def panned(pan: float) -> np.ndarray:
    """[2, 1] gains of constant power. -1 is left, and 1 is right."""
    angle = np.pi / 4 * (1 + min(1, max(-1, pan)))
    return np.array([[np.cos(angle)], [np.sin(angle)]], np.float32)


def sixteen_bits(sound: np.ndarray) -> np.ndarray:
    """A stereo sound as a file holds it: [samples, 2] of int16."""
    return np.rint(np.clip(sound.T, -1, 1) * np.iinfo(np.int16).max).astype(np.int16, order="C")
